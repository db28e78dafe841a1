"""A filter in memory. native/cuckoo/filter.h describes its layout."""

import numpy as np

from discolab import _native
from discolab.arrays import Edits, Flags, Items
from discolab.cuckoo.container import FullError
from discolab.task import Task, control
from discolab.units import counted

FilterShape = _native.FilterShape


class FilterFullError(FullError):
    def __init__(self, shape: FilterShape) -> None:
        super().__init__(
            f"the filter of {counted(shape.buckets, 'bucket')} has no room for another item; "
            "lower load_factor, or raise bucket_size or tag_bits"
        )


class CuckooFilter:
    def __init__(self, shape: FilterShape) -> None:
        self.shape = shape
        self.table = _native.allocate_table(shape.buckets, shape.row_bytes)

    def fill(self, items: Items, task: Task) -> None:
        """Inserts with no log, for a filter that nobody has hints of yet.

        If an item finds no room, those before it stay.
        """
        inserted, _ = self.shape.insert(self.table, items, False, control(task))
        if inserted < len(items):
            raise FilterFullError(self.shape)

    def insert(self, items: Items, task: Task) -> Edits:
        """Inserts all the items, or leaves the table as it was."""
        inserted, (rows, deltas) = self.shape.insert(self.table, items, True, control(task))
        if inserted < len(items):
            np.bitwise_xor.at(self.table, rows, deltas)
            raise FilterFullError(self.shape)
        return Edits(rows, deltas)

    def erase(self, items: Items, task: Task) -> tuple[Flags, Edits]:
        """Erases members, and says which were there. A stranger could take a member's tag out."""
        erased, edits = self.shape.erase(self.table, items, control(task))
        return erased, Edits(*edits)

    def contains(self, items: Items) -> Flags:
        first, second = self.shape.buckets_of(items).T
        holds = self.shape.buckets_hold
        return holds(self.table[first], items) | holds(self.table[second], items)
