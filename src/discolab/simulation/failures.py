"""Spreads the Cuckoo experiment over threads, in batches whose outcome no thread count changes."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from discolab.machine import require_memory
from discolab.runner import Runner, subtask
from discolab.simulation.linear_walk import SLOT_BYTES, Shape, stash_sizes
from discolab.simulation.params import MAX_STASH
from discolab.task import Task


def count_failures(
    trials: Mapping[Shape, int], seed: int | None, runner: Runner
) -> dict[Shape, list[int]]:
    """For each shape, the tables that overflow a stash of 0, 1, ... `MAX_STASH` items."""
    batches = {shape: -(-count // shape.trials_per_batch) for shape, count in trials.items()}
    workers = min(runner.threads, sum(batches.values()))
    tables = workers * SLOT_BYTES * max(shape.slots for shape in trials)
    require_memory({"a table for each thread": tables}, "use fewer threads, items or slots")
    insertions = sum(shape.items * count for shape, count in trials.items())

    def work(worker: int, task: Task) -> NDArray[np.int64]:
        needed = np.zeros((len(trials), MAX_STASH + 2), np.int64)
        done, turn = 0.0, worker
        for row, shape in enumerate(trials):
            for batch in range(turn, batches[shape], workers):
                size = min(shape.trials_per_batch, trials[shape] - batch * shape.trials_per_batch)
                end = min(1.0, done + workers * size * shape.items / insertions)
                random = _generator(seed, shape, batch)
                stashed = stash_sizes(shape, size, random, subtask(task, done, end))
                needed[row] += np.bincount(stashed.clip(max=MAX_STASH + 1), minlength=MAX_STASH + 2)
                done = end
            turn = (turn - batches[shape]) % workers
        return needed

    fitting = np.sum(runner.map("Filling tables", work, workers), axis=0).cumsum(axis=1)
    return {
        shape: (trials[shape] - row[:-1]).tolist()
        for shape, row in zip(trials, fitting, strict=True)
    }


def _generator(seed: int | None, shape: Shape, batch: int) -> np.random.Generator:
    """Keyed by the shape, so that a point does not depend on which others are asked for."""
    key = (shape.hashes, shape.items, shape.slots, batch)
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=key)))
