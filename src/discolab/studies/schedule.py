"""`schedule`: how many requests each partition must get."""

from discolab import scheduling
from discolab.params import ScheduleParams
from discolab.results import Schedule


def schedule(contacts: int | str, partitions: int | str) -> Schedule:
    """The requests a partition that hide where the buckets of `contacts` contacts lie.

    >>> schedule(1024, 64).queries_per_partition
    83
    """
    params = ScheduleParams.of({"contacts": contacts, "partitions": partitions})
    sizes = (params.contacts, params.partitions)
    queries = scheduling.queries_per_partition(*sizes)
    return Schedule(
        contacts=params.contacts,
        partitions=params.partitions,
        queries_per_partition=queries,
        paper=scheduling.paper_queries_per_partition(*sizes),
        overflow_probability=scheduling.overflow_bound(*sizes, queries),
    )
