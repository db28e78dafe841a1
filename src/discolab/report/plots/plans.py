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
from discolab.units import counted

_AXES = {
    "dollars": ("dollars a year", 1),
    "storage": ("client storage (MiB)", 2**20),
    "traffic": ("a client's traffic (MiB a year)", 2**20),
}
_MOST_INPUTS = 8


def plot_plan(plan: Plan) -> list[Axes]:
    _, (left, right) = new_figure(2, (10.5, 5))
    _trade_off(left, plan)
    _influences(right, plan)
    return [left, right]


def _trade_off(axes: Axes, plan: Plan) -> None:
    aim = plan.goal["minimize"] if plan.goal["minimize"] in _AXES else "dollars"
    label, scale = _AXES[aim]

    def point(candidate: Candidate) -> tuple[float, float]:
        return candidate.latency_seconds, getattr(candidate, AIMS[aim]) / scale

    # The best, and each curve that differs from it in one choice besides the partitions.
    best = plan.best.choices
    curves: dict[str, list[Candidate]] = {"as the best": []}
    for candidate in plan.candidates:
        changed = {k: v for k, v in candidate.choices.items() if v != best[k] and k != "partitions"}
        if len(changed) <= 1:
            name = next((_name(*change) for change in changed.items()), "as the best")
            curves.setdefault(name, []).append(candidate)
    for number, (name, curve) in reversed(list(enumerate(curves.items()))):
        style = series_style(number)
        axes.plot(
            *zip(*map(point, curve), strict=True), **style, mfc="white", ms=5, lw=1, label=name
        )
        for candidate in (candidate for candidate in curve if candidate.within_limits):
            axes.plot(*point(candidate), **style, ms=5)
    label_of_best = (
        f"the best: {_name('updates', best['updates'])}, {counted(best['partitions'], 'partition')}"
    )
    axes.plot(*point(plan.best), "o", color="black", mfc="none", ms=13, label=label_of_best)
    axes.set(xlabel="time of a discovery (seconds)", ylabel=label)
    axes.set_title("A mark for each partition count, modelled; hollow is over a limit", fontsize=10)
    axes.legend(
        frameon=False,
        fontsize=8,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.16),
        ncols=3,
        reverse=True,
    )
    plain_log_axis(axes, "x")
    plain_log_axis(axes, "y")


def _name(choice: str, value: object) -> str:
    return "no " * (not value) + "index" if choice == "index" else literal(str(value))


def _influences(axes: Axes, plan: Plan) -> None:
    aim = plan.goal["minimize"]
    now = getattr(plan.best, AIMS[aim])
    shown = plan.influences[:_MOST_INPUTS]
    for way, colour, hatch, shift in (("halved", BLUE, "", -0.2), ("doubled", ORANGE, "//", 0.2)):
        outcomes = [getattr(influence, way) for influence in shown]
        changes = [0 if value is None or not now else 100 * (value / now - 1) for value in outcomes]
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
