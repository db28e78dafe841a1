"""`discover`: which contacts of an address book are in a built database."""

import io
import itertools
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from discolab.arrays import Flags, PhoneNumbers
from discolab.contacts import AddressBook, address_book_from, read_address_book
from discolab.errors import InputError
from discolab.ledger import Ledger
from discolab.machine import require_memory
from discolab.net.channel import Channel
from discolab.params import DiscoverParams
from discolab.plugins import lasting_name
from discolab.protocols.interface import Assembly, Connection, Habits, Outcome, Setting
from discolab.registry import assemble, stored_design
from discolab.report.progress import progress_bars
from discolab.results.runs import Discovery, Match
from discolab.runner import Runner
from discolab.service.local import IN_ONE_PROCESS, memory_needs
from discolab.service.on_disk import serve_folder
from discolab.store.client_state import open_state
from discolab.store.database import PRIVATE, SESSIONS, Database
from discolab.store.files import as_path, reading_progress
from discolab.store.sessions import Sessions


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
    numbers written without a country code. `options` are `capacity`, `prepare`, `threads`
    and the others in docs/reference.md.
    """
    params = DiscoverParams.of(options)
    if (params.new_contacts or 0) > params.capacity:
        limit = f"at most capacity, which is {params.capacity:,}"
        raise InputError(f"new_contacts is {params.new_contacts:,}; it must be {limit}")
    state_folder = None if state is None else as_path(state, "state")
    runner, ledger = Runner(params.threads, bars=progress_bars(progress)), Ledger()
    book = _address_book(contacts, region, runner)
    folder = as_path(db, "db")
    sessions = Sessions(folder / PRIVATE / SESSIONS)
    database, assembly, channel = _open(folder, params, runner, sessions)
    setting = assembly.setting(database.buckets)
    # No index: one shared walk through the hints is quicker than building one to use once.
    habits = Habits(
        params.capacity,
        params.prepare,
        params.compression,
        new_contacts=params.new_contacts,
        remembers=database.manifest.keeps_layers,
        lazy=params.lazy,
    )
    require_memory(
        memory_needs(setting, habits, params.threads), "use a lower capacity, or a larger machine"
    )
    link = Connection(database.stamp, channel, runner, ledger)
    with open_state(state_folder, lasting_name(assembly.design.pir), database.stamp) as kept:
        outcome = setting.discover(link, kept, numbers_of(book), habits)
        try:
            if kept.is_kept:
                sessions.save()
        except InputError as error:
            note = f"The server's half of the base phase was not kept: {error}."
            outcome = replace(outcome, shortcuts=(*outcome.shortcuts, note))
    return as_discovery(book, outcome, setting, ledger)


def _open(
    folder: Path, params: DiscoverParams, runner: Runner, sessions: Sessions
) -> tuple[Database, Assembly, Channel]:
    while True:
        database = Database.open(folder)
        plug_ins = {"oprf": params.oprf, "pir": params.pir}
        assembly = assemble(stored_design(database.manifest.design, folder, plug_ins))
        try:
            return database, assembly, serve_folder(database, assembly, runner, sessions)
        except InputError:
            # Otherwise an update has just removed this version's files.
            if Database.open(folder).stamp == database.stamp:
                raise


def numbers_of(book: AddressBook) -> PhoneNumbers:
    return np.array([int(contact.number) for contact in book.contacts], dtype=np.uint64)


def as_discovery(
    book: AddressBook, outcome: Outcome, setting: Setting, ledger: Ledger
) -> Discovery:
    def chosen(flags: Flags) -> tuple[Match, ...]:
        return tuple(Match(c.number, c.names) for c in itertools.compress(book.contacts, flags))

    return Discovery(
        matches=chosen(outcome.registered),
        undetermined=chosen(outcome.undetermined),
        skipped=book.skipped,
        contact_count=len(book.contacts),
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
