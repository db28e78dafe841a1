"""What `cost` and `plan` return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from discolab.costs.estimate import Estimate
from discolab.costs.planner import Candidate, Influence
from discolab.ledger import Origin
from discolab.results.base import Costed, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False)
class CostResult(Costed, Estimate):
    """An estimate that can be shown."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Plan(Result):
    goal: Mapping[str, Any]
    best: Candidate
    cost: CostResult
    """Of the best."""
    candidates: tuple[Candidate, ...]
    influences: tuple[Influence, ...]
    """The weightiest first."""
    origin: Origin = "modelled"

    def plot(self) -> "Sequence[Axes]":
        """The trade-off between the candidates, and the weight of each input."""
        from discolab.report.plots.plans import plot_plan

        return plot_plan(self)

    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        return Candidate, self.candidates
