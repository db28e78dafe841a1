"""A plan: its trade-off, and the weight of each input."""

from matplotlib.axes import Axes

from discolab.costs.planner import AIMS, Candidate
from discolab.report.plots.style import (
    BLUE,
    ORANGE,
    literal,
    new_figure,
    plain_log_axis,
    series_style,
)
from discolab.results.models import Plan

_AXES = {
    "dollars": ("dollars a year", 1),
    "storage": ("client storage (MiB)", 2**20),
    "traffic": ("a client's traffic (MiB a year)", 2**20),
}
_MOST_INPUTS = 8


def plot_plan(plan: Plan) -> list[Axes]:
    _, (left, right) = new_figure(2, (10.5, 4.4))
    _trade_off(left, plan)
    _influences(right, plan)
    return [left, right]


def _trade_off(axes: Axes, plan: Plan) -> None:
    aim = plan.goal["minimize"] if plan.goal["minimize"] in _AXES else "dollars"
    label, scale = _AXES[aim]

    def point(candidate: Candidate) -> tuple[float, float]:
        return candidate.latency_seconds, getattr(candidate, AIMS[aim]) / scale

    curves: dict[str, list[Candidate]] = {}
    parts = [
        n for n in ("oprf", "pir", "updates") if len({c.choices[n] for c in plan.candidates}) > 1
    ]
    for candidate in plan.candidates:
        names = [
            *(candidate.choices[name] for name in parts),
            "no " * (not candidate.index) + "index",
        ]
        curves.setdefault(literal(", ".join(names)), []).append(candidate)
    for number, (name, curve) in enumerate(curves.items()):
        style = series_style(number)
        axes.plot(
            *zip(*map(point, curve), strict=True), **style, mfc="white", ms=5, lw=1, label=name
        )
        for candidate in (candidate for candidate in curve if candidate.within_limits):
            axes.plot(*point(candidate), **style, ms=5)
        if plan.best in curve:
            for candidate in curve[curve.index(plan.best) % 3 :: 3]:
                count, at = f"{candidate.partitions:,}", point(candidate)
                axes.annotate(count, at, (7, -11), textcoords="offset points", fontsize=8)
    axes.plot(*point(plan.best), "o", color="black", mfc="none", ms=13, label="the best")
    axes.set(xlabel="time of a discovery (seconds)", ylabel=label)
    axes.set_title("By partitions, modelled; hollow is over a limit", fontsize=10)
    axes.legend(frameon=False, fontsize=8)
    plain_log_axis(axes, "x")
    plain_log_axis(axes, "y")


def _influences(axes: Axes, plan: Plan) -> None:
    aim = plan.goal["minimize"]
    now = getattr(plan.best, AIMS[aim]) or 1
    shown = plan.influences[:_MOST_INPUTS]
    for way, colour, hatch, shift in (("halved", BLUE, "", -0.2), ("doubled", ORANGE, "//", 0.2)):
        outcomes = [getattr(influence, way) for influence in shown]
        changes = [0 if value is None else 100 * (value / now - 1) for value in outcomes]
        places = [row + shift for row in range(len(shown))]
        axes.barh(places, changes, 0.4, color=colour, hatch=hatch, label=f"input {way}")
        for place in (
            place for place, value in zip(places, outcomes, strict=True) if value is None
        ):
            axes.text(0, place, " no design", va="center", fontsize=8, color=colour)
    axes.set_yticks(range(len(shown)), [influence.input for influence in shown])
    axes.invert_yaxis()
    axes.axvline(0, color="black", lw=0.8)
    axes.set_xlabel(f"change in the least {aim} (%)")
    axes.set_title("What matters most, modelled", fontsize=10)
    axes.legend(frameon=False, fontsize=8, loc="lower right")
