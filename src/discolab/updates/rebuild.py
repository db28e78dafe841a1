"""`rebuild`: after any change, the client fetches new hints."""

from collections.abc import Sequence

from discolab.arrays import Edits
from discolab.net.messages import framing_bytes
from discolab.updates.interface import ChangeSize, Follower, UpdateStrategy


class Rebuild(UpdateStrategy):
    def announce(self, edits: Edits) -> list[bytes]:
        return []

    def follow(self, parts: Sequence[bytes], client: Follower) -> None:
        client.fetch_hints()

    def cost(self, change: ChangeSize) -> float:
        return framing_bytes(0) + change.setup_bytes
