"""Time and traffic, by step and party."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter

from discolab.ledger import Cost
from discolab.report.plots.style import BLUE, GREEN, ORANGE, new_figure
from discolab.report.totals import step_title

_PARTIES = {
    "client": ("client", BLUE, "o", -0.18),
    "offline": ("offline server", ORANGE, "s", 0.0),
    "online": ("online server", GREEN, "^", 0.18),
    "third": ("third server", GREEN, "v", 0.32),
    "fourth": ("fourth server", ORANGE, "P", -0.32),
}


def plot_costs(costs: Sequence[Cost]) -> list[Axes]:
    steps = list(dict.fromkeys(step_title(cost) for cost in costs))
    values: dict[str, Callable[[Cost], float]] = {
        "time (seconds)": lambda cost: cost.seconds,
        "sent (bytes)": lambda cost: cost.bytes_sent,
    }
    panels = {label: value for label, value in values.items() if any(map(value, costs))}
    figure, grid = new_figure(len(panels), (8, 1.4 + 0.45 * len(steps)), share_y=True)
    for axes, (label, value) in zip(grid, panels.items(), strict=True):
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
    return grid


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
