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
    save: Annotated[
        str | None, option("FILE.json", "Where the profile goes. Default: where `cost` finds it.")
    ] = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Time the kernels, AES and memory, and save this machine's profile."""
    call_and_print(discolab.bench, context)
