"""The client: set-up, then any number of discoveries (Fig. 1 of the paper)."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from discolab.arrays import Edits, Flags, Items, PhoneNumbers, RowNumbers, Table
from discolab.errors import ProtocolError
from discolab.ledger import Ledger, Meter, Party, Phase
from discolab.net.channel import Channel
from discolab.net.messages import Kind, Message, Stamp
from discolab.oprf.inputs import items_of, padded_inputs
from discolab.pir.interface import DUMMY
from discolab.pir.partitioned import PartitionedClient
from discolab.protocols.disco.setting import Padding, Setting
from discolab.runner import Runner
from discolab.scheduling import BUCKETS_PER_CONTACT
from discolab.store.client_state import Snapshot
from discolab.updates.interface import Follower


@dataclass(frozen=True)
class Outcome:
    registered: Flags
    undetermined: Flags
    """Not found, but one of the two buckets could not be fetched."""
    shortcuts: tuple[str, ...]
    """What the servers learned beyond the capacity, if anything."""


class Client:
    def __init__(
        self,
        setting: Setting,
        stamp: Stamp,
        channel: Channel,
        runner: Runner,
        ledger: Ledger,
        keep: Callable[[Snapshot], None] | None = None,
    ) -> None:
        """`keep` must have stored its snapshot for good when it returns."""
        self.stamp = stamp
        self._setting = setting
        self._channel = channel
        self._runner = runner
        self._ledger = ledger
        self._keep = keep
        self._oprf = setting.oprf.client()
        self._hints: PartitionedClient | None = None
        self._unanswered: dict[Party, bytes] = {}
        self._round = 0

    def set_up(self) -> None:
        self._fetch_hints(self.stamp, "client_setup")
        self._save(self._meter_for_hints("client_setup"))

    def restore(self, snapshot: Snapshot) -> None:
        if snapshot.stamp != self.stamp or len(snapshot.partitions) != self._setting.partitions:
            raise ProtocolError(f"the saved hints are not for {self.stamp}")
        scheme = self._setting.pir
        with self._meter_for_hints("client_setup").timing("client"):
            clients = [scheme.restore(saved) for saved in snapshot.partitions]
        self._hints = PartitionedClient(scheme, clients, self._runner)
        self._unanswered = snapshot.unanswered

    def index_hints(self) -> None:
        with self._meter_for_hints("client_setup").timing("client"):
            self._pir.prepare()

    def discover(self, numbers: PhoneNumbers, padding: Padding) -> Outcome:
        self.finish_unanswered()
        # A repeated number would crowd its two partitions.
        distinct, place = np.unique(numbers, return_inverse=True)
        batches = np.array_split(distinct, padding.batches_for(len(distinct)))
        with self._runner.repeating("Looking up contacts", len(batches)) as turns:
            results = [self._look_up(batches[turn], padding) for turn in turns]
        hits, known, rounds = zip(*results, strict=True)
        registered = np.logical_or(*np.concatenate(hits)[place].T)
        undetermined = ~registered & ~np.logical_and(*np.concatenate(known)[place].T)
        self._round += 1
        return Outcome(registered, undetermined, _what_showed(len(batches), sum(rounds), padding))

    def finish_unanswered(self) -> None:
        """Sends an interrupted round again, byte for byte.

        A second, different request from one hint would give the rows away.
        """
        if self._unanswered:
            self._exchange_unanswered(self._ledger.meter("online", "pir", self._round))

    def follow(self, update: bytes) -> None:
        """Moves on to the next version of the database."""
        if self._unanswered:
            raise ProtocolError("a batch is unanswered; finish it before following an update")
        stamp = Stamp(self.stamp.database, self.stamp.version + 1)
        meter = self._meter_for_hints("update")
        meter.count("offline", "client", update)
        follower = Follower(
            apply_edits=lambda edits: self._apply_edits(edits, meter),
            fetch_hints=lambda: self._fetch_hints(stamp, "update"),
        )
        self._setting.updates.follow(Message.decode(update).expect(Kind.UPDATE, stamp), follower)
        self.stamp = stamp
        self._save(meter)

    def memory_bytes(self) -> int:
        return self._pir.memory_bytes()

    @property
    def _pir(self) -> PartitionedClient:
        if self._hints is None:
            raise ProtocolError("the client has no usable hints; restore it, or set it up")
        return self._hints

    def _meter_for_hints(self, phase: Phase) -> Meter:
        return self._ledger.meter(phase, "hints", self._round)

    def _fetch_hints(self, stamp: Stamp, phase: Phase) -> None:
        meter = self._meter_for_hints(phase)
        request = Message(Kind.HINT_REQUEST, stamp).encode()
        answer = self._channel.exchange({"offline": request}, meter)["offline"]
        with meter.timing("client"):
            scheme = self._setting.pir
            parts = Message.decode(answer).expect(Kind.HINTS, stamp, self._setting.partitions)
            clients = [scheme.client(hints) for hints in parts]
        self._hints = PartitionedClient(scheme, clients, self._runner)
        self._unanswered = {}

    @contextmanager
    def _changing_hints(self, meter: Meter) -> Iterator[PartitionedClient]:
        """Gives the hints up if the change fails, since some partitions will have made it."""
        pir, self._hints = self._pir, None
        with meter.timing("client"):
            yield pir
        self._hints = pir

    def _apply_edits(self, edits: Edits, meter: Meter) -> None:
        self._pir.check_edits(edits)
        with self._changing_hints(meter) as pir:
            pir.apply_edits(edits)

    def _look_up(self, numbers: PhoneNumbers, padding: Padding) -> tuple[Flags, Flags, int]:
        """For each number's two buckets, whether they hold it and whether they are known; and
        the rounds that this took."""
        # The padding is looked up too, or the client's speed would show how much of it there is.
        items = self._evaluate_oprf(numbers, padding.capacity)
        # Always both buckets: stopping at a hit would show which contacts are registered.
        rows = self._setting.filter.buckets_of(items).ravel()
        plan = self._pir.plan(rows, padding.queries_per_partition)
        buckets, known = self._fetch_rows(rows, plan)
        wanted = items.repeat(BUCKETS_PER_CONTACT, axis=0)
        hits = known & self._setting.filter.buckets_hold(buckets, wanted)
        shape, real = (len(items), BUCKETS_PER_CONTACT), slice(len(numbers))
        return hits.reshape(shape)[real], known.reshape(shape)[real], len(plan)

    def _evaluate_oprf(self, numbers: PhoneNumbers, capacity: int) -> Items:
        meter = self._ledger.meter("online", "oprf", self._round)
        with meter.timing("client"), self._runner.stage("Blinding contacts") as task:
            blinded = self._oprf.request(padded_inputs(numbers, capacity, task), task)
        evaluated = b""
        if blinded:
            request = Message(Kind.OPRF_REQUEST, self.stamp, [blinded]).encode()
            answer = self._channel.exchange({"offline": request}, meter)["offline"]
            (evaluated,) = Message.decode(answer).expect(Kind.OPRF_ANSWER, self.stamp, 1)
        with meter.timing("client"), self._runner.stage("Unblinding contacts") as task:
            return items_of(self._oprf.finish(evaluated, task), capacity, task)

    def _fetch_rows(self, rows: RowNumbers, plan: RowNumbers) -> tuple[Table, Flags]:
        meter = self._ledger.meter("online", "pir", self._round)
        buckets = np.zeros((len(rows), self._setting.filter.row_bytes), np.uint8)
        known = np.zeros(len(rows), dtype=bool)
        for slots in plan:
            with self._changing_hints(meter) as pir:
                offline, online = pir.request(rows, slots)
                self._unanswered = {
                    "offline": Message(Kind.PIR_REQUEST, self.stamp, offline).encode(),
                    "online": Message(Kind.PIR_REQUEST, self.stamp, online).encode(),
                }
            records, found = self._exchange_unanswered(meter)
            if len(found) != slots.size:
                raise ProtocolError(f"the PIR scheme gave {len(found)} rows for {slots.size}")
            lookups = slots.ravel()
            real = lookups != DUMMY
            buckets[lookups[real]], known[lookups[real]] = records[real], found[real]
        return buckets, known

    def _exchange_unanswered(self, meter: Meter) -> tuple[Table, Flags]:
        self._save(meter)
        answers = self._channel.exchange(self._unanswered, meter)
        with meter.timing("client"):
            offline, online = (
                Message.decode(answer).expect(Kind.PIR_ANSWER, self.stamp, self._setting.partitions)
                for answer in (answers["offline"], answers["online"])
            )
        with self._changing_hints(meter) as pir:
            records = pir.reconstruct(offline, online)
            self._unanswered = {}
        self._save(meter)
        return records

    def _save(self, meter: Meter) -> None:
        if self._keep is not None:
            with meter.timing("client"):
                self._keep(Snapshot(self.stamp, self._pir.save(), self._unanswered))


def _what_showed(batches: int, rounds: int, padding: Padding) -> tuple[str, ...]:
    notes = []
    if batches > 1:
        notes.append(
            f"Over capacity: the servers saw {batches:,} batches of {padding.capacity:,}, and so "
            "the rough size of the address book. A higher capacity hides it."
        )
    if rounds > batches:
        notes.append(
            "Overflow: the servers saw an extra round, and so that a partition was crowded."
        )
    return tuple(notes)
