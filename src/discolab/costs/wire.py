"""DISCO in our own wire format: the sum of its parts' formulas, and the framing."""

from discolab.costs.account import Account, PirWork, Transfer, exchange
from discolab.costs.batching import batching_for
from discolab.costs.params import CostParams
from discolab.cuckoo.filter import FilterShape
from discolab.net.messages import framing_bytes
from discolab.pir.interface import PirShape
from discolab.registry import assemble
from discolab.scheduling import BUCKETS_PER_CONTACT
from discolab.updates.interface import ChangeSize


def account(params: CostParams) -> Account:
    parts = assemble(params)
    shape = FilterShape(params.buckets_for(params.users), params.bucket_size, params.tag_bits)
    row_bytes = shape.row_bytes + params.bucket_size * params.label_bytes
    lookups = BUCKETS_PER_CONTACT * params.batch
    batching = batching_for(params, shape.buckets, lookups).with_power_of_two_rows()
    pieces = batching.pieces
    scheme = parts.scheme(
        PirShape(rows=batching.rows, row_bytes=row_bytes, hint_factor=params.hint_factor)
    )
    pir, oprf = scheme.cost(batching.queries), parts.oprf.cost(params.batch)

    def framed(each: float, count: int = pieces) -> float:
        return framing_bytes(count) + count * each

    setup = exchange("client_setup", "hints", "offline", framing_bytes(0), framed(pir.hints))
    transfers = [*setup]
    if oprf.request:
        sizes = framed(oprf.request, 1), framed(oprf.answer, 1)
        transfers += exchange("online", "oprf", "offline", *sizes)
    transfers += exchange(
        "online", "pir", "offline", framed(pir.offline_request), framed(pir.offline_answer)
    )
    transfers += exchange(
        "online", "pir", "online", framed(pir.online_request), framed(pir.online_answer)
    )
    if params.changes:
        setup_bytes = sum(transfer.size for transfer in setup)
        change = ChangeSize(edits=params.changes, row_bytes=row_bytes, setup_bytes=setup_bytes)
        size = parts.updates.cost(change)
        transfers.append(Transfer("update", "hints", "offline", "client", size))

    return Account(
        transfers=tuple(transfers),
        round_trips={"client_setup": 1, "online": 2 if oprf.request else 1, "update": 1},
        client_bytes=pieces * (pir.hints + (pir.index if params.index else 0)),
        server_bytes=pieces * batching.rows * row_bytes,
        filter_buckets=shape.buckets,
        pir=PirWork(batching, row_bytes, lookups),
        notes=(parts.oprf.shortcut,) if parts.oprf.shortcut else (),
    )
