"""What a layer holds for a join and for a departure."""

import numpy as np
from numpy.typing import NDArray

from discolab import _native
from discolab.arrays import Flags, Items
from discolab.task import Task, control

LIST_ENTRY = np.dtype("<u8")
"""A downloaded layer has the first word of each entry: a stranger meets one of 2^24 with
probability 2^-40."""


def entries_for(items: Items, departed: Flags, task: Task) -> Items:
    """An item, or its tombstone. The entry alone does not tell which, nor link the two.

    A client asks for the tombstone of a contact that is registered, and for the item of one that
    is not, so a layer costs it one lookup a contact.
    """
    tombstones = _native.derive_tombstones(np.ascontiguousarray(items), control(task))
    return np.where(departed[:, np.newaxis], tombstones, items)


def as_list(entries: Items) -> NDArray[np.uint64]:
    return np.sort(entries[:, 0]).astype(LIST_ENTRY)
