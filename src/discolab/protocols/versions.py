"""A server for a database that has been updated: several tables, each under its own stamp."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from discolab.errors import ProtocolError
from discolab.net.channel import Handler
from discolab.net.messages import Kind, Message, Stamp, framing_bytes
from discolab.protocols.catalogue import Catalogue, Listing
from discolab.protocols.evaluation import REQUESTS, OprfService


@dataclass(frozen=True)
class History:
    """What the offline server needs to bring a client up to date."""

    tables: Sequence[Listing]
    is_ancestor: Callable[[Stamp], bool]
    logs: Mapping[Stamp, bytes]
    """Each under the version of the main filter that it starts from, oldest first."""
    setup_bytes: float

    def handle(self, request: Message) -> bytes:
        current = self.tables[-1].stamp
        hints, contacts = (
            Stamp.decode(part) if any(part) else None
            for part in request.expect(Kind.UPDATE_REQUEST, current, 2)
        )
        starts = list(self.logs)
        logs = (
            [self.logs[start] for start in starts[starts.index(hints) :]] if hints in starts else []
        )
        if framing_bytes(len(logs)) + sum(map(len, logs)) >= self.setup_bytes:
            logs = []
        known = contacts is not None and self.is_ancestor(contacts)
        return Message(
            Kind.UPDATE, current, Catalogue(self.tables, known, logs).to_parts()
        ).encode()


@dataclass(frozen=True)
class Dispatcher:
    tables: Mapping[Stamp, Handler]
    oprf: OprfService | None = None
    history: History | None = None

    def handle(self, request: bytes) -> bytes:
        message = Message.decode(request)
        if self.history and message.kind is Kind.UPDATE_REQUEST:
            return self.history.handle(message)
        is_ours = any(message.stamp.family == stamp.family for stamp in self.tables)
        if self.oprf and is_ours and message.kind in REQUESTS:
            return self.oprf.handle(message)
        if message.stamp not in self.tables:
            raise ProtocolError(
                f"a {message.kind.name} message is for {message.stamp}, which this server does not "
                "hold; catch up first"
            )
        return self.tables[message.stamp](request)


def list_handler(stamp: Stamp, entries: bytes) -> Handler:
    """A downloaded layer is its own hints."""

    def handle(request: bytes) -> bytes:
        Message.decode(request).expect(Kind.HINT_REQUEST, stamp, 0)
        return Message(Kind.HINTS, stamp, [entries]).encode()

    return handle
