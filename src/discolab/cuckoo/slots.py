"""PIR-PSI's table: whole items, one to a slot. Its first row is the seed of its hash functions."""

import numpy as np

from discolab import _native
from discolab.arrays import Edits, Flags, Items
from discolab.cuckoo.container import FullError
from discolab.task import Task, control
from discolab.units import counted

SLOT_BYTES = 16

_UNLOGGED = Edits(np.empty(0, np.int64), np.empty((0, SLOT_BYTES), np.uint8))


class SlotTable:
    """No client holds any of it, so its edits are not logged."""

    def __init__(self, slots: int, hashes: int, seed: bytes) -> None:
        self.table = _native.allocate_table(1 + slots, SLOT_BYTES)
        self.table[0] = np.frombuffer(seed, np.uint8)
        self._hashes = hashes

    def fill(self, items: Items, task: Task) -> None:
        seed, slots = self.table[0].tobytes(), self.table[1:]
        if not _native.insert_in_slots(seed, slots, self._hashes, items, control(task)):
            raise FullError(f"the table of {counted(len(slots), 'slot')} has no room for an item")

    def insert(self, items: Items, task: Task) -> Edits:
        self.fill(items, task)
        return _UNLOGGED

    def erase(self, items: Items, task: Task) -> tuple[Flags, Edits]:
        slots = self.table[1:].view(np.uint64)
        places = _native.places_of(self.table[0].tobytes(), len(slots), self._hashes, items)
        holds = (slots[places] == items[:, np.newaxis]).all(axis=2)
        slots[places[holds]] = 0
        return np.logical_or.reduce(holds, axis=1), _UNLOGGED
