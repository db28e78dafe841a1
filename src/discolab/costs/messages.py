"""The sizes of DISCO's messages in our wire format: the parts' formulas, and the framing."""

from discolab.costs.account import Transfer, exchange
from discolab.costs.batching import Batching
from discolab.cuckoo.filter import FilterShape
from discolab.net.messages import framing_bytes
from discolab.oprf.interface import Oprf
from discolab.pir.interface import PirShape
from discolab.registry import Assembly


class PirTable:
    def __init__(self, assembly: Assembly, batching: Batching, label_bytes: int) -> None:
        design = assembly.design
        tags = FilterShape(1, design.bucket_size, design.tag_bits).row_bytes
        self.row_bytes = tags + design.bucket_size * label_bytes
        shape = PirShape(
            rows=batching.rows, row_bytes=self.row_bytes, hint_factor=design.hint_factor
        )
        self.each = assembly.scheme(shape).cost(batching.queries)
        self._pieces = batching.pieces

    def setup(self) -> tuple[Transfer, ...]:
        hints = self._framed(self.each.hints)
        return exchange("client_setup", "hints", "offline", framing_bytes(0), hints)

    def lookups(self) -> tuple[Transfer, ...]:
        each, framed = self.each, self._framed
        return (
            *exchange(
                "online",
                "pir",
                "offline",
                framed(each.offline_request),
                framed(each.offline_answer),
            ),
            *exchange(
                "online", "pir", "online", framed(each.online_request), framed(each.online_answer)
            ),
        )

    def _framed(self, each: float) -> float:
        return framing_bytes(self._pieces) + self._pieces * each


def oprf_transfers(oprf: Oprf, contacts: int) -> tuple[Transfer, ...]:
    cost, framing = oprf.cost(contacts), framing_bytes(1)
    if not cost.request:
        return ()
    return exchange("online", "oprf", "offline", framing + cost.request, framing + cost.answer)
