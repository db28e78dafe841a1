"""What `sweep` and `summarize` return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from discolab.ledger import Origin
from discolab.results.base import Result
from discolab.sweeps.paybacks import Payback
from discolab.sweeps.statistics import Mean, Ratio
from discolab.sweeps.study import Study
from discolab.units import counted

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False)
class _OfPoints(Result):
    _study: Study = field(compare=False)

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each point: its options, and all its metrics."""
        return self._study.frame()

    def plot(self, x: str | None = None, metrics: Sequence[str] | str = ()) -> "Sequence[Axes]":
        """A panel for each metric against the option `x`, with 95% intervals."""
        from discolab.report.plots.sweeps import plot_study

        return plot_study(self._study.showing(x, metrics))


@dataclass(frozen=True)
class Failure:
    options: Mapping[str, Any]
    repeat: int
    error: str


@dataclass(frozen=True, kw_only=True, repr=False)
class SweepResult(_OfPoints):
    points: int
    done: int
    """This time. With `reused` and `failed`, it makes up `points`."""
    reused: int
    failed: int
    failures: tuple[Failure, ...]
    """The first 100."""
    path: str | None

    @property
    def failure(self) -> str | None:
        if not self.failed:
            return None
        return f"{counted(self.failed, 'point')} failed; the first: {self.failures[0].error}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Summary(_OfPoints):
    kind: str
    points: int
    means: tuple[Mean, ...]
    ratios: tuple[Ratio, ...]
    """Over the means of the folder that it was held against."""
    paybacks: tuple[Payback, ...]
    notes: tuple[str, ...]
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class Forecast:
    id: str
    options: Mapping[str, Any]
    repeat: int
    reused: bool
    seconds: float | None
    memory_bytes: int | None
    error: str | None
    origin: Origin = "modelled"


@dataclass(frozen=True, kw_only=True, repr=False)
class DryRun(Result):
    points: int
    done: int = 0
    reused: int
    failed: int = 0
    seconds: float
    """For one job, of the points that are not reused."""
    memory_bytes: int
    keys: tuple[str, ...]
    forecasts: tuple[Forecast, ...]

    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        return Forecast, self.forecasts


@dataclass(frozen=True)
class Experiment:
    name: str
    kind: str
    full_scale: str
    description: str


@dataclass(frozen=True, kw_only=True, repr=False)
class Experiments(Result):
    experiments: tuple[Experiment, ...]

    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        return Experiment, self.experiments
