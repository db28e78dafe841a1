"""The servers in this process."""

from collections.abc import Mapping

from discolab.ledger import Party
from discolab.net.channel import Handler, LocalChannel
from discolab.net.messages import COPIES_IN_TRANSIT, Stamp
from discolab.oprf.prepared import PreparedOprf
from discolab.params import MAX_PREPARED
from discolab.protocols.evaluation import OprfService
from discolab.protocols.interface import Habits, Setting
from discolab.protocols.versions import Dispatcher, History
from discolab.store.spool import MOST_BYTES_IN_MEMORY

IN_ONE_PROCESS = "One process: it played the client and both servers, so no time is the network's."


def local_channel(
    tables: Mapping[Stamp, Mapping[Party, Handler]],
    oprf: OprfService,
    history: History | None = None,
) -> LocalChannel:
    def held_by(party: Party) -> dict[Stamp, Handler]:
        return {stamp: servers[party] for stamp, servers in tables.items() if party in servers}

    return LocalChannel(
        {
            "offline": Dispatcher(held_by("offline"), oprf, history).handle,
            "online": Dispatcher(held_by("online")).handle,
        }
    )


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
