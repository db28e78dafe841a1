"""Both servers in this process, on one table."""

from discolab.arrays import Table
from discolab.net.channel import LocalChannel
from discolab.net.messages import Stamp
from discolab.protocols.disco.server import OfflineServer, OnlineServer
from discolab.protocols.disco.setting import Padding, Setting
from discolab.runner import Runner

IN_ONE_PROCESS = "One process: it played the client and both servers, so no time is the network's."

# A message is also held as its parts by the sender, the codec and the receiver.
_COPIES = 4
_MAX_QUEUE_BYTES = 2**27
_QUEUE_BYTES_PER_ROW = 9


def local_channel(
    setting: Setting, stamp: Stamp, table: Table, oprf_secret: bytes, runner: Runner
) -> LocalChannel:
    offline = OfflineServer(setting, stamp, table, runner, oprf_secret)
    online = OnlineServer(setting, stamp, table, runner)
    return LocalChannel({"offline": offline.handle, "online": online.handle})


def memory_needs(
    setting: Setting, padding: Padding, threads: int, *, indexed: bool
) -> dict[str, float]:
    """What a client and its two servers need beside the table, by what it is for."""
    queues = min(setting.pir.shape.rows * _QUEUE_BYTES_PER_ROW, _MAX_QUEUE_BYTES)
    return {
        "the hints": _COPIES * setting.setup_bytes(),
        "the client's index": setting.partitions * setting.pir.cost(0).index if indexed else 0,
        "the requests": _COPIES * setting.pir_bytes(padding),
        "the threads": threads * queues,
    }
