from typing import Annotated

import typer

import discolab
from discolab.cli import options
from discolab.cli.options import option
from discolab.cli.output import call_and_print


def run(
    context: typer.Context,
    config: Annotated[
        str | None,
        typer.Argument(metavar="PRESET|FILE.toml", help="hsw23, ss23, or a file of options."),
    ] = None,
    users: Annotated[str | None, option("N", "Registered users. Default: 2^20.")] = None,
    contacts: Annotated[str | None, option("N", "The client's contacts. Default: 1024.")] = None,
    real_users: Annotated[
        str | None, option("N", "Users sent through the PRF; the rest are filler.")
    ] = None,
    capacity: Annotated[
        str | None, option("N", "Contacts that a batch is padded to. Default: all of them.")
    ] = None,
    protocol: options.Protocol = None,
    oprf: options.Oprf = None,
    pir: options.Pir = None,
    updates: options.Updates = None,
    partitions: options.Partitions = None,
    hint_factor: options.HintFactor = None,
    bucket_size: options.BucketSize = None,
    tag_bits: options.TagBits = None,
    load_factor: options.LoadFactor = None,
    padding: Annotated[
        str | None, option("RULE", "Requests a partition: least (default) or paper.")
    ] = None,
    index: Annotated[
        bool | None,
        typer.Option(help="Whether the client spends 2 bytes a row to find hints quickly."),
    ] = None,
    rounds: Annotated[str | None, option("R", "Discoveries on one set of hints.")] = None,
    seed: Annotated[str | None, option("S", "Makes the run repeatable, and no key secret.")] = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Play every party on invented users, and check the outcome.

    Counts may be written 1048576, 2^20, 1e6 or 400M.
    """
    call_and_print(discolab.run, context)
