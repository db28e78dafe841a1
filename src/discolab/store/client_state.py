"""A client's hints on disk, with any requests that may have left and are still unanswered."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from discolab.errors import InputError, ProtocolError
from discolab.ledger import Party
from discolab.machine import require_memory
from discolab.net.messages import Kind, Message, Stamp
from discolab.store.files import OWNER_ONLY_FILE, OWNER_ONLY_FOLDER, explaining, locked, replacing

STATE_FILE = "client.state"


@dataclass(frozen=True)
class Snapshot:
    """What a client needs to go on after a restart."""

    stamp: Stamp
    partitions: Sequence[bytes]
    unanswered: dict[Party, bytes]


class StateFile:
    def __init__(self, path: Path, scheme: str) -> None:
        self._path = path
        self._scheme = scheme.encode(errors="backslashreplace")

    def save(self, snapshot: Snapshot) -> None:
        offline, online = snapshot.unanswered.get("offline"), snapshot.unanswered.get("online")
        parts = [self._scheme, offline or b"", online or b"", *snapshot.partitions]
        with replacing(self._path, OWNER_ONLY_FILE) as file:
            file.write(Message(Kind.CLIENT_STATE, snapshot.stamp, parts).encode(stored=True))

    def load(self, stamp: Stamp, partitions: int) -> Snapshot | None:
        """None if there are no hints for this version of the database."""
        with explaining("read", self._path):
            if not self._path.exists():
                return None
            require_memory({str(self._path): 3 * self._path.stat().st_size}, "is it a state file?")
            data = self._path.read_bytes()
        try:
            message = Message.decode(data, stored=True)
        except ProtocolError as error:
            raise self.unusable(str(error)) from None
        if message.stamp.database != stamp.database:
            raise self.unusable("it holds hints for another database")
        if message.stamp.version != stamp.version:
            return None
        if message.kind is not Kind.CLIENT_STATE or len(message.parts) != 3 + partitions:
            raise self.unusable("it is not a client's state for this database")
        scheme, offline, online, *saved = message.parts
        if scheme != self._scheme:
            raise self.unusable(f"it holds hints for the PIR scheme {scheme.decode('latin-1')!r}")
        return Snapshot(stamp, saved, {"offline": offline, "online": online} if offline else {})

    def unusable(self, fault: str) -> InputError:
        return InputError(
            f"cannot use {self._path}: {fault}\n"
            "Choose another state folder, or delete this file to fetch new hints."
        )


@contextmanager
def open_state(folder: Path, scheme: str) -> Iterator[StateFile]:
    """Two clients on one state would use its hints twice, so the second is refused."""
    with explaining("keep state in", folder):
        folder.mkdir(mode=OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
    with locked(folder, "client"):
        yield StateFile(folder / STATE_FILE, scheme)
