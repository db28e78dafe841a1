from typing import Annotated

import typer

import discolab
from discolab.cli import options
from discolab.cli.options import option
from discolab.cli.output import call_and_print


def cuckoo_failures(
    context: typer.Context,
    hashes: Annotated[str | None, option("K,K", "Hash functions: 2 or 3. Default: both.")] = None,
    items: Annotated[
        str | None, option("N,N", "Items in a table. Default: 16,64,256,1024.")
    ] = None,
    expansions: Annotated[
        str | None,
        option("E,E", "Slots an item. Default: 2 to 8 for two hashes, 1.1 to 1.5 for three."),
    ] = None,
    stash: Annotated[
        str | None, option("S,S", "Stash sizes. Default: 0,1,2 for two hashes, 0 for three.")
    ] = None,
    trials: Annotated[
        str | None, option("N", "Tables for each point. Default: 2^23 / items, but 16 at least.")
    ] = None,
    seed: Annotated[str | None, option("S", "Makes it repeatable.")] = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Simulate how often Cuckoo hashing fails. PIR-PSI's Eqs. 1 and 2 stand beside it."""
    call_and_print(discolab.cuckoo_failures, context)
