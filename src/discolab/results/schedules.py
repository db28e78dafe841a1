"""What `schedule` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from discolab.ledger import Origin
from discolab.results.base import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Overflows:
    """The share of trials in which a partition got more than `load`, with its 95% interval."""

    load: int
    share: float
    low: float
    high: float
    bound: float
    origin: Origin = "simulated"


@dataclass(frozen=True, kw_only=True, repr=False)
class Schedule(Result):
    contacts: int
    partitions: int
    queries_per_partition: int
    """The least that overflows with probability at most 2^-40."""
    paper: int
    """DISCO's Eq. 1 as printed."""
    overflow_probability: float
    origin: Origin = "modelled"
    trials: int = 0
    simulated: tuple[Overflows, ...] = ()

    def plot(self) -> "Sequence[Axes]":
        """The probability of an overflow by the requests a partition, and the dummies."""
        from discolab.report.plots.schedules import plot_schedule

        return plot_schedule(self)

    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        return Schedule, [self]
