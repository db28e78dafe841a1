"""What the commands return. Each has `to_dict`, which is its JSON, and `to_pandas`."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from discolab.contacts import Skipped
from discolab.ledger import Cost, Origin, Party

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class Result(ABC):
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. Units are bytes and seconds."""
        return {name: _plain(value) for name, value in vars(self).items()}

    def to_pandas(self) -> "pd.DataFrame":
        """The main table of the result."""
        import pandas as pd

        kind, rows = self._main_table()
        columns = [field.name for field in dataclasses.fields(kind)]
        return pd.DataFrame([_plain(row) for row in rows], columns=columns)

    def __str__(self) -> str:
        from discolab.report.terminal import to_text

        return to_text(self)

    def __repr__(self) -> str:
        from discolab.report.views import view

        return f"<{type(self).__name__}: {next(view(self))}>"

    def _repr_html_(self) -> str:
        from discolab.report.html import to_html

        return to_html(self)

    @abstractmethod
    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        """The class of the rows, and the rows."""


@dataclass(frozen=True, kw_only=True, repr=False)
class _Costed(Result):
    costs: tuple[Cost, ...]
    shortcuts: tuple[str, ...]
    """In words, each way in which this was less than the real thing."""

    def plot(self) -> "Sequence[Axes]":
        """Time and traffic, by step and party."""
        from discolab.report.plots import plot_costs

        return plot_costs(self.costs)

    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        return Cost, self.costs


@dataclass(frozen=True, kw_only=True, repr=False)
class RunResult(_Costed):
    params: Mapping[str, Any]
    correct: bool
    """Whether every round gave exactly the plain intersection."""
    match_count: int
    """In the last round."""
    false_positives: int
    false_negatives: int
    undetermined: int
    filler_users: int
    client_state_bytes: int
    peak_rss_bytes: int
    machine: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True, repr=False)
class BuildResult(_Costed):
    path: str
    params: Mapping[str, Any]
    users: int
    filler_users: int
    table_bytes: int
    skipped_count: int
    skipped: tuple[Skipped, ...]
    """The first 1,000. `skipped_file` has them all."""
    skipped_file: str | None


@dataclass(frozen=True)
class Match:
    number: str
    names: tuple[str, ...]
    label: str | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Discovery(_Costed):
    matches: tuple[Match, ...]
    undetermined: tuple[Match, ...]
    """Contacts with a bucket that no hint held: they may or may not be registered."""
    skipped: tuple[Skipped, ...]
    contact_count: int

    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        return Match, self.matches


@dataclass(frozen=True)
class Sighting:
    """A message that a server received."""

    server: Party
    content: str
    size_bytes: int
    sample: str
    """Its first bytes after the framing, in hex."""


@dataclass(frozen=True, kw_only=True, repr=False)
class DemoResult(Discovery):
    users: int
    correct: bool
    servers_saw: tuple[Sighting, ...]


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

    def plot(self) -> "Sequence[Axes]":
        """The probability of an overflow against the requests a partition."""
        from discolab.report.plots import plot_schedule

        return plot_schedule(self)

    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        return Schedule, [self]


@dataclass(frozen=True)
class Timing:
    name: str
    threads: int
    seconds: float
    count: int
    unit: str
    """`seconds` was spent on `count` of these."""
    origin: Origin = "measured"


@dataclass(frozen=True, kw_only=True, repr=False)
class Benchmark(Result):
    params: Mapping[str, Any]
    kernels: tuple[Timing, ...]
    floors: tuple[Timing, ...]
    machine: Mapping[str, Any]

    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        return Timing, self.kernels + self.floors


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value
