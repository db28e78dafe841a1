"""Stream a list of users that may not fit in memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from discolab.contacts.e164 import canonical_pattern, check_region
from discolab.contacts.entries import Entry, Skipped
from discolab.contacts.formats import NumberList, read_entries
from discolab.contacts.lines import read_lines
from discolab.contacts.spelling import read_field

BATCH_SIZE = 2**16


def stream_users(
    path: Path,
    region: str | None,
    *,
    on_skip: Callable[[Skipped], None],
    on_bytes_read: Callable[[int], None] | None = None,
) -> Iterator[NDArray[np.uint64]]:
    """Batches of E.164 numbers as integers, without the +, in file order and with their repeats.

    A bad region, file or header raises `InputError` at the call, before any batch is asked for.
    `on_bytes_read` receives increments that add up to the size of the file.
    """
    region = check_region(region)
    entries = read_entries(path, read_lines(path, on_bytes_read), region)
    if isinstance(entries, NumberList):
        return _batches(_listed_numbers(entries, region, on_skip))
    return _batches(_numbers(entries, region, on_skip))


def _listed_numbers(
    listed: NumberList, region: str | None, on_skip: Callable[[Skipped], None]
) -> Iterator[int]:
    """What `_numbers` gives, without building an entry for a line that is already E.164."""
    is_canonical = canonical_pattern().fullmatch
    for line in listed.lines:
        if is_canonical(line[1]):
            yield int(line[1])
        elif entry := listed.entry(line):
            yield from _numbers([entry], region, on_skip)


def _numbers(
    entries: Iterable[Entry | Skipped], region: str | None, on_skip: Callable[[Skipped], None]
) -> Iterator[int]:
    is_canonical = canonical_pattern().fullmatch
    for entry in entries:
        if isinstance(entry, Skipped):
            on_skip(entry)
            continue
        for line, field in entry.phones:
            if is_canonical(field):
                yield int(field)
                continue
            for result in read_field(line, field, region):
                if isinstance(result, Skipped):
                    on_skip(result)
                else:
                    yield int(result.e164)


def _batches(numbers: Iterator[int]) -> Iterator[NDArray[np.uint64]]:
    while (batch := np.fromiter(islice(numbers, BATCH_SIZE), dtype=np.uint64)).size:
        yield batch
