"""A server for a database that has been updated: several tables, each under its own stamp."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from discolab.net.channel import Handler, Reply
from discolab.net.messages import (
    Header,
    Kind,
    Message,
    Stamp,
    VersionGoneError,
    framing_bytes,
)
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

    def holds(self, request: Header) -> bool:
        if self.history and request.kind is Kind.UPDATE_REQUEST:
            return request.stamp == self.history.tables[-1].stamp
        if self.oprf and request.kind in REQUESTS:  # The key outlasts updates.
            return any(request.stamp.family == stamp.family for stamp in self.tables)
        return request.stamp in self.tables

    def handle(self, request: bytes) -> Reply:
        if not self.holds(header := Header.decode(request)):
            raise VersionGoneError.about(header)
        if self.history and header.kind is Kind.UPDATE_REQUEST:
            return self.history.handle(Message.decode(request))
        if self.oprf and header.kind in REQUESTS:
            return self.oprf.handle(Message.decode(request))
        return self.tables[header.stamp](request)


def list_handler(stamp: Stamp, entries: bytes) -> Handler:
    """A downloaded layer is its own hints."""

    def handle(request: bytes) -> bytes:
        Message.decode(request).expect(Kind.HINT_REQUEST, stamp, 0)
        return Message(Kind.HINTS, stamp, [entries]).encode()

    return handle
