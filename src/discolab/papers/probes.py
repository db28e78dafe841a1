"""Which run stands for a published cell, and how the cell is read off its costs."""

import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from discolab.costs.links import link_presets
from discolab.costs.waits import wait_for
from discolab.ledger import Cost, Origin
from discolab.machine import usable_cores
from discolab.papers.cells import Place

ROUNDS = 5


@dataclass(frozen=True)
class Trial:
    """The `run` that stands for a row."""

    preset: str
    users: int
    contacts: int
    partitions: int
    threads: int


@dataclass(frozen=True)
class Probe:
    """How a cell is read off a run's costs."""

    trial: Trial
    read: Callable[[Sequence[Cost]], float]
    origin: Origin = "measured"
    note: str = ""


def probe_for(place: Place, max_users: int) -> Probe | None:
    """A paper's smallest size is scaled down to `max_users`, and a larger one left out."""
    keys = place.keys
    if (place.paper, keys.get("psi")) == ("hsw23", "ours") and place.table in ("3", "4"):
        smallest, make = 2**28, _hsw23
    elif (place.paper, place.table, keys.get("method")) == ("ss23", "2", "psi"):
        smallest, make = 2**27, _ss23
    else:
        return None
    if place.count("db") > max(smallest, max_users):
        return None
    threaded = "4/8" in (keys.get("threads", "") + place.column)
    trial = Trial(
        place.paper,
        min(place.count("db"), max_users),
        place.count("contacts"),
        place.count("parts"),
        usable_cores() if threaded else 1,
    )
    return make(place, trial)


def _hsw23(place: Place, trial: Trial) -> Probe | None:
    # Table 4 leaves the OPRF out, and is over WiFi.
    steps = ("oprf", "pir") if place.table == "3" else ("pir",)
    oprf = "With the OPRF dh in place of the paper's." if place.table == "3" else ""
    link = link_presets()["hsw23-lte" if place.column.endswith("lte") else "hsw23-wifi"]
    added = "The link's time is modelled."

    def setup_wait(costs: Sequence[Cost], *, with_server: bool) -> float:
        rows = _rows(costs, "client_setup")
        return wait_for(rows, 1, link).seconds - (0 if with_server else _seconds(rows, "offline"))

    def online_wait(costs: Sequence[Cost]) -> float:
        return statistics.median(
            wait_for(rows, len(steps), link).seconds for rows in _rounds(costs, steps)
        )

    match place.column.split("_")[:3]:
        case ["setup", "server", "time"]:
            scaled = f"{oprf} The PRF's time is scaled up from a sample."
            return Probe(
                trial, lambda costs: _seconds(_rows(costs, "server_setup")) / 60, "modelled", scaled
            )
        case ["setup", "server", "per"]:
            return Probe(trial, _hint_seconds)
        case ["setup", "client", "time"]:
            return Probe(
                trial, lambda costs: setup_wait(costs, with_server=False), "modelled", added
            )
        case ["offline", "time", _]:
            return Probe(
                trial, lambda costs: setup_wait(costs, with_server=True), "modelled", added
            )
        case ["setup" | "offline", "comm"]:
            return Probe(trial, lambda costs: _traffic(place, _rows(costs, "client_setup")))
        case ["online", "time", _]:
            return Probe(trial, online_wait, "modelled", f"{oprf} {added}".strip())
        case ["online", "comm"]:
            return Probe(
                trial, lambda costs: _traffic(place, next(_rounds(costs, steps))), note=oprf
            )
    return None


def _ss23(place: Place, trial: Trial) -> Probe:
    def online(costs: Sequence[Cost], **wanted: str) -> float:
        rows = next(_rounds(costs, ("pir",)))
        return _traffic(place, [row for row in rows if wanted.items() <= vars(row).items()])

    readers: Mapping[str, Callable[[Sequence[Cost]], float]] = {
        "offline_time": _hint_seconds,
        "offline_comm": lambda costs: _traffic(place, _rows(costs, "client_setup")),
        # The prototype times the client and both servers in one loop.
        "online_time": lambda costs: statistics.median(map(_seconds, _rounds(costs, ("pir",)))),
        "online_in": lambda costs: online(costs, party="client"),
        "online_out": lambda costs: online(costs, to="client"),
    }
    return Probe(trial, readers[place.column])


def _rows(costs: Sequence[Cost], phase: str) -> list[Cost]:
    return [cost for cost in costs if cost.phase == phase and cost.round == 0]


def _rounds(costs: Sequence[Cost], steps: Sequence[str]) -> Iterator[list[Cost]]:
    for number in range(ROUNDS):
        yield [c for c in costs if (c.phase, c.round) == ("online", number) and c.step in steps]


def _seconds(costs: Sequence[Cost], party: str | None = None) -> float:
    return sum(cost.seconds for cost in costs if party in (None, cost.party))


def _hint_seconds(costs: Sequence[Cost]) -> float:
    return _seconds(_rows(costs, "client_setup"), "offline")


def _traffic(place: Place, costs: Sequence[Cost]) -> float:
    return place.from_bytes(sum(cost.bytes_sent for cost in costs))
