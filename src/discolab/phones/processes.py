"""Calls to other programs, which may hang and may print anything."""

import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from discolab.errors import InputError, ProtocolError
from discolab.units import format_seconds

_MOST_OUTPUT_BYTES = 2**28
_MOST_SHOWN = 400


@dataclass(frozen=True)
class Finished:
    status: int
    output: str
    errors: str

    @property
    def complaint(self) -> str:
        return shown(self.errors.strip() or self.output) or f"exit status {self.status}"


def call(command: Sequence[str], name: str, seconds: float, folder: Path | None = None) -> Finished:
    # Files, since a daemon that adb starts could hold a pipe open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                cwd=folder,
                timeout=seconds,
                start_new_session=True,  # Ctrl-C reaches us alone, so a clean-up can finish.
            )
        except subprocess.TimeoutExpired:
            raise ProtocolError(f"{name} did not finish in {format_seconds(seconds)}") from None
        except OSError as error:
            raise InputError(f"cannot run {command[0]}: {error.strerror}") from None
        return Finished(done.returncode, _text_in(output), _text_in(errors))


def shown(text: str) -> str:
    """One short line, with nothing in it that a terminal would obey."""
    line = " ".join(text.split())
    line = line if len(line) <= _MOST_SHOWN else line[:_MOST_SHOWN] + "..."
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds Ctrl-C and its like back until the block ends."""
    caught: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if is_main and signal.getsignal(number) is not None
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


def _text_in(file: IO[bytes]) -> str:
    file.seek(0)
    # Before Android 7, adb's shell is a terminal, which ends lines with CRLF.
    return file.read(_MOST_OUTPUT_BYTES).decode(errors="replace").replace("\r", "")
