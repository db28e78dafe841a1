"""What to show of each result, as blocks that any medium can draw."""

from collections.abc import Iterator
from functools import singledispatch
from importlib import import_module

from discolab.report.blocks import Block
from discolab.results.base import Result


@singledispatch
def blocks_of(result: Result) -> Iterator[Block]:
    raise NotImplementedError(type(result))


def view(result: Result) -> Iterator[Block]:
    # Each module of results has its views in the module of the same name here.
    import_module(f"{__name__}.{type(result).__module__.rpartition('.')[2]}")
    return blocks_of(result)
