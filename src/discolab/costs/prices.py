"""What each step of a sync costs in our wire format."""

import math
from collections.abc import Iterable

from discolab.costs.account import Transfer
from discolab.costs.batching import balls_into_bins
from discolab.costs.messages import PirTable, oprf_transfers
from discolab.net.messages import framing_bytes
from discolab.protocols.catalogue import catalogue_bytes
from discolab.protocols.interface import Assembly
from discolab.scheduling import BUCKETS_PER_CONTACT, usual_new_contacts
from discolab.updates.entries import LIST_ENTRY
from discolab.updates.interface import Layer, Spending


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
            assembly = self._assembly.for_layers() if layer.days else self._assembly
            design = assembly.design
            buckets = design.buckets_for(layer.entries) if layer.days else self._buckets
            batching = balls_into_bins(
                buckets, BUCKETS_PER_CONTACT * contacts, design.partitions_for(buckets)
            )
            table = PirTable(assembly, batching, self._label_bytes)
            # As Checklist reads them: a set for each hint, and for each request.
            answered = 2 * batching.pieces * batching.queries * math.sqrt(batching.rows)
            hinted = design.hint_factor * buckets
            if not table.each.hints:  # Then each server reads the whole table.
                hinted, answered = 0, 2 * buckets
            self._known[key] = (_spent(table.setup(), hinted), _spent(table.lookups(), answered))
        return self._known[key]


def _spent(transfers: Iterable[Transfer], server_rows: float) -> Spending:
    total = Spending(server_rows=server_rows)
    for each in transfers:
        total += Spending(up=each.size) if each.sender == "client" else Spending(down=each.size)
    return total
