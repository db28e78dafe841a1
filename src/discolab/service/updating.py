"""A day's joins and departures become a database's next version."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from discolab.arrays import Items, Table
from discolab.cuckoo.container import Container, FullError
from discolab.machine import require_memory
from discolab.protocols.interface import Assembly, Setting
from discolab.service.filling import refill, with_room
from discolab.store import roster
from discolab.store.database import FILTER, StoredLayer, StoredLog
from discolab.store.documents import damaged
from discolab.store.next_version import NextVersion
from discolab.store.tables import TableEntry, pieces_of
from discolab.task import Task
from discolab.updates.entries import as_list, entries_for
from discolab.updates.interface import Layer, folded_count

# A change is a row of four words: the item, whether it was a member, and whether it is one now.
_WAS, _IS = 2, 3

_MOST_LOGS = 400  # A server reads them all, and after a year new hints are no hardship.


@dataclass(frozen=True)
class Day:
    joins: Items
    """None is a member. The last `dummies` of them are random."""
    departures: Items
    """All are members."""
    dummies: int


@dataclass(frozen=True)
class Outcome:
    grew: bool = False
    edit_bytes: int | None = None


class Updater:
    def __init__(self, target: NextVersion, assembly: Assembly, task: Task) -> None:
        self._target = target
        self._assembly = assembly
        self._task = task
        self._database = target.current
        self._manifest = target.current.manifest
        self._members = target.current.members()

    def publish(self, day: Day, old_roster: Items) -> Outcome:
        members, manifest = self._members, self._manifest
        rows = len(old_roster) + len(day.joins) - len(day.departures)
        pieces = roster.changed(old_roster, day.joins, day.departures, self._task)
        new_roster = self._target.write("roster", (rows, 16), pieces, private=True)
        self._change_members(roster=new_roster, dummies=members.dummies + day.dummies)

        today = np.vstack(
            [_changes(day.joins, joined=True), _changes(day.departures, joined=False)]
        )
        layers = [
            Layer(entries=members.filter_entries, days=0),
            *(
                Layer(entries=e.rows, days=s.days)
                for e, s in zip(members.changes, manifest.layers, strict=True)
            ),
            Layer(entries=len(today), days=1),
        ]
        count = folded_count(self._assembly.updates, layers)
        kept = max(0, len(layers) - 1 - count)
        older = [
            np.array(self._database.private_table(entry, self._task, words=4))
            for entry in members.changes[kept:]
        ]
        changes = _net([*older, today])
        self._change_members(changes=members.changes[:kept])
        self._change_manifest(layers=manifest.layers[:kept])
        if count == len(layers):
            outcome = self._fold_into_filter(changes)
        else:
            outcome = self._add_layer(changes, sum(layer.days for layer in layers[-count:]))

        names = {FILTER, *(layer.table for layer in self._manifest.layers)}
        names |= {log.table for log in self._manifest.logs}
        self._change_members(name=self._task.random_bytes(8).hex())
        self._change_manifest(
            version=self._target.number,
            history=(*manifest.history, self._members.name),
            tables={name: entry for name, entry in self._manifest.tables.items() if name in names},
        )
        self._target.commit(self._manifest, self._members)
        return outcome

    def _add_layer(self, changes: Items, days: int) -> Outcome:
        # Sorted by item, which shows neither a change's kind nor its day in where its tag lands.
        entries = entries_for(changes[:, :2], changes[:, _IS] == 0, self._task)
        is_list = self._assembly.updates.downloads_layers
        if is_list:
            table = as_list(entries).view(np.uint8).reshape(-1, 8)
        else:

            def fill(setting: Setting) -> Container:
                cuckoo = setting.new_container(self._task.random_bytes)
                cuckoo.fill(entries, self._task)
                return cuckoo

            table = with_room(self._assembly.for_layers().setting_for(len(entries)), fill)[1].table
        layer = StoredLayer(version=self._target.number, days=days, is_list=is_list)
        self._change_manifest(layers=(*self._manifest.layers, layer))
        self._add_table(layer.table, "layer", table)
        private = self._write("changes", changes.view(np.uint8), private=True)
        self._change_members(changes=(*self._members.changes, private))
        return Outcome()

    def _fold_into_filter(self, changes: Items) -> Outcome:
        setting = self._assembly.setting(self._database.buckets)
        _admit(setting)
        cuckoo = setting.new_container(self._task.random_bytes)
        for own, stored in zip(
            pieces_of(cuckoo.table),
            pieces_of(self._database.table(FILTER, self._task, setting.row_bytes)),
            strict=True,
        ):
            own[:] = stored
        joins, departures = (
            changes[changes[:, a] > changes[:, b], :2] for a, b in ((_IS, _WAS), (_WAS, _IS))
        )
        start, logs = self._manifest.filter_version, list(self._manifest.logs)
        erased, departed = cuckoo.erase(departures, self._task)
        if not erased.all():
            raise damaged(self._database.folder, "its filter lacks a member of its roster")
        try:
            edits = [departed, cuckoo.insert(joins, self._task)]
        except FullError:
            edits = []
        outcome = Outcome(grew=not edits)
        if not edits:
            del cuckoo  # First, so that the two filters are never in memory together.
            cuckoo, logs = self._grown(2 * setting.rows), []
        elif (
            self._assembly.updates.sends_edits
            and (log := setting.encode_changes(departures, joins, edits)) is not None
        ):
            logs.append(StoredLog(start=start, end=self._target.number))
            self._add_table(logs[-1].table, "edits", np.frombuffer(log, np.uint8).reshape(-1, 1))
            outcome = Outcome(edit_bytes=len(log))
        entries = self._members.filter_entries + len(joins) - len(departures)
        # No client would take more edits than a new set-up costs.
        most_bytes = setting.setup_bytes(entries)
        logs = logs[-_MOST_LOGS:]
        while sum(self._manifest.tables[log.table].rows for log in logs) > most_bytes:
            del logs[0]
        self._add_table(FILTER, FILTER, cuckoo.table)
        self._change_manifest(filter_version=self._target.number, logs=tuple(logs))
        self._change_members(filter_entries=entries)
        return outcome

    def _grown(self, rows: int) -> Container:
        secrets = self._database.secrets()
        items = self._database.private_table(self._members.roster, self._task)
        while self._assembly.setting(rows).room < len(items) + secrets.filler_users:
            rows *= 2
        seed, built_with = bytes.fromhex(secrets.filler_seed), secrets.roster.rows

        def fill(setting: Setting) -> Container:
            _admit(setting)
            cuckoo = setting.new_container(self._task.random_bytes)
            refill(cuckoo, items, built_with, secrets.filler_users, seed, self._task)
            return cuckoo

        return with_room(self._assembly.setting(rows), fill)[1]

    def _write(self, stem: str, table: Table, *, private: bool = False) -> TableEntry:
        return self._target.write(stem, table.shape, pieces_of(table), private=private)

    def _add_table(self, name: str, stem: str, table: Table) -> None:
        self._change_manifest(tables={**self._manifest.tables, name: self._write(stem, table)})

    def _change_manifest(self, **fields: object) -> None:
        self._manifest = self._manifest.model_copy(update=fields)

    def _change_members(self, **fields: object) -> None:
        self._members = self._members.model_copy(update=fields)


def _admit(setting: Setting) -> None:
    require_memory({"the filter": setting.table_bytes}, "use a larger machine")


def _changes(items: Items, *, joined: bool) -> Items:
    return np.hstack([items, np.tile(np.array([not joined, joined], np.uint64), (len(items), 1))])


def _net(days: Sequence[Items]) -> Items:
    """One row for each item: what it was before its first change, and is after its last.

    A join and a later departure do not cancel, since a client may have seen only the join.
    """
    changes = np.vstack(days)
    keys = roster.sort_keys(changes)
    _, first = np.unique(keys, return_index=True)
    _, from_the_end = np.unique(keys[::-1], return_index=True)
    net = changes[::-1][from_the_end]
    net[:, _WAS] = changes[first, _WAS]
    return net
