"""The strategies of DISCO's Sect. 4.3."""

import math
from collections.abc import Sequence

from discolab.updates.interface import Layer, Spending, Sync, SyncCost, UpdateStrategy


class Rebuild(UpdateStrategy):
    """Each change goes into the main filter, and clients fetch new hints."""

    keeps_layers = False

    def fold(self, layers: Sequence[Layer]) -> int:
        return len(layers)


class InPlace(Rebuild):
    """Clients XOR each changed slot into their hints (Ma, Zhong, Rabin and Angel, 2022)."""

    sends_edits = True


class ExtraDatabase(UpdateStrategy):
    """A small database for each day, until `merge_every` of them go into the main filter."""

    def fold(self, layers: Sequence[Layer]) -> int:
        return len(layers) if sum(layer.days for layer in layers) >= self.merge_every else 1


class ExtraDatabaseByPublicKey(ExtraDatabase):
    """With the OPRF `dh`, a downloaded list of its outputs makes Diffie-Hellman PSI."""

    downloads_layers = True


class Waterfall(UpdateStrategy):
    """Each layer is at least twice the next, so there are few (Kogan and Corrigan-Gibbs, 2021)."""

    def fold(self, layers: Sequence[Layer]) -> int:
        count, entries = 1, layers[-1].entries
        while count < len(layers) and layers[-1 - count].entries < 2 * entries:
            entries += layers[-1 - count].entries
            count += 1
        return count


class FilterDelta(Rebuild):
    """KRS+19, for comparison only: its client holds the filter, and gets a tag and a bucket for
    each change."""

    def cost(self, sync: Sync) -> SyncCost:
        tags = sync.layers[0].entries * sync.tag_bits
        whole = (tags + sync.buckets * sync.bucket_size) / 8  # And a presence bit for each slot.
        deltas = sync.changes * (sync.tag_bits + math.log2(sync.buckets)) / 8
        return SyncCost(
            update=Spending(down=whole if math.isinf(sync.edit_bytes) else min(deltas, whole)),
            online=sync.prices.oprf(sync.prices.contacts),
            client_storage=whole,
        )
