"""`cuckoo-failures`: how often Cuckoo hashing fails, beside PIR-PSI's Eqs. 1 and 2."""

import math
from decimal import Decimal

from discolab.errors import InputError
from discolab.intervals import share_interval
from discolab.report.progress import progress_bars
from discolab.results.failures import CuckooFailures, FailurePoint, paper_bits
from discolab.runner import Runner
from discolab.simulation.failures import count_failures
from discolab.simulation.linear_walk import MAX_PLACEMENTS, Shape
from discolab.simulation.params import FailureParams
from discolab.units import format_count

_MAX_INSERTIONS = 2**40


def cuckoo_failures(*, progress: bool = True, **options: object) -> CuckooFailures:
    """Fills Cuckoo hash tables with random items, and counts those that overflow their stash.

    `hashes`, `items`, `expansions` and `stash` each take one value or several, and every
    combination is a point of `trials` tables. `seed` fixes the counts, whatever `threads` is.

    >>> (point,) = cuckoo_failures(hashes=2, items=64, expansions=4, stash=0, seed=1).points
    >>> round(point.bits), round(point.paper_bits)
    (10, 10)
    """
    params = FailureParams.of(options)
    # In decimal, so that 1.15 times 100 items is 115 slots.
    grid = [
        (Shape(hashes, items, int(Decimal(str(expansion)) * items)), expansion)
        for hashes in params.hashes
        for items in params.items
        for expansion in params.expansions_for(hashes)
    ]
    trials = {shape: params.trials_for(shape.items) for shape, _ in grid}
    insertions = sum(shape.items * count for shape, count in trials.items())
    if insertions > _MAX_INSERTIONS:
        raise InputError(
            f"this would insert {insertions:,} items, and the limit is "
            f"{format_count(_MAX_INSERTIONS)}; use fewer trials, items or expansions"
        )
    runner = Runner(params.threads, bars=progress_bars(progress))
    failures = count_failures(trials, params.seed, runner)
    return CuckooFailures(
        walk="linear",
        max_placements=MAX_PLACEMENTS,
        seed=params.seed,
        insertions=insertions,
        points=tuple(
            _point(shape, expansion, stash, failures[shape][stash], trials[shape])
            for shape, expansion in grid
            for stash in params.stashes_for(shape.hashes)
        ),
    )


def _point(shape: Shape, expansion: float, stash: int, failures: int, trials: int) -> FailurePoint:
    low, high = share_interval(failures, trials)
    return FailurePoint(
        hashes=shape.hashes,
        items=shape.items,
        expansion=expansion,
        slots=shape.slots,
        stash=stash,
        trials=trials,
        failures=failures,
        rate=failures / trials,
        rate_low=low,
        rate_high=high,
        bits=math.log2(trials / failures) if failures else None,
        bits_low=math.log2(1 / high),
        bits_high=math.log2(1 / low) if failures else None,
        paper_bits=paper_bits(shape.hashes, shape.items, shape.slots / shape.items, stash),
    )
