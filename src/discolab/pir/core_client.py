"""A PIR client that lives in the core."""

from discolab import _native
from discolab.arrays import Flags, RowNumbers, Table
from discolab.pir.interface import PirClient
from discolab.task import SEED_BYTES, Task, control


class CoreClient(PirClient):
    def __init__(self, core: _native.ChecklistClient | _native.SinglePassClient) -> None:
        self._core = core

    def request(self, rows: RowNumbers, task: Task) -> tuple[bytes, bytes]:
        return self._core.request(rows, task.random_bytes(SEED_BYTES), control(task))

    def reconstruct(self, offline: bytes, online: bytes, task: Task) -> tuple[Table, Flags]:
        return self._core.reconstruct(offline, online)

    def save(self) -> bytes:
        return self._core.save()

    def prepare(self, task: Task) -> None:
        self._core.refresh_index(control(task))

    def is_spent(self, lookups: int) -> bool:
        return self._core.is_spent(lookups)

    def apply_edits(self, rows: RowNumbers, deltas: Table, task: Task) -> None:
        self._core.apply_edits(rows, deltas, control(task))

    def memory_bytes(self) -> int:
        return self._core.memory_bytes()
