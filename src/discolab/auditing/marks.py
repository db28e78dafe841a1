"""A table that makes a server's answers show which rows a request named.

Each marked row has one bit of its own, and the rest is zero. An answer that copies or XORs rows
then spells out the request, however that was encoded, so a scheme need not help to decode it.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from discolab.pir.interface import PirShape

Watch = Sequence[Sequence[int]]
"""For each lookup in turn, the rows to count in its share of the answers."""


class Marks:
    def __init__(self, shape: PirShape, watches: Mapping[str, Watch]) -> None:
        """The rows in `watches` are marked first, if not all can be."""
        self._row_bytes = shape.row_bytes
        self._watches = watches
        self._masks: dict[int, dict[str, int]] = {}
        room = min(shape.rows, 8 * shape.row_bytes)
        watched = [row for watch in watches.values() for rows in watch for row in rows]
        self._rows = sorted(list(dict.fromkeys([*watched, *range(room)]))[:room])
        self.table = np.zeros((shape.rows, shape.row_bytes), np.uint8)
        bits = np.arange(room)
        self.table[self._rows, bits // 8] = 1 << bits % 8
        self.table.flags.writeable = False

    def counts(self, answers: bytes) -> dict[str, int]:
        """For each watch. A leak that is faint in each lookup adds up here."""
        if (size := len(answers)) not in self._masks:
            self._masks[size] = {name: self._mask(w, size) for name, w in self._watches.items()}
        marks = int.from_bytes(answers, "little")
        return {name: (marks & mask).bit_count() for name, mask in self._masks[size].items()}

    def gloss(self, offset: int, bit: int) -> str:
        record, byte = divmod(offset, self._row_bytes)
        mark = 8 * byte + bit
        if mark >= len(self._rows):
            return ""
        return f"whether row {self._rows[mark]} went into record {record}"

    def _mask(self, watch: Watch, size: int) -> int:
        each = np.array([np.bitwise_or.reduce(self.table[list(rows)]) for rows in watch])
        records = size // self._row_bytes
        lookups = np.arange(records) * len(watch) // max(1, records)
        return int.from_bytes(each[lookups].tobytes(), "little")
