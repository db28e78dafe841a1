from typing import Annotated

import typer

import discolab
from discolab.cli import options
from discolab.cli.options import option
from discolab.cli.output import call_and_print


@options.taking(options.filter_options, options.pir_psi_options)
def build(
    context: typer.Context,
    users: Annotated[
        str, typer.Argument(metavar="USERS_FILE", help="One number a line, CSV or vCard.")
    ],
    out: Annotated[str, option("DIR", "A new or empty folder.")],
    region: options.Region = None,
    pad_to: Annotated[
        str | None, option("N", "Add filler up to N entries, to hide the true count.")
    ] = None,
    protocol: options.Protocol = None,
    oprf: options.Oprf = None,
    pir: options.Pir = None,
    updates: options.Updates = None,
    layer_pir: options.LayerPir = None,
    merge_every: options.MergeEvery = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Build a database from a file of users."""
    call_and_print(discolab.build, context)
