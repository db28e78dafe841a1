"""`discover`: which contacts of an address book are in a built database."""

import io
import itertools
import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext

import numpy as np

from discolab.arrays import Flags
from discolab.contacts import AddressBook, address_book_from, read_address_book
from discolab.errors import InputError, ProtocolError
from discolab.ledger import Ledger
from discolab.machine import require_memory
from discolab.params import Design, DiscoverParams
from discolab.plugins import is_plug_in_file, lasting_name
from discolab.protocols.disco.client import Client
from discolab.protocols.disco.setting import Padding, Setting
from discolab.registry import assemble
from discolab.report.progress import progress_bars
from discolab.results.runs import Discovery, Match
from discolab.runner import Runner
from discolab.scheduling import queries_per_partition
from discolab.service.local import IN_ONE_PROCESS, local_channel, memory_needs
from discolab.store.client_state import StateFile, open_state
from discolab.store.database import Database
from discolab.store.files import as_path, reading_progress


def discover(
    contacts: str | os.PathLike[str] | Iterable[str],
    db: str | os.PathLike[str],
    *,
    state: str | os.PathLike[str] | None = None,
    region: str | None = None,
    progress: bool = True,
    **options: object,
) -> Discovery:
    """Finds which of `contacts`, a file or a list of numbers, are registered in the folder `db`.

    With `state`, a folder, the hints are kept for the next call. `region` is the country of
    numbers written without a country code. `options` are `capacity`, `threads`, `oprf` and `pir`,
    as in docs/reference.md.
    """
    params = DiscoverParams.of(options)
    state_folder = None if state is None else as_path(state, "state")
    runner, ledger = Runner(params.threads, bars=progress_bars(progress)), Ledger()
    book = _address_book(contacts, region, runner)
    database = Database.open(as_path(db, "db"))
    secret = bytes.fromhex(database.secrets().oprf_secret)
    design = _design(database, params)
    setting = assemble(design).setting(database.buckets)
    padding = Padding(params.capacity, queries_per_partition(params.capacity, setting.partitions))
    require_memory(
        memory_needs(setting, padding, params.threads, indexed=False),
        "use a lower capacity, or a larger machine",
    )

    scheme = lasting_name(design.pir)
    with nullcontext() if state_folder is None else open_state(state_folder, scheme) as file:
        with runner.stage("Checking the database") as task:
            table = database.filter_table(task)
        channel = local_channel(setting, database.stamp, table, secret, runner)
        keep = None if file is None else file.save
        client = Client(setting, database.stamp, channel, runner, ledger, keep)
        # No index: one shared walk through the hints is quicker than building one to use once.
        _get_hints(client, setting, file)
        return look_up(book, client, setting, padding, ledger)


def look_up(
    book: AddressBook, client: Client, setting: Setting, padding: Padding, ledger: Ledger
) -> Discovery:
    numbers = np.array([int(contact.number) for contact in book.contacts], dtype=np.uint64)
    outcome = client.discover(numbers, padding)

    def chosen(flags: Flags) -> tuple[Match, ...]:
        return tuple(Match(c.number, c.names) for c in itertools.compress(book.contacts, flags))

    return Discovery(
        matches=chosen(outcome.registered),
        undetermined=chosen(outcome.undetermined),
        skipped=book.skipped,
        contact_count=len(numbers),
        costs=ledger.costs(),
        shortcuts=(*setting.shortcuts, *outcome.shortcuts, IN_ONE_PROCESS),
    )


def _address_book(contacts: object, region: str | None, runner: Runner) -> AddressBook:
    # Each of these can be iterated, but not over its numbers.
    if isinstance(contacts, Mapping | io.IOBase) or hasattr(contacts, "columns"):
        raise InputError(
            f"contacts is a {type(contacts).__name__}; give a file's path or the numbers alone, "
            "such as one column of a table"
        )
    if isinstance(contacts, Iterable) and not isinstance(contacts, str | bytes):
        return address_book_from(contacts, region)
    path = as_path(contacts, "contacts")
    with runner.stage("Reading contacts") as task:
        return read_address_book(path, region, reading_progress(path, task))


def _design(database: Database, params: DiscoverParams) -> Design:
    """The database's design. A file never chooses code to run, so plug-ins are named again."""
    stored = database.manifest.design
    if params.oprf is not None and lasting_name(params.oprf) != stored.oprf:
        raise InputError(f"oprf is {params.oprf!r}, but the database was built with {stored.oprf}")
    chosen = {"oprf": params.oprf, "pir": params.pir}
    for part, name in chosen.items():
        if name is None and is_plug_in_file(getattr(stored, part)):
            raise InputError(
                f"{database.folder} was built with the plug-in {getattr(stored, part)}; "
                f"name it again with --{part}, since a database cannot have code run by itself"
            )
    # Nothing here follows an update, so the strategy is not loaded.
    names = {part: name for part, name in chosen.items() if name is not None}
    return Design.of(stored.model_dump(exclude={"updates"}) | names)


def _get_hints(client: Client, setting: Setting, file: StateFile | None) -> None:
    snapshot = None if file is None else file.load(client.stamp, setting.partitions)
    if file is None or snapshot is None:
        client.set_up()
        return
    try:
        client.restore(snapshot)
    except ProtocolError as error:
        raise file.unusable(str(error)) from None
