"""What a worker does with a chunk of points."""

import json
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any

from discolab.errors import DiscolabError
from discolab.machine import describe_machine, reset_peak_rss, usable_cores
from discolab.sweeps.cores import own_cores
from discolab.sweeps.kind import Kind, Options
from discolab.sweeps.metrics import Row, row_of
from discolab.sweeps.parcels import Parcel
from discolab.sweeps.points import Point

FORMAT = 1

Finished = tuple[bytes, Row]
"""A point's line in the results file, and its figures."""


@dataclass(frozen=True)
class Chunk:
    kind: Kind
    points: Sequence[Point]
    parcels: Mapping[str, Parcel]
    sharers: int = 1
    """The workers among which a machine's cores are divided, where a point names no threads."""


def work(chunk: Chunk) -> list[Finished]:
    paths = {digest: parcel.unpacked() for digest, parcel in chunk.parcels.items()}
    with redirect_stdout(sys.stderr):  # Whatever a plug-in prints stays out of the result.
        return [_attempt(chunk, point, point.local_options(paths)) for point in chunk.points]


def failure(kind: Kind, point: Point, reason: str) -> Finished:
    return _finished(kind, point, {"status": "failed", "error": reason, "result": None})


def _attempt(chunk: Chunk, point: Point, options: Options) -> Finished:
    try:
        with _undisturbed(chunk, options) as (options, cores):
            started = time.time()
            result = chunk.kind.execute(options, point.seed)
            timing = {"started": started, "seconds": time.time() - started, "cores": cores}
        return _finished(
            chunk.kind, point, {"status": "done", "error": None, **timing, "result": result}
        )
    except DiscolabError as error:
        return failure(chunk.kind, point, str(error))
    except Exception as error:  # One point's fault must not end the sweep.
        return failure(chunk.kind, point, f"{error!r:.300}")


@contextmanager
def _undisturbed(chunk: Chunk, options: Options) -> Iterator[tuple[Options, list[int] | None]]:
    if not chunk.kind.timed:
        yield options, None
        return
    options = {"threads": max(1, usable_cores() // chunk.sharers), **options}
    with own_cores(options["threads"], chunk.kind.needs(options).memory_bytes) as cores:
        reset_peak_rss()
        yield options, cores


def _finished(kind: Kind, point: Point, outcome: Mapping[str, Any]) -> Finished:
    record = {"format": FORMAT, "kind": kind.name, **vars(point), **_provenance(), **outcome}
    return json.dumps(record, allow_nan=False).encode() + b"\n", row_of(record)


@cache
def _provenance() -> dict[str, object]:
    return {"version": metadata.version("discolab"), "machine": describe_machine()}
