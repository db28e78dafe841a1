from typing import Annotated

import typer

import discolab
from discolab.cli import options
from discolab.cli.options import option
from discolab.cli.output import call_and_print


def discover(
    context: typer.Context,
    contacts: Annotated[
        str, typer.Argument(metavar="CONTACTS_FILE", help="vCard, CSV, or one number a line.")
    ],
    db: Annotated[str | None, option("DIR", "A folder that discolab build made.")] = None,
    servers: Annotated[
        str | None, option("OFFLINE,ONLINE", "Instead of --db: each as HOST:PORT. One for krs19.")
    ] = None,
    ca: Annotated[str | None, option("FILE", "The authority of the servers' certificates.")] = None,
    insecure: options.Insecure = False,
    state: Annotated[str | None, option("DIR", "Keep the hints here for next time.")] = None,
    region: options.Region = None,
    capacity: Annotated[
        str | None, option("N", "Contacts that a batch is padded to. Default: 1024.")
    ] = None,
    new_contacts: options.NewContacts = None,
    lazy: Annotated[
        bool, typer.Option("--lazy", help="Allow for edits at each lookup, not in all the hints.")
    ] = False,
    prepare: options.Prepare = None,
    compression: options.Compression = None,
    network: options.Network = None,
    timeout: Annotated[str | None, option("TIME", "For a silent server. Default: 600s.")] = None,
    oprf: options.StoredOprf = None,
    pir: options.StoredPir = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Find which contacts of an address book are registered."""
    call_and_print(discolab.discover, context)
