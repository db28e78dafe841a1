"""PIR-PSI's Figs. 3 and 4: simulated security beside the paper's equations."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from discolab.report.plots.style import legend_above, new_figure, series_style
from discolab.report.views.failures import EQUATIONS, panels
from discolab.results.failures import CuckooFailures, FailurePoint, paper_bits
from discolab.units import counted

_PAPER_FIGURES = {2: "Fig. 3", 3: "Fig. 4"}
_AT_LEAST: dict[str, Any] = {"marker": r"$\uparrow$", "ms": 10, "mew": 0, "ls": "", "alpha": 0.45}
_HEADROOM_BITS = 4


def plot_failures(result: CuckooFailures) -> list[Axes]:
    titled = panels(result)
    across = 3 if len(titled) % 3 == 0 else min(2, len(titled))
    size = (max(8, 4 * across + 2), 0.8 + 3.4 * -(-len(titled) // across))
    figure, grid = new_figure(len(titled), size, share_y=True, across=across)
    sizes = sorted({point.items for point in result.points})
    styles = {items: series_style(number) for number, items in enumerate(sizes)}
    for number, (axes, (title, points)) in enumerate(zip(grid, titled.items(), strict=True)):
        for items, style in styles.items():
            own = [point for point in points if point.items == items]
            _marks(axes, own, style)
            _equation(axes, own, style["color"])
        hashes = points[0].hashes
        source = f"{_PAPER_FIGURES[hashes]}, {EQUATIONS[hashes]}"
        axes.set_title(f"{title} ({'no equation' if points[0].paper_bits is None else source})")
        axes.set_xlabel("expansion e (slots an item)")
        if number % across == 0:
            axes.set_ylabel("security in bits: $-\\log_2$(failure rate)")
    # The equations go on far beyond what can be sampled.
    top = max(point.bits_high or point.bits_low for point in result.points)
    grid[0].set_ylim(-0.5, top + _HEADROOM_BITS)
    grid[0].yaxis.set_major_locator(MaxNLocator(nbins=6, steps=[1, 2, 5, 10], integer=True))
    legend_above(figure, _keys(styles), 4)
    return grid


def _marks(axes: Axes, points: Sequence[FailurePoint], style: Mapping[str, Any]) -> None:
    if seen := [(p.slots / p.items, p.bits, p.bits_low, p.bits_high) for p in points if p.failures]:
        expansion, bits, low, high = np.array(seen).T
        reach = [bits - low, high - bits]
        axes.errorbar(expansion, bits, reach, lw=1.2, elinewidth=0.7, ms=4, capsize=2, **style)
    if unseen := [(p.slots / p.items, p.bits_low) for p in points if not p.failures]:
        axes.plot(*np.array(unseen).T, color=style["color"], **_AT_LEAST)


def _equation(axes: Axes, points: Sequence[FailurePoint], colour: str) -> None:
    first, last = points[0], points[-1]
    if first.paper_bits is None:
        return
    # A little to each side, so that a single point has a line too.
    expansions = np.linspace(0.99 * first.slots, 1.01 * last.slots, 200) / first.items
    bits = [paper_bits(first.hashes, first.items, e, first.stash) for e in expansions]
    axes.plot(expansions, np.array(bits), color=colour, linestyle="--", linewidth=1)


def _keys(styles: Mapping[int, Mapping[str, Any]]) -> dict[str, Artist]:
    return {
        **{counted(items, "item"): Line2D([], [], ls="", **own) for items, own in styles.items()},
        "simulated, 95% interval": Line2D([], [], color="grey", marker="o", ms=4, lw=1.2),
        "no failure in the trials: a lower bound": Line2D([], [], color="grey", **_AT_LEAST),
        "PIR-PSI's equation (modelled)": Line2D([], [], color="grey", linestyle="--", linewidth=1),
    }
