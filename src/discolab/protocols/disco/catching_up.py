"""Brings a client's saved hints to the database's current version, table by table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from discolab.arrays import Edits, Flags, Items
from discolab.errors import InputError, ProtocolError
from discolab.ledger import Ledger, Phase
from discolab.net.channel import Channel
from discolab.net.messages import STAMP_BYTES, Kind, Message, Stamp
from discolab.protocols.disco.catalogue import Catalogue, Listing
from discolab.protocols.disco.client import Client
from discolab.protocols.disco.setting import Setting
from discolab.runner import Runner
from discolab.store.client_state import MAIN, Snapshot, State
from discolab.updates.entries import LIST_ENTRY

_DEFERRED = "edits"


@dataclass(frozen=True)
class Connection:
    """What a client knows before its first message."""

    stamp: Stamp
    main: Setting
    layer_setting: Callable[[int], Setting]
    """For a layer of that many buckets."""
    channel: Channel
    runner: Runner
    ledger: Ledger


@dataclass(frozen=True)
class DownloadedLayer:
    entries: np.ndarray

    def holds(self, wanted: Items) -> Flags:
        return np.isin(wanted[:, 0], self.entries)


@dataclass(frozen=True)
class Tables:
    catalogue: Catalogue
    main: Client
    layers: Sequence[Client | DownloadedLayer]


def catch_up(link: Connection, state: State, contacts: Stamp | None, *, lazy: bool) -> Tables:
    """`contacts` is the version at which they were last looked up."""
    saved = state.hints(MAIN)
    phase: Phase = "update" if saved and link.stamp.version > 1 else "client_setup"
    reached, logs = _deferred(state, saved)
    # An unanswered batch cannot be finished on a table that has changed, so it asks for no edits.
    catalogue = _ask(link, phase, reached if saved and not saved.unanswered else None, contacts)
    main, *layers = catalogue.tables
    if main.rows != link.main.filter.buckets:
        raise ProtocolError(f"the main filter has {main.rows} rows, not {link.main.filter.buckets}")

    client = _client(link, state, MAIN, link.main, main.stamp)
    can_follow = saved is not None and (reached == main.stamp or bool(catalogue.edit_logs))
    logs = [*logs, *catalogue.edit_logs]
    if not (saved and can_follow and _follow(link, client, saved, logs, state, lazy=lazy)):
        # All the hints go: to keep the unused ones would bias later requests.
        client.set_up(phase)
        state.remove(_DEFERRED)
    state.keep_layers([layer.stamp.version for layer in layers])
    return Tables(catalogue, client, [_layer(link, state, layer, phase) for layer in layers])


def _deferred(state: State, saved: Snapshot | None) -> tuple[Stamp | None, Sequence[bytes]]:
    """The version that the saved hints and their deferred edits reach, and those edits."""
    if saved is None:
        return None, ()
    message = state.read(_DEFERRED, Kind.UPDATE)
    if message and message.parts[:1] == [saved.stamp.encode()]:
        return message.stamp, message.parts[1:]
    return saved.stamp, ()


def _ask(link: Connection, phase: Phase, hints: Stamp | None, contacts: Stamp | None) -> Catalogue:
    if link.stamp.version == 1:
        return Catalogue([Listing(link.stamp, link.main.filter.buckets)])
    parts = [stamp.encode() if stamp else bytes(STAMP_BYTES) for stamp in (hints, contacts)]
    request = Message(Kind.UPDATE_REQUEST, link.stamp, parts).encode()
    answer = link.channel.exchange({"offline": request}, link.ledger.meter(phase, "hints"))
    parts_back = Message.decode(answer["offline"]).expect(Kind.UPDATE, link.stamp)
    return Catalogue.from_parts(parts_back, link.stamp)


def _client(link: Connection, state: State, name: str, setting: Setting, stamp: Stamp) -> Client:
    return Client(setting, stamp, link.channel, link.runner, link.ledger, state.keeper(name))


def _follow(
    link: Connection,
    client: Client,
    saved: Snapshot,
    logs: Sequence[bytes],
    state: State,
    *,
    lazy: bool,
) -> bool:
    """False if the PIR scheme cannot."""
    edits = None
    if logs:
        with link.ledger.meter("update", "hints").timing("client"):
            edits = Edits.merged([Edits(*link.main.filter.decode_edits(log)) for log in logs])
    with state.blaming(MAIN):
        client.restore(saved, edits)
    if not logs:
        return True
    # Once the deferred edits outweigh the hints, they have earned the pass over all of them.
    if lazy and link.main.can_defer_edits and sum(map(len, logs)) < link.main.setup_bytes():
        state.write(_DEFERRED, Message(Kind.UPDATE, client.stamp, [saved.stamp.encode(), *logs]))
        return True
    try:
        client.apply_deferred()
    except InputError:
        return False
    state.remove(_DEFERRED)
    return True


def _layer(
    link: Connection, state: State, listed: Listing, phase: Phase
) -> Client | DownloadedLayer:
    name = state.layer_name(listed.stamp.version)
    if listed.is_list:
        return DownloadedLayer(_download(link, state, name, listed, phase))
    client = _client(link, state, name, link.layer_setting(listed.rows), listed.stamp)
    if (saved := state.hints(name)) and saved.stamp == listed.stamp:
        with state.blaming(name):
            client.restore(saved)
    else:
        client.set_up(phase)
    return client


def _download(
    link: Connection, state: State, name: str, listed: Listing, phase: Phase
) -> np.ndarray:
    kept = state.read(name, Kind.HINTS)
    if kept is not None and kept.stamp == listed.stamp:
        with state.blaming(name):
            return _entries(kept, listed)
    request = Message(Kind.HINT_REQUEST, listed.stamp).encode()
    answer = link.channel.exchange({"offline": request}, link.ledger.meter(phase, "hints"))
    entries = _entries(fetched := Message.decode(answer["offline"]), listed)
    state.write(name, fetched)
    return entries


def _entries(message: Message, listed: Listing) -> np.ndarray:
    (entries,) = message.expect(Kind.HINTS, listed.stamp, 1)
    if len(entries) != listed.rows * LIST_ENTRY.itemsize:
        raise ProtocolError(f"a list of {listed.rows} changes has {len(entries)} bytes")
    return np.frombuffer(entries, LIST_ENTRY)
