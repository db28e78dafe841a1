"""From points to means with intervals, and from two sets of means to ratios."""

import itertools
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from discolab.intervals import interval, student_quantile
from discolab.sweeps.kind import Options
from discolab.sweeps.metrics import ORIGINS, Row


@dataclass(frozen=True)
class Mean:
    """One metric, over the repeats of one setting. There is no interval for a single repeat."""

    options: Options
    metric: str
    repeats: int
    mean: float
    low: float | None
    high: float | None
    origin: str


@dataclass(frozen=True)
class Ratio:
    options: Options
    metric: str
    ratio: float
    low: float | None
    high: float | None


def current(rows: Sequence[Row], digests: Mapping[str, str]) -> list[Row]:
    """Without the points of a plug-in or a profile that has changed since. Its version is the
    one in `digests`, or else that of its last point."""
    latest = {row.options[key]: digest for row in rows for key, digest in row.sources.items()}
    latest |= digests
    return [row for row in rows if all(latest[row.options[k]] == d for k, d in row.sources.items())]


def with_defaults(rows: Sequence[Row], keys: Iterable[str]) -> list[Row]:
    """Writes out an option that was left to a default, if that was the same throughout. Points
    that then turn out to be one count once."""
    for key in keys:
        defaults = {
            repr(row.params.get(key)): row.params.get(key)
            for row in rows
            if key not in row.options and row.params
        }
        if len(defaults) == 1 and isinstance(default := defaults.popitem()[1], str | int | float):
            rows = [replace(row, options={key: default, **row.options}) for row in rows]
    return list({(_name(row.options), row.seed): row for row in rows}.values())


def varying_keys(rows: Sequence[Row], first: Sequence[str]) -> list[str]:
    keys = dict.fromkeys([*first, *(key for row in rows for key in row.options)])
    return [key for key in keys if len({row.options.get(key) for row in rows}) > 1]


def means(rows: Iterable[Row], metrics: Sequence[str]) -> Iterator[Mean]:
    settings: dict[str, list[Row]] = {}
    for row in rows:
        settings.setdefault(_name(row.options), []).append(row)
    for group, metric in itertools.product(settings.values(), metrics):
        values = [value for row in group if (value := row.values.get(metric)) is not None]
        origin = group[0].origins.get(metric, ORIGINS[group[0].kind])
        if values:
            yield Mean(group[0].options, metric, len(values), *interval(values), origin)


def ratios(ours: Iterable[Mean], theirs: Iterable[Mean], keys: Sequence[str]) -> Iterator[Ratio]:
    """Of the means that agree in `keys`. The interval is Welch's, on the ratio's logarithm."""
    others = {(mean.metric, *map(mean.options.get, keys)): mean for mean in theirs}
    for mean in ours:
        other = others.get((mean.metric, *map(mean.options.get, keys)))
        if other is None or not (mean.mean and other.mean):
            continue
        ratio = mean.mean / other.mean
        if mean.high is None or other.high is None:
            yield Ratio(mean.options, mean.metric, ratio, None, None)
            continue
        freedoms = (mean.repeats - 1, other.repeats - 1)
        reaches = (mean.high / mean.mean - 1, other.high / other.mean - 1)
        variances = [
            (reach / student_quantile(n)) ** 2 for reach, n in zip(reaches, freedoms, strict=True)
        ]
        spread = sum(variance**2 / n for variance, n in zip(variances, freedoms, strict=True))
        total = sum(variances)
        factor = math.exp(student_quantile(total**2 / spread) * math.sqrt(total)) if spread else 1
        yield Ratio(mean.options, mean.metric, ratio, ratio / factor, ratio * factor)


def _name(options: Options) -> str:
    return json.dumps(options, sort_keys=True)
