"""What `cuckoo_failures` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from discolab.cuckoo.sizing import three_hash_security_bits, two_hash_security_bits
from discolab.ledger import Origin
from discolab.results.base import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def paper_bits(hashes: int, items: int, slots_per_item: float, stash: int) -> float | None:
    """PIR-PSI's Eq. 1 or 2. It has none for three hashes with a stash."""
    if hashes == 2:
        return two_hash_security_bits(items, slots_per_item, stash)
    return None if stash else three_hash_security_bits(items, slots_per_item)


@dataclass(frozen=True, kw_only=True)
class FailurePoint:
    """Intervals are exact, at 95%, and one-sided where no table failed or all did."""

    hashes: int
    items: int
    expansion: float
    slots: int
    """`expansion` times `items`, rounded down."""
    stash: int
    trials: int
    failures: int
    rate: float
    rate_low: float
    rate_high: float
    bits: float | None
    """-log2(rate). Like `bits_high`, None where no table failed."""
    bits_low: float
    bits_high: float | None
    paper_bits: float | None
    """At `slots / items`. Below 0, the equation expects every table to fail."""
    origin: Origin = "simulated"


@dataclass(frozen=True, kw_only=True, repr=False)
class CuckooFailures(Result):
    walk: str
    max_placements: int
    seed: int | None
    insertions: int
    points: tuple[FailurePoint, ...]

    def plot(self) -> "Sequence[Axes]":
        """PIR-PSI's Figs. 3 and 4: security by expansion, a panel for each hash count and stash."""
        from discolab.report.plots.failures import plot_failures

        return plot_failures(self)

    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        return FailurePoint, self.points
