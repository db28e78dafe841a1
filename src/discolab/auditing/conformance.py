"""Whether a PIR scheme keeps the promises of its interface: the right rows, and its own bytes."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from discolab.arrays import Edits, RowNumbers, Table
from discolab.auditing.checks import Check, exact_check, misdeclared
from discolab.auditing.stage import Stage
from discolab.errors import InputError, ProtocolError
from discolab.pir.interface import DUMMY, PirClient, PirScheme
from discolab.units import counted

CLIENTS = 16

_BATCHES = (1, 7)
_MESSAGES = ("offline_request", "online_request", "offline_answer", "online_answer")


def check_conformance(scheme: PirScheme, stage: Stage) -> Iterator[Check]:
    trial, fault = _Trial(scheme, stage), None
    try:
        for _ in stage.steps(range(CLIENTS), "correctness"):
            trial.follow_a_client()
    except ProtocolError as error:
        fault = f"{trial.moment}, {error}."
    yield exact_check("correctness", stage.name, "returns the right rows", CLIENTS, fault)
    if fault is None:
        fault = misdeclared(trial.declared, trial.sent)
        yield exact_check("bytes", stage.name, "sends the declared bytes", CLIENTS, fault)


class _Trial:
    def __init__(self, scheme: PirScheme, stage: Stage) -> None:
        self.declared: dict[str, float] = {}
        self.sent: dict[str, list[int]] = defaultdict(list)
        self.moment = ""
        self._scheme = scheme
        self._stage = stage
        self._table = stage.random_table(scheme.shape.rows, scheme.shape.row_bytes)

    def follow_a_client(self) -> None:
        scheme, task, table = self._scheme, self._stage.task, self._table
        self.moment = "With a new client"
        hints = scheme.make_hints(table, task)
        self._count("cost(0).hints", scheme.cost(0).hints, hints)
        client = scheme.client(hints)
        self._look_up(client, table, self._rows(_BATCHES[0]))

        self.moment = "In a second batch, after prepare"
        client.prepare(task)
        self._look_up(client, table, rows := self._rows(_BATCHES[1]))

        self.moment = "After save and restore between request and reconstruct"
        requests = client.request(rows.copy(), task)
        client = scheme.restore(client.save())
        self._finish(client, table, rows, self._answers(table, requests))

        self.moment = "After save and restore between two batches"
        client = scheme.restore(client.save())
        self._look_up(client, table, rows)
        self._follow_edits(client, rows)

    def _follow_edits(self, client: PirClient, rows: RowNumbers) -> None:
        scheme, task = self._scheme, self._stage.task
        changed = np.unique(np.hstack([rows, self._rows(len(rows))]).clip(0))
        edits = Edits(changed, self._stage.random_table(len(changed), scheme.shape.row_bytes))
        edited = self._table.copy()
        edited[edits.rows] ^= edits.deltas
        edited.flags.writeable = False

        self.moment = "With answers from an edited table, XORed with answer_change"
        requests = client.request(rows.copy(), task)
        answers = self._answers(self._table, requests)
        for side, answer in enumerate(self._answers(edited, requests)):
            if (change := scheme.answer_change(*edits, requests[side], task)) is not None:
                if len(change) != len(answer):
                    raise ProtocolError(f"a change has {len(change)} bytes, not {len(answer)}")
                answers[side] = bytes(a ^ b for a, b in zip(answer, change, strict=True))
        self._finish(client, self._table, rows, answers)

        self.moment = "After apply_edits"
        try:
            client.apply_edits(*edits, task)
        except InputError as refusal:
            if refusal.__cause__:  # A plug-in's crash, and not its right to refuse.
                raise
            return
        self._look_up(client, edited, rows)

    def _rows(self, count: int) -> RowNumbers:
        rows = self._stage.random.integers(len(self._table), size=count)
        if count > 1:
            rows[:4] = rows[-1], DUMMY, 0, len(self._table) - 1
        return self._stage.random.permutation(rows)

    def _answers(self, table: Table, requests: tuple[bytes, bytes]) -> list[bytes]:
        return [self._scheme.answer(table, request, self._stage.task) for request in requests]

    def _look_up(self, client: PirClient, table: Table, rows: RowNumbers) -> None:
        requests = client.request(rows.copy(), self._stage.task)
        answers, cost = self._answers(table, requests), self._scheme.cost(len(rows))
        for field, message in zip(_MESSAGES, (*requests, *answers), strict=True):
            self._count(f"cost({len(rows)}).{field}", getattr(cost, field), message)
        self._finish(client, table, rows, answers)

    def _finish(
        self, client: PirClient, table: Table, rows: RowNumbers, answers: list[bytes]
    ) -> None:
        records, known = client.reconstruct(answers[0], answers[1], self._stage.task)
        if (records.shape, known.shape) != ((len(rows), table.shape[1]), rows.shape):
            raise ProtocolError(
                f"reconstruct gave arrays of shapes {records.shape} and {known.shape} for "
                f"{counted(len(rows), 'row')} of {table.shape[1]} bytes"
            )
        batch = ", ".join("dummy" if row == DUMMY else str(row) for row in rows)
        for place in np.flatnonzero(rows != DUMMY):
            where = f"row {rows[place]}, at index {place} of the batch [{batch}],"
            if not known[place]:
                raise ProtocolError(f"{where} was reported as not known")
            if not np.array_equal(records[place], table[rows[place]]):
                raise ProtocolError(f"{where} came back wrong")

    def _count(self, name: str, declared: float, message: bytes) -> None:
        self.declared[name] = declared
        self.sent[name].append(len(message))
