"""What to show of each result, as blocks that any medium can draw."""

from collections.abc import Iterator, Sequence
from functools import singledispatch
from importlib import import_module
from pathlib import Path

from discolab.report.blocks import Block
from discolab.results.base import Result
from discolab.units import counted


@singledispatch
def blocks_of(result: Result) -> Iterator[Block]:
    raise NotImplementedError(type(result))


def view(result: Result) -> Iterator[Block]:
    # Each module of results has its views in the module of the same name here.
    import_module(f"{__name__}.{type(result).__module__.rpartition('.')[2]}")
    return blocks_of(result)


def files_written(files: Sequence[str]) -> Iterator[Block]:
    if files:
        yield f"Wrote {counted(len(files), 'file')} to {Path(files[0]).parent}."
