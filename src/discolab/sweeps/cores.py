"""Gives a timed point cores of its own, among all of this user's sweeps on the machine."""

import math
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from discolab.machine import usable_cores
from discolab.store.files import OWNER_ONLY_FOLDER, explaining

_POLL_SECONDS = 0.02
_PATIENCE_SECONDS = 10
_WAITING = "discolab: waiting for cores that another timed point holds"


@contextmanager
def own_cores(threads: int, memory_bytes: float) -> Iterator[list[int]]:
    """Waits for them, and keeps the calling thread and its children there.

    Each core stands for its share of the memory, so a large point holds more than it runs on.
    """
    can_pin = hasattr(os, "sched_setaffinity")
    allowed = sorted(os.sched_getaffinity(0) if can_pin else range(usable_cores()))
    for_memory = math.ceil(len(allowed) * memory_bytes / psutil.virtual_memory().total)
    with ExitStack() as held:
        notice = threading.Timer(_PATIENCE_SECONDS, print, [_WAITING], {"file": sys.stderr})
        notice.start()
        try:
            cores = _take(allowed, min(len(allowed), max(threads, for_memory)), held)[:threads]
        finally:
            notice.cancel()
        if can_pin:
            os.sched_setaffinity(0, cores)
            held.callback(os.sched_setaffinity, 0, allowed)
        yield cores


def _take(allowed: list[int], count: int, held: ExitStack) -> list[int]:
    folder = Path(tempfile.gettempdir(), f"discolab-cores-{os.getuid()}")
    taken: list[int] = []
    with explaining("lock cores in", folder):
        folder.mkdir(mode=OWNER_ONLY_FOLDER, exist_ok=True)
        # One at a time, or two could each hold half of what both wait for.
        with FileLock(folder / "gate.lock"):
            while len(taken) < count:
                for core in allowed:
                    if core not in taken and len(taken) < count:
                        with suppress(Timeout):
                            held.enter_context(FileLock(folder / f"{core}.lock", timeout=0))
                            taken.append(core)
                if len(taken) < count:
                    time.sleep(_POLL_SECONDS)
    return sorted(taken)
