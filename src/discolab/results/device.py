"""What `device` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from discolab.ledger import Cost, LinkKind
from discolab.phones.medians import Median
from discolab.phones.series import Run, RunKind
from discolab.results.base import Result


@dataclass(frozen=True)
class RunCost(Cost):
    run: int
    threads: int
    kind: RunKind


@dataclass(frozen=True, kw_only=True, repr=False)
class DeviceResult(Result):
    params: Mapping[str, Any]
    finished: bool
    """False only in the file that an interrupted measurement leaves."""
    correct: bool
    emulated: bool
    link: LinkKind
    machine: Mapping[str, Any]
    """The phone."""
    server_machine: Mapping[str, Any]
    filler_users: int
    runs: tuple[Run, ...]
    medians: tuple[Median, ...]
    peak_rss_bytes: int
    shortcuts: tuple[str, ...]
    files: tuple[str, ...] = ()

    @property
    def failure(self) -> str | None:
        return None if self.correct else "an outcome is not the plain intersection"

    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        return RunCost, [
            RunCost(**vars(cost), run=number, threads=run.threads, kind=run.kind)
            for number, run in enumerate(self.runs)
            for cost in run.costs
        ]
