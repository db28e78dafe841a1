"""What a PIR scheme provides, for one partition. docs/own-scheme.md walks through an example."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from discolab.arrays import Flags, RowNumbers, Table
from discolab.errors import InputError
from discolab.task import Task

DUMMY = -1
"""In a list of rows: send a request that looks like any other, for nothing."""


@dataclass(frozen=True, kw_only=True)
class PirShape:
    """One partition. `rows` is a power of two; a scheme may ignore `hint_factor`."""

    rows: int
    row_bytes: int
    hint_factor: int = 28


@dataclass(frozen=True, kw_only=True)
class PirCost:
    """The bytes of one partition, without framing; the mean where a length is random."""

    offline_request: float
    offline_answer: float
    online_request: float
    online_answer: float
    hints: float = 0
    """Downloaded once for each client."""
    index: float = 0
    """The memory that `PirClient.prepare` takes."""


class PirClient(ABC):
    @abstractmethod
    def request(self, rows: RowNumbers, task: Task) -> tuple[bytes, bytes]:
        """The offline and the online server's request, for rows that may repeat or be DUMMY."""

    @abstractmethod
    def reconstruct(self, offline: bytes, online: bytes, task: Task) -> tuple[Table, Flags]:
        """From the two answers: a row for each of the last request, and whether it is known."""

    @abstractmethod
    def save(self) -> bytes:
        """All that `PirScheme.restore` needs, also between `request` and `reconstruct`."""

    def prepare(self, task: Task) -> None:  # noqa: B027
        """Optional work before each discovery that trades memory for speed."""

    def apply_edits(self, rows: RowNumbers, deltas: Table, task: Task) -> None:
        """Follows a table in which each of `rows` was XORed with its delta."""
        raise InputError(f"{type(self).__name__} cannot apply edits")

    def memory_bytes(self) -> int:
        """The size of the client's state."""
        return len(self.save())


class PirScheme(ABC):
    """One object serves all partitions, from several threads at once, so it keeps no state."""

    def __init__(self, shape: PirShape) -> None:
        self.shape = shape

    def make_hints(self, table: Table, task: Task) -> bytes:
        """The offline server's message to a new client."""
        return b""

    @abstractmethod
    def answer(self, table: Table, request: bytes, task: Task) -> bytes:
        """Either server's answer. Raises ProtocolError if the request is malformed."""

    def answer_change(
        self, rows: RowNumbers, deltas: Table, request: bytes, task: Task
    ) -> bytes | None:
        """What to XOR into an answer to undo edits of these rows, which ascend. With it, a client
        can leave its hints as they are. None if the scheme cannot."""
        return None

    @abstractmethod
    def client(self, hints: bytes) -> PirClient:
        """A new client, from what `make_hints` returned."""

    @abstractmethod
    def restore(self, saved: bytes) -> PirClient:
        """A client, from what its `save` returned."""

    @abstractmethod
    def cost(self, lookups: int) -> PirCost:
        """The byte formula, for one request of `lookups` rows."""
