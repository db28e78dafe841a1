"""Ways to spread a batch of lookups over pieces of a table, so that no piece's load shows."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from discolab.scheduling import least_load, paper_load

# Angel, Chen, Laine and Setty (2018): Cuckoo hashing with three copies, in 1.5 pieces a lookup.
_CUCKOO_COPIES, _CUCKOO_PIECES_PER_LOOKUP = 3, 1.5


@dataclass(frozen=True)
class Batching:
    pieces: int
    rows: int
    """In each piece. The pieces of a batch code hold more than the table does."""
    queries: int
    """To each piece."""


def balls_into_bins(rows: int, lookups: int, partitions: int) -> Batching:
    return Batching(partitions, -(-rows // partitions), least_load(lookups, partitions))


def as_in_the_paper(rows: int, lookups: int, partitions: int) -> Batching:
    return Batching(partitions, -(-rows // partitions), paper_load(lookups, partitions))


def naive(rows: int, lookups: int, partitions: int) -> Batching:
    """Ready for all the lookups to fall into one partition."""
    return Batching(partitions, -(-rows // partitions), lookups)


def simple_code(rows: int, lookups: int, partitions: int) -> Batching:
    """Ishai, Kushilevitz, Ostrovsky and Sahai (2004): two halves and their XOR serve any two
    lookups with one each, and so on down. The lookups alone fix the number of pieces."""
    depth = (lookups - 1).bit_length()
    return Batching(3**depth, -(-rows // 2**depth), 1)


def probabilistic_code(rows: int, lookups: int, partitions: int) -> Batching:
    pieces = max(_CUCKOO_COPIES, math.ceil(_CUCKOO_PIECES_PER_LOOKUP * lookups))
    return Batching(pieces, -(-_CUCKOO_COPIES * rows // pieces), 1)


SCHEDULERS: dict[str, Callable[[int, int, int], Batching]] = {
    "balls-into-bins": balls_into_bins,
    "naive": naive,
    "simple-code": simple_code,
    "probabilistic-code": probabilistic_code,
}
