"""The server's set-up: real users and filler go into a table."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from discolab import _native
from discolab.arrays import Items
from discolab.cuckoo.container import Container, FullError
from discolab.ledger import Meter
from discolab.protocols.interface import Assembly, Setting
from discolab.runner import subtask
from discolab.task import SEED_BYTES, Task

STEP_ITEMS = 2**18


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
) -> tuple[Setting, Container]:
    """A table that holds everyone. `admit` may refuse each size before it is allocated."""

    def fill(setting: Setting) -> Container:
        admit(setting)
        return _fill(setting.new_container(task.random_bytes), population, task, meter)

    return with_room(assembly.setting_for(population.real_users + population.filler_users), fill)


def with_room(first: Setting, fill: Callable[[Setting], Container]) -> tuple[Setting, Container]:
    """Tries until `fill` finds room for all."""
    for setting in first.attempts():
        try:
            return setting, fill(setting)
        except FullError as error:
            reason = str(error)  # Not the error, whose traceback holds the table.
    raise FullError(reason)


def refill(
    cuckoo: Container, members: Items, built_with: int, filler: int, seed: bytes, task: Task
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


def _fill(cuckoo: Container, population: Population, task: Task, meter: Meter) -> Container:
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
