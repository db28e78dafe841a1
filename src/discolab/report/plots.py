"""Results as figures."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from discolab.ledger import Cost
from discolab.report.totals import step_title
from discolab.results import Schedule
from discolab.scheduling import BUCKETS_PER_CONTACT, OVERFLOW_PROBABILITY, overflow_bound
from discolab.units import counted

# Colours from Okabe and Ito's palette, with a shape each for print in grey.
_BLUE, _ORANGE, _GREEN = "#0072B2", "#E69F00", "#009E73"
_PARTIES = {
    "client": ("client", _BLUE, "o", -0.18),
    "offline": ("offline server", _ORANGE, "s", 0.0),
    "online": ("online server", _GREEN, "^", 0.18),
}


def plot_costs(costs: Sequence[Cost]) -> list[Axes]:
    steps = list(dict.fromkeys(step_title(cost) for cost in costs))
    figure, (time, traffic) = plt.subplots(
        1, 2, sharey=True, figsize=(8, 1.4 + 0.45 * len(steps)), layout="constrained"
    )
    _dots(time, costs, steps, lambda cost: cost.seconds, "time (seconds)")
    _dots(traffic, costs, steps, lambda cost: cost.bytes_sent, "sent (bytes)")
    time.set_yticks(range(len(steps)), steps)
    time.set_ylim(len(steps) - 0.5, -0.5)
    keys = [
        Line2D([], [], color=colour, marker=marker, linestyle="", label=label)
        for label, colour, marker, _ in _PARTIES.values()
    ]
    for origin in dict.fromkeys(cost.origin for cost in costs):
        fill = "grey" if origin == "measured" else "none"
        keys.append(Line2D([], [], color="grey", marker="D", mfc=fill, linestyle="", label=origin))
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys), frameon=False)
    return [time, traffic]


def _dots(
    axes: Axes, costs: Sequence[Cost], steps: list[str], value: Callable[[Cost], float], label: str
) -> None:
    sums: dict[tuple[str, str, str], float] = defaultdict(float)
    for cost in costs:
        sums[step_title(cost), cost.party, cost.origin] += value(cost)
    for (step, party, origin), total in sums.items():
        _, colour, marker, offset = _PARTIES[party]
        if total > 0:
            fill = colour if origin == "measured" else "none"
            axes.plot(total, steps.index(step) + offset, marker=marker, color=colour, mfc=fill)
    if any(sums.values()):
        axes.set_xscale("log")
    else:
        axes.set_xticks([])
    axes.set_xlabel(label)
    axes.grid(alpha=0.3)


def plot_schedule(schedule: Schedule) -> list[Axes]:
    contacts, partitions = schedule.contacts, schedule.partitions
    least = schedule.queries_per_partition
    mean = BUCKETS_PER_CONTACT * contacts // partitions
    loads = np.unique(np.linspace(mean, least + (least - mean) // 8 + 1, 200).astype(int))
    bounds = [overflow_bound(contacts, partitions, int(load)) or np.nan for load in loads]

    _, axes = plt.subplots(figsize=(6, 3.8), layout="constrained")
    axes.plot(loads, bounds, color=_BLUE, marker=".", markersize=3, label="union bound (modelled)")
    axes.axhline(OVERFLOW_PROBABILITY, color="grey", linestyle=":", label="$2^{-40}$")
    axes.axvline(least, color=_ORANGE, linestyle="--", label=f"the least that meets it: {least:,}")
    axes.set_yscale("log", base=2)
    axes.set_xlabel("requests a partition")
    axes.set_ylabel("probability that a partition overflows")
    axes.set_title(f"{counted(contacts, 'contact')}, {counted(partitions, 'partition')}")
    axes.legend(frameon=False, loc="center left")
    return [axes]
