"""After how many discoveries a client's set-up has paid for itself."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from discolab.sweeps import statistics
from discolab.sweeps.kind import Options
from discolab.sweeps.study import WORKLOAD, Study

# What is paid once, and what for each discovery.
_TRAFFIC = ("setup_bytes",), ("online_bytes",)
_TIME = ("hint_seconds", "client_setup_seconds"), ("online_server_seconds", "online_client_seconds")

_Figures = Mapping[str, float]


@dataclass(frozen=True)
class Payback:
    """Against the cheapest setting of its workload that has no set-up. None is never."""

    options: Options
    by_traffic: int | None
    by_time: int | None
    """Of all the parties together."""


def paybacks(study: Study) -> Iterator[Payback]:
    """Of the settings that have all the figures, and a rival."""
    names = [name for measure in (_TRAFFIC, _TIME) for group in measure for name in group]
    settings: dict[tuple[object, ...], tuple[Options, dict[str, float]]] = {}
    for mean in study.in_order(statistics.means((row for row in study.rows if row.correct), names)):
        key = tuple(map(mean.options.get, study.keys))
        settings.setdefault(key, (mean.options, {}))[1][mean.metric] = mean.mean
    whole = [(options, own) for options, own in settings.values() if len(own) == len(names)]
    rivals: dict[tuple[object, ...], list[_Figures]] = {}
    for options, own in whole:
        if not own["setup_bytes"]:
            rivals.setdefault(tuple(map(options.get, WORKLOAD)), []).append(own)
    for options, own in whole:
        if own["setup_bytes"] and (others := rivals.get(tuple(map(options.get, WORKLOAD)))):
            yield Payback(options, *(_discoveries(own, others, *m) for m in (_TRAFFIC, _TIME)))


def _discoveries(
    own: _Figures, rivals: Sequence[_Figures], once: Sequence[str], each: Sequence[str]
) -> int | None:
    def total(figures: _Figures, names: Sequence[str]) -> float:
        return sum(figures[name] for name in names)

    saving = min(total(rival, each) for rival in rivals) - total(own, each)
    return max(1, math.ceil(total(own, once) / saving)) if saving > 0 else None
