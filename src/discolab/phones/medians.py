"""Many runs' cost rows, as one row for each stage that the phone waits through."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median, median_low
from typing import Literal, get_args

from discolab.costs.waits import wait_for
from discolab.ledger import Cost, Origin
from discolab.phones.series import Run

Stage = Literal["client_setup", "reload", "hello", "base", "online"]


@dataclass(frozen=True)
class Median:
    threads: int
    stage: Stage
    runs: int
    seconds: float
    """The client's own work, and its wait for the servers and the link."""
    least_seconds: float
    most_seconds: float
    client_seconds: float
    client_cpu_seconds: float
    bytes_up: int
    bytes_down: int
    origin: Origin


def medians_of(runs: Sequence[Run]) -> Iterator[Median]:
    samples: dict[tuple[int, Stage], list[list[Cost]]] = defaultdict(list)
    for run in runs:
        for stage, rows in _stages_of(run).items():
            samples[run.threads, stage].append(rows)
    for threads in dict.fromkeys(run.threads for run in runs):
        for stage in get_args(Stage):
            if own := samples.get((threads, stage)):
                yield _median(threads, stage, own)


def _stages_of(run: Run) -> dict[Stage, list[Cost]]:
    """Those that count: a set-up's hints or filter, and all of a repeat."""
    stages: dict[Stage, list[Cost]] = defaultdict(list)
    for cost in run.costs:
        if run.kind == "setup" and cost.phase == "client_setup":
            stages["client_setup"].append(cost)
        elif run.kind != "repeat":
            continue
        elif (cost.phase, cost.step) == ("online", "filter"):
            # The hello shares this step with KRS+19's lookups, which are the client's time alone.
            if cost.party == "client":
                stages["online"].append(replace(cost, bytes_sent=0))
                cost = replace(cost, seconds=0.0, cpu_seconds=0.0)
            stages["hello"].append(cost)
        else:
            stages[cost.phase if cost.phase in ("base", "online") else "reload"].append(cost)
    return stages


def _median(threads: int, stage: Stage, samples: Sequence[Sequence[Cost]]) -> Median:
    waits = [wait_for(rows, 0, None) for rows in samples]
    seconds = [wait.seconds for wait in waits]
    own = [[cost for cost in rows if cost.party == "client"] for rows in samples]
    return Median(
        threads=threads,
        stage=stage,
        runs=len(samples),
        seconds=median(seconds),
        least_seconds=min(seconds),
        most_seconds=max(seconds),
        client_seconds=median(sum(cost.seconds for cost in rows) for rows in own),
        client_cpu_seconds=median(sum(cost.cpu_seconds for cost in rows) for rows in own),
        bytes_up=median_low(wait.bytes_up for wait in waits),
        bytes_down=median_low(wait.bytes_down for wait in waits),
        origin=samples[0][0].origin,
    )
