"""A list of byte strings in bounded memory."""

import tempfile
import weakref
from pathlib import Path
from typing import IO

from discolab.store.files import explaining

MOST_BYTES_IN_MEMORY = 2**28


class Spool:
    """Those beyond the limit go to a temporary file, which has no name."""

    def __init__(self) -> None:
        self._held: list[bytes] = []
        self._file: IO[bytes] | None = None
        self._ends = [0]

    def __len__(self) -> int:
        return len(self._held) + len(self._ends) - 1

    def append(self, data: bytes) -> None:
        if self._file is None and sum(map(len, self._held)) + len(data) <= MOST_BYTES_IN_MEMORY:
            self._held.append(data)
            return
        with explaining("write a temporary file in", Path(tempfile.gettempdir())):
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115 - It goes with this object.
                weakref.finalize(self, self._file.close)
            self._file.seek(self._ends[-1])
            self._file.write(data)
            self._file.flush()
        self._ends.append(self._ends[-1] + len(data))

    def __getitem__(self, index: int) -> bytes:
        if self._file is None or index < len(self._held):
            return self._held[index]
        start, end = self._ends[index - len(self._held) :][:2]
        self._file.seek(start)
        return self._file.read(end - start)
