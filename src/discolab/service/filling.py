"""The server's set-up: real users and filler go into a filter."""

from collections.abc import Callable
from dataclasses import dataclass

from discolab import _native
from discolab.arrays import Items
from discolab.cuckoo.filter import CuckooFilter, FilterFullError
from discolab.ledger import Meter
from discolab.protocols.disco.setting import Setting
from discolab.registry import Assembly
from discolab.runner import subtask
from discolab.task import Task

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
    largest = buckets << _MAX_DOUBLINGS
    while True:
        setting = assembly.setting(buckets)
        admit(setting)
        try:
            return setting, _fill(CuckooFilter(setting.filter), population, task, meter)
        except FilterFullError:
            if buckets == largest:
                raise
            buckets *= 2


def _fill(cuckoo: CuckooFilter, population: Population, task: Task, meter: Meter) -> CuckooFilter:
    real, filler = population.real_users, population.filler_users
    steps = max(1, -(-(real + filler) // STEP_ITEMS))
    for step in range(steps):
        piece = subtask(task, step / steps, (step + 1) / steps)
        items = population.real_items(real * step // steps, real * (step + 1) // steps, piece)
        with meter.timing("offline"):
            filler_now = filler * (step + 1) // steps - filler * step // steps
            cuckoo.fill(
                _native.mix_with_filler(items, filler_now, population.filler_seed, step), Task()
            )
        piece.report(1.0)
    return cuckoo
