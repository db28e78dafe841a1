"""What to show of `schedule`."""

from collections.abc import Iterator

from discolab.report.blocks import Block, Grid
from discolab.report.views import blocks_of
from discolab.results.schedules import Schedule
from discolab.scheduling import BUCKETS_PER_CONTACT
from discolab.units import counted

_MOST_LOADS_SHOWN = 30


@blocks_of.register
def _schedule(result: Schedule) -> Iterator[Block]:
    lookups = BUCKETS_PER_CONTACT * result.contacts

    def row(rule: str, each: int) -> list[str]:
        total = each * result.partitions
        return [rule, f"{each:,}", f"{total:,}", f"{1 - lookups / total:.1%}" if total else ""]

    yield (
        f"{counted(result.contacts, 'contact')} look up {counted(lookups, 'bucket')} in "
        f"{counted(result.partitions, 'partition')}."
    )
    columns = ["rule", "a partition", "in all", "dummies"]
    rows = [
        row("the least that meets 2^-40", result.queries_per_partition),
        row("DISCO's Eq. 1 as printed", result.paper),
        row("the worst case", lookups),
    ]
    yield Grid("Requests to each server", columns, rows, columns[1:])

    columns = ["a partition", "union bound", "simulated", "its 95% interval"]
    rows = [
        [f"{o.load:,}", f"{o.bound:.3g}", f"{o.share:.3g}", f"{o.low:.3g} to {o.high:.3g}"]
        for o in result.simulated[:: 1 + len(result.simulated) // _MOST_LOADS_SHOWN]
    ]
    yield Grid(f"Overflows in {counted(result.trials, 'trial')}", columns, rows, columns)
