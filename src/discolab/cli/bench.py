from typing import Annotated

import typer

import discolab
from discolab.cli import options
from discolab.cli.options import option
from discolab.cli.output import call_and_print


def bench(
    context: typer.Context,
    rows: Annotated[str | None, option("N", "Rows of the partition. Default: 2^24.")] = None,
    hint_factor: Annotated[str | None, option("F", "Default: 88, the paper's.")] = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Time the kernels, and this machine's AES and memory."""
    call_and_print(discolab.bench, context)
