"""What an update strategy provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from discolab.arrays import Edits


@dataclass(frozen=True, kw_only=True)
class ChangeSize:
    """What a byte formula may depend on."""

    edits: int
    row_bytes: int
    setup_bytes: float
    """All that a new client and the offline server exchange for hints."""


@dataclass(frozen=True, kw_only=True)
class Follower:
    """What a strategy can have a client do."""

    apply_edits: Callable[[Edits], None]
    fetch_hints: Callable[[], None]


class UpdateStrategy(ABC):
    @abstractmethod
    def announce(self, edits: Edits) -> list[bytes]:
        """The parts of the message that every client gets, whatever its contacts."""

    @abstractmethod
    def follow(self, parts: Sequence[bytes], client: Follower) -> None:
        """Brings a client to the version announced. Raises ProtocolError on malformed parts."""

    @abstractmethod
    def cost(self, change: ChangeSize) -> float:
        """The byte formula: all of one client's traffic for one change, framing included."""
