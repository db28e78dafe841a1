"""What an experiment is given: its name, its randomness and a progress bar."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np

from discolab.arrays import Table
from discolab.runner import ProgressBars, Runner
from discolab.task import SEED_BYTES, Task, seeded_source

T = TypeVar("T")


class Stage:
    def __init__(self, name: str, seed: int, bars: ProgressBars) -> None:
        source = seeded_source(f"{seed} {name}".encode())
        self.name = name
        self.task = Task(_random=source)
        self.runner = Runner(seed=int.from_bytes(source(SEED_BYTES)))
        self.random = np.random.default_rng(int.from_bytes(source(SEED_BYTES)))
        self._bars = bars

    def steps(self, items: Sequence[T], title: str) -> Iterator[T]:
        with self._bars(f"{self.name}: {title}") as report:
            for done, item in enumerate(items):
                report(done / len(items))
                yield item

    def random_table(self, rows: int, row_bytes: int) -> Table:
        table = self.random.integers(0, 256, (rows, row_bytes), np.uint8)
        table.flags.writeable = False
        return table
