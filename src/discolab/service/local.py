"""The servers in this process."""

from discolab.ledger import LinkKind
from discolab.net.channel import Channel
from discolab.net.messages import COPIES_IN_TRANSIT
from discolab.net.shaping import Link, ShapedChannel
from discolab.oprf.prepared import PreparedOprf
from discolab.params import MAX_PREPARED
from discolab.protocols.interface import Habits, Setting
from discolab.store.spool import MOST_BYTES_IN_MEMORY

IN_ONE_PROCESS = "One process: it played the client and both servers, so no time is the network's."


def behind(link: Link | None, channel: Channel) -> tuple[Channel, LinkKind, str]:
    """The channel with that link in it, and how a result describes it."""
    if link is None:
        return channel, "none", IN_ONE_PROCESS
    note = "One process: it played the client and the servers in turn, and waited for each message."
    return ShapedChannel(channel, link), "shaped", f"{note} {link.description}"


def memory_needs(setting: Setting, habits: Habits, threads: int) -> dict[str, float]:
    """What a client and its servers need beside the table, by what it is for."""
    needs = setting.memory_needs(habits, threads)
    if isinstance(oprf := setting.assembly.oprf, PreparedOprf):
        batch, sizes = min(habits.capacity, MAX_PREPARED), oprf.core.sizes
        prepared = max(batch, habits.prepare or 0)
        piece = min(prepared, oprf.core.piece_inputs) * sizes.tables
        in_transit = max(piece, batch * sizes.answer + prepared * sizes.kept)
        held = min(prepared * sizes.tables, MOST_BYTES_IN_MEMORY)
        needs["the OPRF"] = held + COPIES_IN_TRANSIT * in_transit
    return needs
