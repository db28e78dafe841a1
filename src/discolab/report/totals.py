"""Cost rows as tables and plots show them."""

import dataclasses
from collections.abc import Iterable, Sequence

from discolab.ledger import Cost
from discolab.report.blocks import Grid
from discolab.units import format_bytes, format_seconds


def totals(costs: Iterable[Cost]) -> list[Cost]:
    """The rows, summed over the rounds."""
    summed: dict[tuple[object, ...], Cost] = {}
    for cost in costs:
        key = (cost.phase, cost.step, cost.party, cost.origin)
        # A party's first row holds its time, so a row that sent nothing joins that one.
        link = next((k for k in summed if k[:-1] == key), None) if cost.to is None else None
        earlier = summed.get(link := link or (*key, cost.to))
        if earlier is None:
            summed[link] = cost
        else:
            summed[link] = dataclasses.replace(
                earlier,
                seconds=earlier.seconds + cost.seconds,
                cpu_seconds=earlier.cpu_seconds + cost.cpu_seconds,
                bytes_sent=earlier.bytes_sent + cost.bytes_sent,
            )
    return list(summed.values())


def phase_title(phase: str) -> str:
    return phase.replace("_setup", " set-up")


def step_title(cost: Cost) -> str:
    return f"{phase_title(cost.phase)}: {cost.step}"


def cost_table(costs: Sequence[Cost]) -> Grid:
    rows = []
    for cost in totals(costs):
        time = format_seconds(cost.seconds) if cost.seconds else ""
        sent = format_bytes(cost.bytes_sent) if cost.to else ""
        rows.append([step_title(cost), cost.party, time, sent, cost.to or "", cost.origin])
    rounds = len({cost.round for cost in costs})
    title = "Costs" if rounds <= 1 else f"Costs, summed over {rounds:,} rounds"
    return Grid(title, ["step", "party", "time", "sent", "to", "origin"], rows, ["time", "sent"])
