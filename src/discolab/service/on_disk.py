"""Both servers in this process, on a database's folder."""

from discolab.arrays import Table
from discolab.ledger import Party
from discolab.net.channel import Handler, LocalChannel
from discolab.net.messages import Stamp
from discolab.protocols.catalogue import Listing
from discolab.protocols.evaluation import OprfService
from discolab.protocols.interface import Assembly
from discolab.protocols.versions import History, list_handler
from discolab.runner import Runner
from discolab.service.local import local_channel
from discolab.store.database import FILTER, Database
from discolab.store.sessions import Sessions

_LEAST_MAPPED_BYTES = 2**25


def serve_folder(
    database: Database, assembly: Assembly, runner: Runner, sessions: Sessions | None = None
) -> LocalChannel:
    manifest, secret = database.manifest, bytes.fromhex(database.secrets().oprf_secret)
    with runner.stage("Checking the database") as task:
        tables = {name: _held(database.table(name, task), name) for name in manifest.tables}
    main = assembly.setting(database.buckets)
    listed = {FILTER: Listing(database.stamp_at(manifest.filter_version), database.buckets)}
    for layer in manifest.layers:
        rows = len(tables[layer.table])
        listed[layer.table] = Listing(database.stamp_at(layer.version), rows, layer.is_list)

    servers: dict[Stamp, dict[Party, Handler]] = {}
    for name, entry in listed.items():
        if entry.is_list:
            servers[entry.stamp] = {"offline": list_handler(entry.stamp, tables[name].tobytes())}
        else:
            setting = main if name == FILTER else assembly.for_layers().setting(entry.rows)
            servers[entry.stamp] = setting.servers(entry.stamp, tables[name], runner)
    logs = {database.stamp_at(log.start): tables[log.table].tobytes() for log in manifest.logs}
    setup_bytes = main.setup_bytes(database.members().filter_entries)
    history = History(list(listed.values()), database.has_version, logs, setup_bytes)
    return local_channel(servers, OprfService(assembly.oprf, secret, runner, sessions), history)


def _held(table: Table, name: str) -> Table:
    """Each mapping keeps a file open, and there may be thousands of small tables."""
    return table if name == FILTER or table.size >= _LEAST_MAPPED_BYTES else table.copy()
