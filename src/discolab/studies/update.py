"""`update`: a day's joins and departures, into a built database."""

import os
from collections.abc import Iterable

import numpy as np

from discolab.arrays import Flags, PhoneNumbers
from discolab.contacts import Skipped, address_book_from, check_region, stream_users
from discolab.errors import InputError
from discolab.ledger import Ledger
from discolab.machine import require_memory
from discolab.oprf.inputs import items_in_the_clear, padded_items
from discolab.params import MAX_CHANGES, UpdateParams
from discolab.registry import assemble, stored_design
from discolab.report.progress import progress_bars
from discolab.results.updates import UpdateResult
from discolab.runner import Runner
from discolab.service.updating import Day, Outcome, Updater
from discolab.store import roster
from discolab.store.database import Database
from discolab.store.files import as_path, reading_progress
from discolab.store.next_version import next_version
from discolab.studies.discover import numbers_of
from discolab.units import counted, format_count

_Numbers = str | os.PathLike[str] | Iterable[str] | None

_BYTES_PER_CHANGE = 400


def update(
    db: str | os.PathLike[str],
    *,
    add: _Numbers = None,
    remove: _Numbers = None,
    region: str | None = None,
    progress: bool = True,
    **options: object,
) -> UpdateResult:
    """Makes the next version of the database in the folder `db`, whole or not at all.

    `add` and `remove` are files of users, or lists of numbers. `options` are `pad_to`, `threads`
    and the database's plug-ins, as in docs/updates.md.
    """
    params = UpdateParams.of(options)
    if add is None and remove is None and params.pad_to is None:
        raise InputError("there is nothing to update; give add, remove or pad_to")
    folder, region = as_path(db, "db"), check_region(region)
    runner, ledger = Runner(params.threads, bars=progress_bars(progress)), Ledger()
    with next_version(folder) as target:
        database = target.current
        plug_ins = {"oprf": params.oprf, "pir": params.pir, "updates": params.updates}
        assembly = assemble(stored_design(database.manifest.design, folder, plug_ins))
        skipped: list[Skipped] = []
        (adding, twice), (removing, again) = (
            _distinct(source, name, region, skipped, runner)
            for name, source in (("add", add), ("remove", remove))
        )
        both = np.intersect1d(adding, removing)
        numbers = np.concatenate([np.setdiff1d(adding, both), np.setdiff1d(removing, both)])
        joining = np.arange(len(numbers)) < len(adding) - len(both)
        changes = max(len(numbers), params.pad_to or 0)
        require_memory({"the changes": _BYTES_PER_CHANGE * changes}, "split them over updates")

        server = assembly.oprf.server(bytes.fromhex(database.secrets().oprf_secret))
        with (
            ledger.meter("update", "prf").timing("offline"),
            runner.stage("Evaluating the PRF") as task,
        ):
            items = items_in_the_clear(server, numbers, task)
        with ledger.meter("update", "filter").timing("offline"), runner.stage("Updating") as task:
            members = database.roster(task)
            is_member = roster.contains(members, items, task)
            joins, departures = items[joining & ~is_member], items[~joining & is_member]
            dummies = _dummies(params.pad_to, len(joins) + len(departures))
            padded = padded_items(joins, len(joins) + dummies, task.random_bytes)
            day, outcome = Day(padded, departures, dummies), Outcome()
            if len(day.joins) + len(departures):
                outcome = Updater(target, assembly, task).publish(day, members)
        after = Database.open(folder)
        now = after.members()

    return UpdateResult(
        path=str(folder),
        version=after.manifest.version,
        users=now.roster.rows - now.dummies,
        added=len(joins),
        removed=len(departures),
        dummies=dummies,
        already_registered=_e164(numbers, joining & is_member),
        not_registered=_e164(numbers, ~joining & ~is_member),
        in_both=_e164(both),
        repeated=_e164(np.union1d(twice, again)),
        skipped=tuple(skipped),
        grew=outcome.grew,
        buckets=after.buckets,
        layers=len(after.manifest.layers),
        edit_bytes=outcome.edit_bytes,
        costs=ledger.costs(),
        shortcuts=assembly.setting(after.buckets).shortcuts,
    )


def _distinct(
    source: _Numbers, name: str, region: str | None, skipped: list[Skipped], runner: Runner
) -> tuple[PhoneNumbers, PhoneNumbers]:
    """The numbers, and those of them that are listed more than once."""
    batches, before = [np.empty(0, np.uint64)], len(skipped)
    if isinstance(source, Iterable) and not isinstance(source, str | bytes):
        book = address_book_from(source, region)
        skipped += book.skipped
        batches.append(numbers_of(book))
    elif source is not None:
        path = as_path(source, name)
        with runner.stage(f"Reading {name}") as task:
            advance = reading_progress(path, task)
            for batch in stream_users(path, region, on_skip=skipped.append, on_bytes_read=advance):
                batches.append(batch)
                if sum(map(len, batches)) + len(skipped) > MAX_CHANGES:
                    limit = format_count(MAX_CHANGES)
                    raise InputError(f"{path} has over {limit} entries; split it over updates")
    numbers, counts = np.unique(np.concatenate(batches), return_counts=True)
    if len(skipped) > before and not len(numbers):
        first = skipped[before]
        raise InputError(
            f"no entry of {name} could be read; line {first.line}, {first.text!r}: {first.reason}"
        )
    return numbers, numbers[counts > 1]


def _dummies(pad_to: int | None, changes: int) -> int:
    if pad_to is not None and pad_to < changes:
        raise InputError(
            f"pad_to is {format_count(pad_to)}, and the update has {counted(changes, 'change')}; "
            "raise it or leave it out"
        )
    return 0 if pad_to is None else pad_to - changes


def _e164(numbers: PhoneNumbers, chosen: Flags | slice = slice(None)) -> tuple[str, ...]:
    return tuple(f"+{number}" for number in numbers[chosen].tolist())
