"""What the client and both servers agree on before the first message."""

from dataclasses import dataclass

import numpy as np

from discolab.cuckoo.filter import FilterShape
from discolab.net.messages import framing_bytes
from discolab.oprf.interface import Oprf
from discolab.pir.interface import PirScheme
from discolab.scheduling import queries_per_partition
from discolab.task import Task

USUAL_TAG_BITS = 32


@dataclass(frozen=True)
class Padding:
    """What hides an address book: the contacts in each batch, and the requests they become."""

    capacity: int
    queries_per_partition: int

    def batches_for(self, contacts: int) -> int:
        return max(1, -(-contacts // self.capacity))


@dataclass(frozen=True)
class Setting:
    filter: FilterShape
    oprf: Oprf
    pir: PirScheme

    @property
    def partitions(self) -> int:
        return self.filter.buckets // self.pir.shape.rows

    @property
    def table_bytes(self) -> int:
        return self.filter.buckets * self.filter.row_bytes

    @property
    def shortcuts(self) -> tuple[str, ...]:
        notes = [self.oprf.shortcut] if self.oprf.shortcut else []
        if self.filter.tag_bits < USUAL_TAG_BITS:
            one_in = 2**self.filter.tag_bits // (2 * self.filter.bucket_size)
            notes.append(f"Short tags: up to 1 stranger in {max(1, one_in):,} passes for a user.")
        return tuple(notes)

    @property
    def can_defer_edits(self) -> bool:
        nothing = np.empty(0, np.int64), np.empty((0, self.filter.row_bytes), np.uint8)
        return self.pir.answer_change(*nothing, b"", Task()) is not None

    def padding_for(self, capacity: int) -> Padding:
        return Padding(capacity, queries_per_partition(capacity, self.partitions))

    def setup_bytes(self) -> float:
        """A new client's request for hints, and the hints."""
        hints = self.partitions * self.pir.cost(0).hints
        return framing_bytes(0) + framing_bytes(self.partitions) + hints

    def pir_bytes(self, padding: Padding) -> float:
        """One round of requests and answers, with both servers."""
        cost = self.pir.cost(padding.queries_per_partition)
        each = cost.offline_request + cost.offline_answer + cost.online_request + cost.online_answer
        return 4 * framing_bytes(self.partitions) + self.partitions * each
