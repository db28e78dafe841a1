"""What `audit` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from discolab.auditing.checks import Check
from discolab.results.base import Result


@dataclass(frozen=True, kw_only=True, repr=False)
class AuditResult(Result):
    passed: bool
    checks: tuple[Check, ...]
    params: Mapping[str, Any]
    """With the seed that repeats this audit, given or not."""
    significance: float
    """A check fails if its p-value is below this."""
    false_alarm_rate: float
    """A bound on the chance that a flawless scheme fails any check."""
    skipped: tuple[str, ...]
    """Each experiment that was not run, and why."""
    limits: tuple[str, ...]

    @property
    def failure(self) -> str | None:
        failed = sum(not check.passed for check in self.checks)
        return f"the audit failed {failed} of its {len(self.checks)} checks" if failed else None

    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        return Check, self.checks
