from typing import Annotated

import typer

import discolab
from discolab.cli import options
from discolab.cli.options import option
from discolab.cli.output import call_and_print


def audit(
    context: typer.Context,
    protocol: options.Protocol = None,
    oprf: options.Oprf = None,
    pir: options.Pir = None,
    updates: options.Updates = None,
    partitions: Annotated[str | None, option("P", "At the usual size. Default: 4.")] = None,
    hint_factor: options.HintFactor = None,
    bucket_size: options.BucketSize = None,
    tag_bits: options.TagBits = None,
    bin_factor: options.BinFactor = None,
    block_size: options.BlockSize = None,
    table_hashes: options.TableHashes = None,
    server_count: options.ServerCount = None,
    without: options.Without = None,
    users: Annotated[str | None, option("N", "At the usual size. Default: 2^18.")] = None,
    contacts: Annotated[str | None, option("N", "At the usual size. Default: 32.")] = None,
    trials: Annotated[
        str | None,
        option("N", "Of each case at a tiny size; more see fainter leaks. Default: 1024."),
    ] = None,
    seed: Annotated[str | None, option("S", "Repeats an audit.")] = None,
    as_json: options.Json = False,
) -> None:
    """Test whether a server's view gives the contacts away.

    It plays each server, at tiny sizes and at a usual one, and also checks the results and the
    declared bytes. Passing is evidence, not proof.
    """
    call_and_print(discolab.audit, context)
