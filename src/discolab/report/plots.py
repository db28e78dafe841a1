"""Results as figures."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullFormatter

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
    panels: dict[str, Callable[[Cost], float]] = {"time (seconds)": lambda cost: cost.seconds}
    if any(cost.bytes_sent for cost in costs):
        panels["sent (bytes)"] = lambda cost: cost.bytes_sent
    size = (8, 1.4 + 0.45 * len(steps))
    figure, grid = plt.subplots(
        1, len(panels), sharey=True, squeeze=False, figsize=size, layout="constrained"
    )
    for axes, (label, value) in zip(grid[0], panels.items(), strict=True):
        _dots(axes, costs, steps, value, label)
        axes.set_yticks(range(len(steps)), steps)
        axes.set_ylim(len(steps) - 0.5, -0.5)
    keys = [
        Line2D([], [], color=colour, marker=marker, linestyle="", label=label)
        for party, (label, colour, marker, _) in _PARTIES.items()
        if any(cost.party == party for cost in costs)
    ]
    for origin in dict.fromkeys(cost.origin for cost in costs):
        fill = "grey" if origin == "measured" else "none"
        keys.append(Line2D([], [], color="grey", marker="D", mfc=fill, linestyle="", label=origin))
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys), frameon=False)
    return list(grid[0])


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
    # Whole decades, so that there are always two labelled ticks.
    decades = np.log10([total for total in sums.values() if total > 0])
    axes.set_xscale("log")
    axes.set_xlim(10 ** np.floor(decades.min() - 0.05), 10 ** np.ceil(decades.max() + 0.05))
    axes.xaxis.set_minor_formatter(NullFormatter())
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
    if np.isnan(bounds).all():
        axes.text(0.25, 0.8, "no partition can overflow", ha="center", transform=axes.transAxes)
    axes.xaxis.set_major_locator(MaxNLocator(nbins=7, integer=True, min_n_ticks=1))
    axes.set_xlabel("requests a partition")
    axes.set_ylabel("probability that a partition overflows")
    axes.set_title(f"{counted(contacts, 'contact')}, {counted(partitions, 'partition')}")
    axes.legend(frameon=False, loc="center left")
    return [axes]
