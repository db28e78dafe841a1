from typing import Annotated

import typer

import discolab
from discolab.cli import options
from discolab.cli.options import option
from discolab.cli.output import call_and_print


@options.taking(options.filter_options, options.pir_psi_options, options.variant_options)
def run(
    context: typer.Context,
    config: options.Config = None,
    users: options.Users = None,
    contacts: options.Contacts = None,
    real_users: Annotated[
        str | None, option("N", "Users sent through the PRF; the rest are filler.")
    ] = None,
    capacity: options.Capacity = None,
    protocol: options.Protocol = None,
    oprf: options.Oprf = None,
    pir: options.Pir = None,
    updates: options.Updates = None,
    padding: options.Padding = None,
    index: options.Index = None,
    prepare: options.Prepare = None,
    compression: options.Compression = None,
    network: options.Network = None,
    rounds: Annotated[str | None, option("R", "Discoveries on one set of hints.")] = None,
    seed: Annotated[str | None, option("S", "Makes the run repeatable, and no key secret.")] = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Play every party on invented users, and check the outcome.

    Counts may be written 1048576, 2^20, 1e6 or 400M.
    """
    call_and_print(discolab.run, context)
