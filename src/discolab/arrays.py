"""The arrays that pass between the parts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.uint8]
"""Equally wide byte strings, of shape (rows, row_bytes)."""

RowNumbers = NDArray[np.int64]

Flags = NDArray[np.bool_]

PhoneNumbers = NDArray[np.uint64]
"""The digits of E.164 numbers, as integers."""

Items = NDArray[np.uint64]
"""Shape (n, 2): the 128 pseudorandom bits that give a number its tag and its buckets."""


class Edits(NamedTuple):
    """Writes to a table: row `rows[i]` is XORed with `deltas[i]`."""

    rows: RowNumbers
    deltas: Table
