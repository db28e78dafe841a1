"""Both servers in this process, on a database's folder."""

from discolab.arrays import Table
from discolab.ledger import Party
from discolab.net.channel import Handler, LocalChannel
from discolab.net.messages import Stamp
from discolab.protocols.disco.catalogue import Listing
from discolab.protocols.disco.server import OfflineServer, OnlineServer
from discolab.protocols.disco.versions import Dispatcher, History, list_handler
from discolab.registry import Assembly
from discolab.runner import Runner
from discolab.store.database import FILTER, Database

_LEAST_MAPPED_BYTES = 2**25


def serve_folder(database: Database, assembly: Assembly, runner: Runner) -> LocalChannel:
    manifest, secret = database.manifest, bytes.fromhex(database.secrets().oprf_secret)
    with runner.stage("Checking the database") as task:
        tables = {name: _held(database.table(name, task), name) for name in manifest.tables}
    main = assembly.setting(database.buckets)
    listed = {FILTER: Listing(database.stamp_at(manifest.filter_version), database.buckets)}
    for layer in manifest.layers:
        rows = len(tables[layer.table])
        listed[layer.table] = Listing(database.stamp_at(layer.version), rows, layer.is_list)

    handlers: dict[Party, dict[Stamp, Handler]] = {"offline": {}, "online": {}}
    for name, entry in listed.items():
        if entry.is_list:
            handlers["offline"][entry.stamp] = list_handler(entry.stamp, tables[name].tobytes())
            continue
        setting = main if name == FILTER else assembly.for_layers().setting(entry.rows)
        shared = (setting, entry.stamp, tables[name], runner)
        handlers["offline"][entry.stamp] = OfflineServer(*shared, secret).handle
        handlers["online"][entry.stamp] = OnlineServer(*shared).handle
    logs = {database.stamp_at(log.start): tables[log.table].tobytes() for log in manifest.logs}
    history = History(list(listed.values()), database.has_version, logs, main.setup_bytes())
    return LocalChannel(
        {
            "offline": Dispatcher(handlers["offline"], history).handle,
            "online": Dispatcher(handlers["online"]).handle,
        }
    )


def _held(table: Table, name: str) -> Table:
    """Each mapping keeps a file open, and there may be thousands of small tables."""
    return table if name == FILTER or table.size >= _LEAST_MAPPED_BYTES else table.copy()
