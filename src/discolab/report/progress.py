"""Progress bars on standard error, for work that turns out to take a while."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

from discolab.runner import ProgressBars, no_bars
from discolab.task import Reporter

_QUIET_SECONDS = 0.5


def progress_bars(wanted: bool) -> ProgressBars:
    """Bars only where somebody watches: in a terminal."""
    watched = wanted and sys.stderr is not None and sys.stderr.isatty()
    return _bar if watched else no_bars


@contextmanager
def _bar(title: str) -> Iterator[Reporter]:
    progress = Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=5
    )
    task = progress.add_task(title, total=1.0)
    visible_from = time.monotonic() + _QUIET_SECONDS
    lock = threading.Lock()

    def report(fraction: float) -> None:
        if time.monotonic() >= visible_from:
            with lock:
                progress.update(task, completed=fraction)
                progress.start()

    try:
        yield report
    finally:
        if progress.live.is_started:
            progress.stop()
