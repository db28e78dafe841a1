"""The server's set-up: real users and filler go into a filter."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from discolab import _native
from discolab.arrays import Items
from discolab.cuckoo.filter import CuckooFilter, FilterFullError
from discolab.ledger import Meter
from discolab.protocols.interface import Assembly, Setting
from discolab.runner import subtask
from discolab.task import SEED_BYTES, Task

STEP_ITEMS = 2**18

# A small filter can be unlucky, and a high load_factor can be too high.
_MAX_DOUBLINGS = 4


@dataclass(frozen=True)
class Population:
    real_users: int
    filler_users: int
    filler_seed: bytes
    real_items: Callable[[int, int, Task], Items]
    """The items of real users `start` to `stop`, in an order that their tags do not show."""


def fill_filter(
    assembly: Assembly,
    population: Population,
    admit: Callable[[Setting], None],
    task: Task,
    meter: Meter,
) -> tuple[Setting, CuckooFilter]:
    """A filter that holds everyone. `admit` may refuse each size before it is allocated."""
    buckets = assembly.design.buckets_for(population.real_users + population.filler_users)

    def fill(setting: Setting) -> CuckooFilter:
        admit(setting)
        return _fill(CuckooFilter(setting.filter), population, task, meter)

    return with_room(assembly.setting, buckets, fill)


def with_room(
    setting_for: Callable[[int], Setting], buckets: int, fill: Callable[[Setting], CuckooFilter]
) -> tuple[Setting, CuckooFilter]:
    """Doubles the buckets until `fill` finds room for all."""
    for _ in range(_MAX_DOUBLINGS):
        with suppress(FilterFullError):
            return (setting := setting_for(buckets)), fill(setting)
        buckets *= 2
    return (setting := setting_for(buckets)), fill(setting)


def refill(
    cuckoo: CuckooFilter, members: Items, built_with: int, filler: int, seed: bytes, task: Task
) -> None:
    """With the very filler of a filter that was built with so many real users: if it changed, the
    tags that stayed would be the real ones."""
    steps = _steps(built_with + filler)
    # As many pieces for each of the build's steps as keep a piece small.
    pieces = _steps(len(members) // steps)
    for step in range(steps):
        drawn = _native.mix_with_filler(members[:0], _share(filler, step, steps), seed, step)
        own = members[len(members) * step // steps : len(members) * (step + 1) // steps]
        for both in zip(np.array_split(own, pieces), np.array_split(drawn, pieces), strict=True):
            shuffled = _native.mix_with_filler(np.vstack(both), 0, task.random_bytes(SEED_BYTES), 0)
            cuckoo.fill(shuffled, subtask(task, step / steps, step / steps))


def _steps(items: int) -> int:
    return max(1, -(-items // STEP_ITEMS))


def _share(total: int, step: int, steps: int) -> int:
    return total * (step + 1) // steps - total * step // steps


def _fill(cuckoo: CuckooFilter, population: Population, task: Task, meter: Meter) -> CuckooFilter:
    real, filler = population.real_users, population.filler_users
    steps = _steps(real + filler)
    for step in range(steps):
        piece = subtask(task, step / steps, (step + 1) / steps)
        items = population.real_items(real * step // steps, real * (step + 1) // steps, piece)
        with meter.timing("offline"):
            filler_now = _share(filler, step, steps)
            cuckoo.fill(
                _native.mix_with_filler(items, filler_now, population.filler_seed, step), Task()
            )
        piece.report(1.0)
    return cuckoo
