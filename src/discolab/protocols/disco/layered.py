"""A discovery in a database with layers, by a client that remembers its last one."""

import numpy as np

from discolab.arrays import PhoneNumbers
from discolab.errors import ProtocolError
from discolab.ledger import Phase
from discolab.net.messages import Kind, Message
from discolab.protocols.disco.catching_up import DownloadedLayer, catch_up
from discolab.protocols.disco.client import Client
from discolab.protocols.disco.setting import TableSetting
from discolab.protocols.evaluation import Evaluator
from discolab.protocols.interface import Assembly, Connection, Habits, Outcome
from discolab.scheduling import usual_new_contacts
from discolab.store.client_state import State
from discolab.updates.entries import entries_for

_CONTACTS = "contacts"
_CONTACT = np.dtype([("number", "<u8"), ("item", "<u8", 2), ("registered", "?"), ("unsure", "?")])


def discover(
    assembly: Assembly,
    setting: TableSetting,
    link: Connection,
    state: State,
    numbers: PhoneNumbers,
    habits: Habits,
) -> Outcome:
    memory = state.read(_CONTACTS, Kind.CONTACT_STATE) if habits.remembers else None
    tables = catch_up(
        assembly, setting, link, state, memory.stamp if memory else None, lazy=habits.lazy
    )
    main, *layers = tables.catalogue.tables
    most_new = habits.new_contacts or usual_new_contacts(habits.capacity, setting.partitions)
    distinct, place = np.unique(numbers, return_inverse=True)
    book = np.zeros(len(distinct), _CONTACT)
    book["number"] = distinct

    # Without layers, or after a change of the main filter, everyone is looked up everywhere.
    seen, is_new, notes = 0, np.ones(len(book), dtype=bool), []
    if (
        memory
        and layers
        and tables.catalogue.knows_contacts
        and memory.stamp.version >= main.stamp.version
    ):
        with state.blaming(_CONTACTS):
            if len(memory.parts[0]) % _CONTACT.itemsize:
                raise ProtocolError("it is no list of contacts")
        known = np.frombuffer(memory.parts[0], _CONTACT)
        _, now, then = np.intersect1d(distinct, known["number"], return_indices=True)
        if len(book) - len(now) <= most_new:
            seen, book[now], is_new[now] = memory.stamp.version, known[then], False
        else:
            notes.append(
                f"Many new contacts: the servers saw that there were over {most_new:,}. "
                "A higher new_contacts hides it."
            )

    few = most_new if seen else habits.capacity
    evaluator = Evaluator(assembly.oprf, link, habits.prepare, state)
    book["item"][is_new] = evaluator.evaluate(distinct[is_new], few)
    notes += evaluator.shortcuts
    steps = zip([tables.main, *tables.layers], tables.catalogue.tables, strict=True)
    for table, listed in steps:
        if seen and listed.stamp.version > seen:
            notes += _consult(link, table, book, habits.capacity, "update")
        else:
            part = book[is_new]
            notes += _consult(link, table, part, few, "online")
            book[is_new] = part
    if habits.remembers:
        # One that is undetermined counts as new next time, and gets another chance.
        state.write(
            _CONTACTS, Message(Kind.CONTACT_STATE, link.stamp, [book[~book["unsure"]].tobytes()])
        )
    return Outcome(book["registered"][place], book["unsure"][place], tuple(dict.fromkeys(notes)))


def _consult(
    link: Connection, table: Client | DownloadedLayer, book: np.ndarray, capacity: int, phase: Phase
) -> tuple[str, ...]:
    """Asks for the entry that would change each contact's standing, so the newest entry wins."""
    with link.runner.stage("Deriving tombstones") as task:
        wanted = entries_for(book["item"], book["registered"], task)
    if isinstance(table, DownloadedLayer):
        found = table.holds(wanted)
        outcome = Outcome(found, np.zeros_like(found), ())
    else:
        outcome = table.look_up(wanted, table.padding_for(capacity), phase)
    book["registered"] ^= outcome.registered
    book["unsure"] = (book["unsure"] | outcome.undetermined) & ~outcome.registered
    book["registered"] &= ~book["unsure"]
    return outcome.shortcuts
