"""A set of points, and how they are to be shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from discolab.errors import InputError, nearest
from discolab.sweeps import statistics
from discolab.sweeps.folder import Label
from discolab.sweeps.metrics import METRICS, ORIGINS, USUAL_METRICS, Metric, Row

if TYPE_CHECKING:
    import pandas as pd

_PROVENANCE = ("correct", "error", "id", "seed", "version", "processor")

WORKLOAD = (
    "users",
    "contacts",
    "label_bytes",
    "network",
    "change_rate",
    "discoveries_per_second",
    "rate",
    "leave_rate",
    "days",
    "sync_every",
)
"""Settings that differ in one of these do different jobs, so neither is the better."""


@dataclass(frozen=True)
class Study:
    label: Label
    rows: Sequence[Row]

    def showing(self, x: str | None = None, metrics: Sequence[str] | str = ()) -> Self:
        names = (
            [name.strip() for name in metrics.split(",")] if isinstance(metrics, str) else metrics
        )
        check_metrics(self.label.command, names)
        if x is not None and x not in self.keys:
            way_out = nearest(str(x), self.keys) if self.keys else "none does"
            raise InputError(f"x is {x!r:.80}, which is no option that varies; {way_out}")
        changes = {"x": x or self.label.x, "metrics": tuple(names) or self.label.metrics}
        return replace(self, label=self.label.model_copy(update=changes))

    @cached_property
    def keys(self) -> list[str]:
        return statistics.varying_keys(self.rows, list(self.label.axes))

    @property
    def metrics(self) -> dict[str, Metric]:
        kind = self.label.command
        return {name: METRICS[kind][name] for name in self.label.metrics or USUAL_METRICS[kind]}

    @cached_property
    def means(self) -> list[statistics.Mean]:
        return self.in_order(statistics.means(self.rows, list(self.metrics)))

    def in_order(self, found: Iterable[statistics.Mean]) -> list[statistics.Mean]:
        """Numbers ascend, and names keep their order, whichever point finished first."""
        ranks = {key: self._ranks(key) for key in self.keys}
        return sorted(found, key=lambda m: [ranks[key][m.options.get(key)] for key in self.keys])

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        options = dict.fromkeys([*self.keys, *(key for row in self.rows for key in row.options)])
        metrics = METRICS[self.label.command]
        frame = pd.DataFrame(
            [
                {
                    # Where an option and a metric share a name, the metric keeps it.
                    **{key + "_given" * (key in metrics): row.options.get(key) for key in options},
                    "repeat": row.repeat,
                    **{name: row.values.get(name) for name in metrics},
                    "origin": ", ".join(dict.fromkeys([ORIGINS[row.kind], *row.origins.values()])),
                    **{name: getattr(row, name) for name in _PROVENANCE},
                }
                for row in self.rows
            ]
        )
        return frame.astype(dict.fromkeys(metrics, float))

    def _ranks(self, key: str) -> dict[object, int]:
        seen = (row.options.get(key) for row in self.rows)
        values: list[Any] = list(dict.fromkeys([*self.label.axes.get(key, ()), *seen]))
        if all(value is None or isinstance(value, int | float) for value in values):
            values.sort(key=lambda value: -1 if value is None else value)
        return {value: rank for rank, value in enumerate(values)}


def check_metrics(kind: str, names: Sequence[str]) -> None:
    for name in names:
        if name not in METRICS[kind]:
            raise InputError(
                f"{kind} has no metric {name!r:.80}; {nearest(str(name), METRICS[kind])}"
            )
