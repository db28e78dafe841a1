"""One version of a database's folder, ready to be served."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from discolab.arrays import Table
from discolab.errors import InputError
from discolab.ledger import Party
from discolab.net.channel import Handler, LocalChannel
from discolab.net.messages import Stamp
from discolab.protocols.catalogue import Listing
from discolab.protocols.evaluation import OprfService
from discolab.protocols.interface import Assembly, Setting
from discolab.protocols.versions import Dispatcher, History, list_handler
from discolab.runner import Runner
from discolab.store.database import FILTER, Database
from discolab.store.documents import damaged
from discolab.store.sessions import Sessions

T = TypeVar("T")

_LEAST_MAPPED_BYTES = 2**25


class Holdings:
    """The public tables, each checked, and a server for each."""

    def __init__(self, database: Database, assembly: Assembly, runner: Runner) -> None:
        self._database = database
        self._runner = runner
        manifest = database.manifest
        with runner.stage("Checking the database") as task:
            self._tables = {
                name: _held(database.table(name, task), name) for name in manifest.tables
            }
        self._listed = {
            FILTER: Listing(database.stamp_at(manifest.filter_version), database.buckets)
        }
        for layer in manifest.layers:
            rows = len(self._tables[layer.table])
            self._listed[layer.table] = Listing(
                database.stamp_at(layer.version), rows, layer.is_list
            )

        self.main = assembly.setting(database.buckets)
        self.settings: dict[Stamp, Setting] = {}
        self._servers: dict[Stamp, dict[Party, Handler]] = {}
        for name, entry in self._listed.items():
            stamp, table = entry.stamp, self._tables[name]
            if entry.is_list:
                self._servers[stamp] = {"offline": list_handler(stamp, table.tobytes())}
                continue
            setting = self.main if name == FILTER else assembly.for_layers().setting(entry.rows)
            if table.shape[1] != setting.row_bytes:
                file = database.folder / manifest.tables[name].file
                raise damaged(file, "its rows have the wrong width")
            self.settings[stamp], self._servers[stamp] = (
                setting,
                setting.servers(stamp, table, runner),
            )

    def dispatcher(self, role: Party, sessions: Sessions | None = None) -> Dispatcher:
        """Only the offline server's needs the private folder."""
        own = {stamp: servers[role] for stamp, servers in self._servers.items() if role in servers}
        if role != "offline":
            return Dispatcher(own)
        database = self._database
        secret = bytes.fromhex(database.secrets().oprf_secret)
        logs = {
            database.stamp_at(log.start): self._tables[log.table].tobytes()
            for log in database.manifest.logs
        }
        setup_bytes = self.main.setup_bytes(database.members().filter_entries)
        return Dispatcher(
            own,
            OprfService(self.main.assembly.oprf, secret, self._runner, sessions),
            History(list(self._listed.values()), database.has_version, logs, setup_bytes),
        )


def serve_folder(
    database: Database, assembly: Assembly, runner: Runner, sessions: Sessions | None = None
) -> LocalChannel:
    """Both servers, in this process."""
    database.secrets()  # Before the long check.
    holdings = Holdings(database, assembly, runner)
    roles: tuple[Party, ...] = ("offline", "online")
    return LocalChannel({role: holdings.dispatcher(role, sessions).handle for role in roles})


def from_newest(folder: Path, load: Callable[[Database], T]) -> T:
    """Starts again if an update removes a version's files while they are being opened."""
    while True:
        database = Database.open(folder)
        try:
            return load(database)
        except InputError:
            if Database.open(folder).stamp == database.stamp:
                raise


def _held(table: Table, name: str) -> Table:
    """Each mapping keeps a file open, and there may be thousands of small tables."""
    return table if name == FILTER or table.size >= _LEAST_MAPPED_BYTES else table.copy()
