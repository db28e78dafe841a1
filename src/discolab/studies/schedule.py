"""`schedule`: how many requests each partition must get."""

from collections.abc import Iterator

import numpy as np

from discolab import scheduling
from discolab.errors import InputError
from discolab.params import ScheduleParams
from discolab.report.progress import progress_bars
from discolab.results.schedules import Overflows, Schedule
from discolab.runner import Runner
from discolab.units import format_count

_MAX_THROWS = 2**40
_MAX_TRIAL_SIZE = 2**24


def schedule(
    contacts: int | str,
    partitions: int | str,
    *,
    progress: bool = True,
    **options: object,
) -> Schedule:
    """The requests a partition that hide where the buckets of `contacts` contacts lie.

    With `trials` and perhaps `seed`, it also simulates that many batches, and counts overflows.

    >>> schedule(1024, 64).queries_per_partition
    83
    """
    params = ScheduleParams.of({"contacts": contacts, "partitions": partitions, **options})
    sizes = (params.contacts, params.partitions)
    queries = scheduling.queries_per_partition(*sizes)
    return Schedule(
        contacts=params.contacts,
        partitions=params.partitions,
        queries_per_partition=queries,
        paper=scheduling.paper_queries_per_partition(*sizes),
        overflow_probability=scheduling.overflow_bound(*sizes, queries),
        trials=params.trials,
        simulated=tuple(_simulate(params, progress)) if params.trials else (),
    )


def _simulate(params: ScheduleParams, progress: bool) -> Iterator[Overflows]:
    from scipy.stats import binomtest

    from discolab.simulation.balls import fullest_bins

    balls, trials = scheduling.BUCKETS_PER_CONTACT * params.contacts, params.trials
    size = balls + params.partitions
    if size > _MAX_TRIAL_SIZE or size * trials > _MAX_THROWS:
        raise InputError(
            f"a trial has {size:,} lookups and partitions; a simulation takes up to "
            f"{format_count(_MAX_TRIAL_SIZE)} in each, and {format_count(_MAX_THROWS)} in all"
        )
    with Runner(bars=progress_bars(progress)).stage("Throwing lookups") as task:
        random = np.random.default_rng(params.seed)
        histogram = fullest_bins(balls, params.partitions, trials, random, task)
    overflows = trials - np.cumsum(histogram)
    for load in map(int, np.flatnonzero(histogram)):
        count = int(overflows[load])
        low, high = binomtest(count, trials).proportion_ci()
        bound = scheduling.overflow_bound(params.contacts, params.partitions, load)
        yield Overflows(load, count / trials, float(low), float(high), bound)
