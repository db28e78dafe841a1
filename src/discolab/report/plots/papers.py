"""Our values against the published ones."""

from matplotlib.axes import Axes

from discolab.errors import InputError
from discolab.papers.catalogue import PAPERS
from discolab.papers.cells import keys_of
from discolab.papers.measurements import Measurement
from discolab.papers.verdicts import Cell
from discolab.report.plots.style import (
    BLUE,
    ORANGE,
    legend_above,
    new_figure,
    plain_log_axis,
    series_style,
)
from discolab.results.papers import Reproduction
from discolab.units import format_count

_STATUSES = {
    "exact": "exact",
    "close": "close",
    "unexplained": "unexplained",
    "erratum": "erratum, corrected",
}
_SECONDS = {"s": 1, "min+s": 1, "min": 60}


def plot_agreement(result: Reproduction) -> list[Axes]:
    cells = [cell for cell in result.cells if cell.recomputed is not None]
    if not cells:
        raise InputError("none of these cells has a formula, so there is nothing to plot")
    tables = list(dict.fromkeys(f"{cell.paper}:{cell.table}" for cell in cells))
    figure, (axes,) = new_figure(1, (7.5, 1.6 + 0.3 * len(tables)))
    for number, (status, label) in enumerate(_STATUSES.items()):
        own = [cell for cell in cells if cell.status == status]
        change = list(map(_percent_off, own))
        rows = [tables.index(f"{cell.paper}:{cell.table}") + 0.14 * (number - 1.5) for cell in own]
        if own:
            axes.plot(
                change, rows, **series_style(number), ls="", ms=4, label=f"{label} ({len(own)})"
            )
    axes.set_xscale("symlog", linthresh=1)
    low, high = axes.get_xlim()
    axes.set_xlim(min(low, -12), max(high, 12))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_yticks(range(len(tables)), tables)
    axes.set_ylim(len(tables) - 0.5, -0.5)
    axes.set_xlabel("modelled or simulated value against the published one (% of the published)")
    figure.legend(loc="outside upper center", ncols=len(_STATUSES), frameon=False)
    return [axes]


def _percent_off(cell: Cell) -> float:
    """At the printed digits, so that an exact cell lies at zero."""
    ours = round(cell.corrected or cell.recomputed or 0, len(cell.printed.partition(".")[2]))
    return 0.0 if cell.status == "exact" else 100 * (ours / (cell.published or 1) - 1)


def plot_measurements(result: Reproduction) -> list[Axes]:
    published = {(c.paper, c.table, c.row, c.column): c.published for c in result.cells}
    # Rows that differ only in the paper's OPRF have one run, so the first of them stands for all.
    times: dict[str, Measurement] = {}
    for m in result.measurements:
        if m.unit in _SECONDS and "OPRF" not in m.note:
            times.setdefault(_label(m), m)
    figure, (axes,) = new_figure(1, (8.5, 1.7 + 0.24 * len(times)))
    for row, m in enumerate(times.values()):
        theirs, ours = (
            _SECONDS[m.unit] * v for v in (published[m.paper, m.table, m.row, m.column], m.value)
        )
        axes.plot([ours, theirs], [row, row], color="lightgrey")
        axes.plot(theirs, row, "s", color=ORANGE, label="published, at the paper's size")
        is_measured = m.origin == "measured"
        label = "discolab, measured" + ", plus a modelled link" * (not is_measured)
        axes.plot(ours, row, "o", color=BLUE, mfc=BLUE if is_measured else "white", label=label)
    axes.set_yticks(range(len(times)), list(times), fontsize=8)
    axes.set_ylim(len(times) - 0.5, -0.5)
    users = ", ".join(map(format_count, sorted({m.users for m in times.values()})))
    processor = result.machine["processor"] if result.machine else ""
    axes.set_xlabel(f"time (seconds); discolab with {users} users on {processor}", parse_math=False)
    plain_log_axis(axes, "x")
    handles, labels = axes.get_legend_handles_labels()
    legend_above(figure, dict(zip(labels, handles, strict=True)), 3)
    return [axes]


def _label(m: Measurement) -> str:
    keys = keys_of(m.row)
    heading = PAPERS[m.paper].layouts[m.table].columns[m.column].replace("\n", " ")
    parts = [f"{m.paper}:{m.table} {heading}"]
    parts += [f"T={keys['threads']}"] if "threads" in keys else []
    parts += [f"n={keys['contacts']}"] if m.column.startswith("online") else []
    return ", ".join([*parts, f"P={keys['parts']}"]) + f" (ours: T={m.threads})" * (m.threads > 1)
