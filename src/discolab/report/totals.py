"""Cost rows as tables and plots show them."""

import dataclasses
from collections.abc import Iterable

from discolab.ledger import Cost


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


def step_title(cost: Cost) -> str:
    return f"{cost.phase.replace('_setup', ' set-up')}: {cost.step}"
