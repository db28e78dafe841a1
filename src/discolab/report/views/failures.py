"""What to show of `cuckoo-failures`."""

from collections.abc import Iterator, Sequence

from discolab.report.blocks import Block, Grid
from discolab.report.views import blocks_of
from discolab.results.failures import CuckooFailures, FailurePoint
from discolab.units import counted, format_count

EQUATIONS = {2: "Eq. 1", 3: "Eq. 2"}


def panels(result: CuckooFailures) -> dict[str, list[FailurePoint]]:
    """The points of each hash count and stash, by title."""
    titled: dict[str, list[FailurePoint]] = {}
    for point in sorted(result.points, key=lambda point: (point.hashes, point.stash)):
        stash = f"a stash of {point.stash}" if point.stash else "no stash"
        titled.setdefault(f"{point.hashes} hash functions, {stash}", []).append(point)
    return titled


@blocks_of.register
def _failures(result: CuckooFailures) -> Iterator[Block]:
    yield (
        f"Simulated {counted(result.insertions, 'insertion')} into Cuckoo hash tables, as in "
        f"PIR-PSI's App. B: a {result.walk} walk of up to {result.max_placements} placements, then "
        "the stash."
    )
    for title, points in panels(result).items():
        yield _grid(title, points)
    yield (
        "A table has e slots an item, rounded down, and fails if its stash overflows. Security is "
        "-log2 of the failure rate. Intervals are exact, and one-sided where no table failed or "
        "all did. * marks an equation that promises over a bit more than the interval allows."
    )


def _grid(title: str, points: Sequence[FailurePoint]) -> Grid:
    columns = ["items", "e", "failures", "trials", "rate", "its 95%\ninterval"]
    columns += ["security\n(bits)", "their 95%\ninterval"]
    if points[0].paper_bits is not None:
        columns.append(f"{EQUATIONS[points[0].hashes]}\n(bits)")
    return Grid(title, columns, [list(_cells(point)) for point in points], columns)


def _cells(point: FailurePoint) -> Iterator[str]:
    yield from (format_count(point.items), f"{point.expansion:g}", f"{point.failures:,}")
    yield from (f"{point.trials:,}", f"{point.rate:.3g}")
    if point.bits is None:
        yield from (f"at most {point.rate_high:.3g}", "", f"at least {point.bits_low:.1f}")
    else:
        yield f"{point.rate_low:.3g} to {point.rate_high:.3g}"
        yield from (f"{point.bits:.1f}", f"{point.bits_low:.1f} to {point.bits_high:.1f}")
    if point.paper_bits is not None:
        too_high = point.bits_high is not None and point.paper_bits > point.bits_high + 1
        yield f"{'* ' if too_high else ''}{point.paper_bits:.1f}"
