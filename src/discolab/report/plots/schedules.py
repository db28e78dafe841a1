"""A schedule: the risk of an overflow, and the dummies that avoid it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from discolab.report.plots.style import BLUE, GREEN, ORANGE, new_figure, plain_log_axis
from discolab.results.schedules import Schedule
from discolab.scheduling import (
    BUCKETS_PER_CONTACT,
    OVERFLOW_PROBABILITY,
    overflow_bound,
    queries_per_partition,
)
from discolab.units import counted


def plot_schedule(schedule: Schedule) -> list[Axes]:
    _, (left, right) = new_figure(2, (10, 3.9))
    _overflows(left, schedule)
    _dummies(right, schedule)
    return [left, right]


def _overflows(axes: Axes, schedule: Schedule) -> None:
    contacts, partitions = schedule.contacts, schedule.partitions
    least = schedule.queries_per_partition
    mean = BUCKETS_PER_CONTACT * contacts // partitions
    loads = np.unique(np.linspace(mean, least + (least - mean) // 8 + 1, 200).astype(int))
    bounds = [overflow_bound(contacts, partitions, int(load)) or np.nan for load in loads]
    axes.plot(loads, bounds, color=BLUE, label="union bound (modelled)")
    if seen := [(o.load, o.share, o.low, o.high) for o in schedule.simulated if o.share]:
        load, share, low, high = np.array(seen).T
        label = f"{counted(schedule.trials, 'trial')}, 95% intervals (simulated)"
        axes.errorbar(
            load, share, [share - low, high - share], fmt="^", ms=4, color=GREEN, label=label
        )
    axes.axhline(OVERFLOW_PROBABILITY, color="grey", linestyle=":", label="$2^{-40}$")
    axes.axvline(least, color=ORANGE, linestyle="--", label=f"the least that meets it: {least:,}")
    axes.set_yscale("log", base=2)
    if np.isnan(bounds).all():
        axes.text(0.25, 0.8, "no partition can overflow", ha="center", transform=axes.transAxes)
    axes.xaxis.set_major_locator(MaxNLocator(nbins=7, integer=True, min_n_ticks=1))
    axes.set(xlabel="requests a partition", ylabel="probability that a partition overflows")
    axes.set_title(f"{counted(contacts, 'contact')}, {counted(partitions, 'partition')}")
    axes.legend(frameon=False, loc=(0.02, 0.25), fontsize=9)


def _dummies(axes: Axes, schedule: Schedule) -> None:
    contacts = max(1, schedule.contacts)
    lookups = BUCKETS_PER_CONTACT * contacts

    def overhead(partitions: int) -> float:
        return partitions * queries_per_partition(contacts, partitions) / lookups

    counts = [2**power for power in range(max(11, schedule.partitions.bit_length() + 1))]
    axes.plot(counts, counts, color=ORANGE, marker="s", ms=4, label="naive (modelled)")
    label = "balls into bins (modelled)"
    axes.plot(counts, list(map(overhead, counts)), color=BLUE, marker="o", ms=4, label=label)
    own = (schedule.partitions, overhead(schedule.partitions))
    axes.plot(*own, "o", color="black", mfc="none", ms=12, label=f"this schedule: {own[1]:,.2f}")
    axes.set_xscale("log", base=2)
    axes.set(xlabel="partitions", ylabel="requests for each real lookup", title="The dummies")
    plain_log_axis(axes, "y")
    axes.legend(frameon=False, fontsize=9)
