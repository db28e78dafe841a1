"""`in-place`: the client XORs each changed bucket into its hints (DISCO, Sect. 4.3)."""

from collections.abc import Sequence

import numpy as np

from discolab.arrays import Edits
from discolab.errors import ProtocolError
from discolab.net.messages import framing_bytes
from discolab.updates.interface import ChangeSize, Follower, UpdateStrategy

_ROW_NUMBER = np.dtype("<i8")


class InPlace(UpdateStrategy):
    def announce(self, edits: Edits) -> list[bytes]:
        return [edits.rows.astype(_ROW_NUMBER).tobytes(), edits.deltas.tobytes()]

    def follow(self, parts: Sequence[bytes], client: Follower) -> None:
        if list(parts) == [b"", b""]:
            return
        try:
            numbers, changes = parts
            rows = np.frombuffer(numbers, _ROW_NUMBER)
            deltas = np.frombuffer(changes, np.uint8).reshape(len(rows), -1)
        except ValueError:
            raise ProtocolError("an update is not a list of rows with a change for each") from None
        client.apply_edits(Edits(rows, deltas))

    def cost(self, change: ChangeSize) -> float:
        return framing_bytes(2) + change.edits * (_ROW_NUMBER.itemsize + change.row_bytes)
