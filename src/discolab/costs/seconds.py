"""The computation of each step: counts of work, times a profile's rates."""

from collections.abc import Callable, Iterator

from discolab.costs.account import Account, PirWork, Work
from discolab.costs.calibration import ROW_BYTES
from discolab.costs.params import CostParams
from discolab.costs.profiles import Profile
from discolab.ledger import Party
from discolab.registry import UPDATES
from discolab.updates.interface import UpdateStrategy


def work_of(params: CostParams, account: Account, profile: Profile) -> Iterator[Work]:
    """For one batch. A step that runs on no kernel of ours is left out."""
    yield from account.own_work
    if account.filter_buckets is None and account.pir is None:
        return
    has_oprf = profile.has(f"{params.oprf} in the clear")
    if has_oprf:
        rate = profile.rate(f"{params.oprf} in the clear")
        yield Work("server_setup", "prf", "offline", params.users * rate)
    if buckets := account.filter_buckets:
        usual = (params.bucket_size, params.tag_bits) == (3, 32)
        load = max(1, params.users) / (buckets * params.bucket_size)
        rate = profile.rate("filter" if usual else "filter with other tags", buckets, load)
        yield Work("server_setup", "filter", "offline", params.users * rate, 1)
    if has_oprf:
        yield from _oprf(params, account, profile)
    if params.accounting == "wire" and profile.has("filter packing"):
        yield from _downloads(account, profile)
    if account.pir and params.pir in _PIR_WORK:
        yield from _PIR_WORK[params.pir](params, account.pir, profile)
        for transfer in account.transfers:
            if transfer.step in ("hints", "pir") and transfer.phase != "update":
                # The sender encodes, and the receiver decodes.
                half = transfer.size * profile.rate("message byte") / 2
                yield Work(transfer.phase, transfer.step, transfer.sender, half, 1)
                yield Work(transfer.phase, transfer.step, transfer.receiver, half, 1)


def _oprf(params: CostParams, account: Account, profile: Profile) -> Iterator[Work]:
    def seconds(*kernels: str) -> float:
        return params.batch * sum(profile.rate(f"{params.oprf} {k}", params.batch) for k in kernels)

    phases = {transfer.phase for transfer in account.transfers if transfer.step == "oprf"}
    yield Work("online", "oprf", "client", seconds("request", "finish"))
    if "online" in phases:
        yield Work("online", "oprf", "offline", seconds("answer"))
    if "base" in phases:
        yield Work("base", "oprf", "client", seconds("base at the client"), 1)
        yield Work("base", "oprf", "offline", seconds("base at the server"))


def _downloads(account: Account, profile: Profile) -> Iterator[Work]:
    """A filter is packed and unpacked for each client. A change is priced like a tag in it."""
    for each in account.transfers:
        if (each.step, each.sender) == ("filter", "offline"):
            for party, kernel in ((each.sender, "packing"), (each.receiver, "unpacking")):
                seconds = each.size * profile.rate(f"filter {kernel}")
                yield Work(each.phase, "filter", party, seconds, 1)


def _checklist(params: CostParams, pir: PirWork, profile: Profile) -> Iterator[Work]:
    pieces, rows, queries = pir.batching.pieces, pir.batching.rows, pir.batching.queries
    wider = profile.rate("checklist width", pir.row_bytes) / profile.rate(
        "checklist width", ROW_BYTES
    )
    elements = pieces * rows * params.hint_factor
    per_element = wider * profile.rate("checklist hints", rows)
    index = pieces * rows * profile.rate("checklist index", rows) if params.index else 0.0
    yield Work("client_setup", "hints", "offline", elements * per_element)
    yield Work("client_setup", "hints", "client", index)

    kernel = "checklist request" if params.index else "checklist request without index"
    each = max(1.0, pir.lookups / pieces)
    real = pir.lookups * profile.rate(kernel, rows, each)
    dummies = (pieces * queries - pir.lookups) * profile.rate("checklist dummy", rows)
    yield Work("online", "pir", "client", real + dummies, pieces)
    yield Work("online", "pir", "client", pieces * profile.rate("partition at the client"), 1)
    answers = pieces * queries * wider * profile.rate("checklist answer", rows, queries)
    servers: tuple[Party, ...] = ("offline", "online")
    for server in servers:
        yield Work("online", "pir", server, answers)
        yield Work("online", "pir", server, pieces * profile.rate("partition at a server"), 1)

    if params.changes:
        refetched = min(1.0, pir.sync_rows / elements)
        edits = UPDATES.built_in.get(params.updates, UpdateStrategy).sends_edits * (1 - refetched)
        scan = elements * profile.rate("checklist scan", rows)
        yield Work("update", "hints", "offline", pir.sync_rows * per_element)
        yield Work("update", "hints", "client", refetched * index + edits * scan)


_PIR_WORK: dict[str, Callable[[CostParams, PirWork, Profile], Iterator[Work]]] = {
    "checklist": _checklist
}
