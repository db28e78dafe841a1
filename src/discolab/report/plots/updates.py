"""A simulation of updates, and DISCO's Fig. 2."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from discolab.errors import InputError, nearest
from discolab.papers.hsw23.simulation import CurvePoint
from discolab.report.plots.style import (
    BLUE,
    ORANGE,
    legend_above,
    literal,
    new_figure,
    plain_log_axis,
    series_style,
)
from discolab.results.updates import SimulatedDay, Simulation

_X_LABELS = {"day": "day", "load_factor": "load factor"}
_MIB = 2**20


def plot_simulation(result: Simulation, x: str) -> list[Axes]:
    if x not in _X_LABELS:
        raise InputError(f"x is {x!r:.80}; {nearest(str(x), _X_LABELS)}")
    figure, panels = new_figure(4, (9, 6.8), across=2)
    traffic, storage, evictions, chains = panels
    for number, total in enumerate(result.strategies):
        days = [d for d in result.days if d.strategy == total.strategy and d.bytes + d.online_bytes]
        style = series_style(number)
        style.update(ms=3.5, lw=1.2 * (x == "day"), markevery=1 + len(days) // 30 * (x == "day"))
        places = [getattr(day, x) for day in days]
        sizes = [(day.bytes + day.online_bytes) / _MIB for day in days]
        traffic.plot(places, sizes, **style, label=literal(total.strategy))
        storage.plot(places, [day.client_storage_bytes / _MIB for day in days], **style)
    _evictions(evictions, result.days[: result.params["days"]], x)
    lengths, shares = (
        [c.evictions for c in result.chain_lengths],
        [c.share for c in result.chain_lengths],
    )
    chains.plot(lengths, shares, "o", color="black", ms=3)
    chains.set(xlabel="evictions in one insertion", ylabel="share of all insertions", yscale="log")
    chains.locator_params(axis="x", integer=True)
    for axes, label in (
        (traffic, "a sync and its discovery (MiB)"),
        (storage, "client storage (MiB)"),
    ):
        axes.set(xlabel=_X_LABELS[x], ylabel=label)
        if any(day.bytes for day in result.days):
            plain_log_axis(axes, "y")
    for axes in panels:
        axes.set_title("simulated", fontsize=9, loc="right", color="dimgrey")
    handles, labels = traffic.get_legend_handles_labels()
    legend_above(figure, dict(zip(labels, handles, strict=True)), min(len(labels), 6))
    return panels


def _evictions(axes: Axes, days: Sequence[SimulatedDay], x: str) -> None:
    # On the day of a rebuild, the evictions were at one load and the day ends at another.
    days = [day for day in days if x == "day" or not day.rebuilds] or days
    counts = [(d.evictions, (d.evictions_high or d.evictions) - d.evictions) for d in days]
    mean, reach = np.array(counts).T / max(1, days[0].insertions)
    places = [getattr(day, x) for day in days]
    axes.errorbar(places, mean, reach, fmt=".", ms=3, color="black", ecolor="darkgrey", lw=1)
    label = "evictions an insertion" + ", 95% intervals" * bool(reach.any())
    axes.set(xlabel=_X_LABELS[x], ylabel=label, ylim=(0, None))


def plot_figure_2(curve: Sequence[CurvePoint]) -> list[Axes]:
    _, (left, right) = new_figure(2, (10, 3.9))
    days, loads = [point.day for point in curve], [point.load_factor for point in curve]
    left.plot(
        days,
        [100 * point.evicting_share for point in curve],
        color=BLUE,
        label="that evict, as the authors count",
    )
    left.plot(days, [100.0] * len(days), color=ORANGE, ls="--", label="that cost an edit")
    left.set(xlabel="day, at 0.1% a day", ylabel="insertions (%)", ylim=(0, 105))
    evictions = np.array([point.evictions for point in curve])
    right.plot(loads, evictions, color=BLUE, label="evictions, as the authors count")
    right.plot(loads, evictions + 1, color=ORANGE, ls="--", label="all writes")
    right.set(xlabel="load factor", ylabel="edits for each insertion")
    plain_log_axis(right, "y")
    for axes, panel in ((left, "a"), (right, "b")):
        axes.set_title(f"Fig. 2{panel}, simulated with the authors' random walk", fontsize=10)
        axes.legend(frameon=False, fontsize=9, loc="center left" if axes is left else "upper left")
    return [left, right]
