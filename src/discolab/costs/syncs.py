"""Prices a filter's days under an update strategy."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from discolab.costs.account import Transfer
from discolab.costs.batching import balls_into_bins
from discolab.costs.messages import PirTable, oprf_transfers
from discolab.cuckoo.edit_log import edit_log_bytes
from discolab.net.messages import framing_bytes
from discolab.protocols.disco.catalogue import catalogue_bytes
from discolab.registry import Assembly
from discolab.scheduling import BUCKETS_PER_CONTACT, usual_new_contacts
from discolab.updates.entries import LIST_ENTRY
from discolab.updates.interface import Layer, Spending, Sync, SyncCost, UpdateStrategy, folded_count


@dataclass(frozen=True)
class Day:
    """What the main filter would go through if it took each day's changes at once."""

    changes: int
    edits: float
    users: int
    buckets: int


class WirePrices:
    """For one size of the main filter."""

    def __init__(
        self,
        assembly: Assembly,
        buckets: int,
        contacts: int,
        new_contacts: int | None,
        label_bytes: int = 0,
    ) -> None:
        self._assembly = assembly
        self._buckets = buckets
        self._label_bytes = label_bytes
        self._known: dict[tuple[int, int], tuple[Spending, Spending]] = {}
        self.contacts = contacts
        partitions = assembly.design.partitions_for(buckets)
        self.new_contacts = new_contacts or usual_new_contacts(contacts, partitions)

    def catalogue(self, layers: int) -> Spending:
        return Spending(*catalogue_bytes(layers))

    def hints(self, layer: Layer) -> Spending:
        return self._table(layer, self.contacts)[0]

    def lookups(self, layer: Layer, contacts: int) -> Spending:
        return self._table(layer, contacts)[1]

    def download(self, layer: Layer) -> Spending:
        size = layer.entries * (LIST_ENTRY.itemsize + self._label_bytes)
        return Spending(framing_bytes(0), framing_bytes(1) + size)

    def oprf(self, contacts: int) -> Spending:
        return _spent(oprf_transfers(self._assembly.oprf, contacts), 0)

    def _table(self, layer: Layer, contacts: int) -> tuple[Spending, Spending]:
        key = (layer.entries if layer.days else -1, contacts)
        if key not in self._known:
            design = self._assembly.design.for_layers() if layer.days else self._assembly.design
            buckets = design.buckets_for(layer.entries) if layer.days else self._buckets
            batching = balls_into_bins(
                buckets, BUCKETS_PER_CONTACT * contacts, design.partitions_for(buckets)
            )
            table = PirTable(self._assembly, batching, self._label_bytes)
            # As Checklist reads them: a set for each hint, and for each request.
            answered = 2 * batching.pieces * batching.queries * math.sqrt(batching.rows)
            self._known[key] = (
                _spent(table.setup(), design.hint_factor * buckets),
                _spent(table.lookups(), answered),
            )
        return self._known[key]


def _spent(transfers: Iterable[Transfer], server_rows: float) -> Spending:
    total = Spending(server_rows=server_rows)
    for each in transfers:
        total += Spending(up=each.size) if each.sender == "client" else Spending(down=each.size)
    return total


@dataclass(frozen=True)
class Pricing:
    assembly: Assembly
    contacts: int
    new_contacts: int | None = None
    sync_every: int = 1
    label_bytes: int = 0
    edit_bytes: float | None = None
    """Of each edit, in place of the compact log."""

    def syncs(
        self, strategy: UpdateStrategy, start: Day, days: Iterable[Day]
    ) -> Iterator[SyncCost | None]:
        """For each day, or None where the client stays away or finds nothing new."""
        design = self.assembly.design
        layers, buckets = [Layer(entries=start.users, days=0, is_new=False)], start.buckets
        prices: dict[int, WirePrices] = {}
        changes, unfolded_edits, log_bytes = 0, 0.0, 0.0
        for number, day in enumerate(days, 1):
            changes, unfolded_edits = changes + day.changes, unfolded_edits + day.edits
            if day.changes:
                layers.append(Layer(entries=day.changes, days=1))
                folded = layers[-folded_count(strategy, layers) :]
                if len(folded) == len(layers):
                    log_bytes += (
                        self._log_bytes(buckets, unfolded_edits)
                        if day.buckets == buckets
                        else math.inf
                    )
                    layers, buckets, unfolded_edits = (
                        [Layer(entries=day.users, days=0)],
                        day.buckets,
                        0,
                    )
                else:
                    entries, covered = sum(f.entries for f in folded), sum(f.days for f in folded)
                    layers[-len(folded) :] = [Layer(entries=entries, days=covered)]
            if number % self.sync_every or not changes:
                yield None
                continue
            if buckets not in prices:
                sizes = (buckets, self.contacts, self.new_contacts, self.label_bytes)
                prices[buckets] = WirePrices(self.assembly, *sizes)
            yield strategy.cost(
                Sync(
                    layers=tuple(layers),
                    changes=changes,
                    edit_bytes=log_bytes,
                    buckets=buckets,
                    bucket_size=design.bucket_size,
                    tag_bits=design.tag_bits,
                    prices=prices[buckets],
                )
            )
            layers = [replace(layer, is_new=False) if layer.is_new else layer for layer in layers]
            changes, log_bytes = 0, 0.0

    def _log_bytes(self, buckets: int, edits: float) -> float:
        design = self.assembly.design
        framing = framing_bytes(1) - framing_bytes(0)
        if self.edit_bytes is not None:
            return framing + edits * self.edit_bytes
        size = edit_log_bytes(buckets * design.bucket_size, edits, design.tag_bits)
        return framing + size + edits * self.label_bytes
