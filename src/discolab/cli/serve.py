import logging
import signal
from contextlib import suppress
from typing import Annotated

import typer

import discolab
from discolab.cli import options
from discolab.cli.options import option
from discolab.cli.output import call_and_print


def serve(
    context: typer.Context,
    db: Annotated[str, typer.Argument(metavar="DIR", help="A folder that discolab build made.")],
    role: Annotated[str, option("ROLE", "offline, which holds the key, or online.")],
    listen: Annotated[
        str | None, option("HOST:PORT", "Default: 127.0.0.1:0, which is any free port.")
    ] = None,
    cert: Annotated[str | None, option("FILE", "A certificate and its key, for TLS.")] = None,
    key: Annotated[str | None, option("FILE", "The key, if it is in a file of its own.")] = None,
    peer: Annotated[
        str | None, option("HOST:PORT", "The online server, for PIR-PSI's offline one.")
    ] = None,
    ca: Annotated[str | None, option("FILE", "The authority of the peer's certificate.")] = None,
    insecure: options.Insecure = False,
    max_contacts: Annotated[str | None, option("N", "In a request. Default: 65536.")] = None,
    quota: Annotated[
        str | None, option("N", "Numbers that a client may test a day. Default: 2^20.")
    ] = None,
    max_message: Annotated[str | None, option("SIZE", "Of a request. Default: 64MiB.")] = None,
    max_connections: Annotated[str | None, option("N", "Default: 512.")] = None,
    max_per_client: Annotated[str | None, option("N", "Connections. Default: 128.")] = None,
    idle_seconds: Annotated[
        str | None, option("N", "Until a silent client is dropped. Default: 120.")
    ] = None,
    hints_at_once: Annotated[
        str | None, option("N", "Requests for hints that are worked on together. Default: 2.")
    ] = None,
    oprf: options.StoredOprf = None,
    pir: options.StoredPir = None,
    threads: options.Threads = None,
) -> None:
    """Serve a database in one role, until Ctrl-C."""
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.INFO)
    with discolab.serve(**context.params) as server, suppress(KeyboardInterrupt):
        # A shell starts a job in the background with SIGINT ignored.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        print(f"listening on {server.address}", flush=True)
        server.wait()


def certify(
    context: typer.Context,
    out: Annotated[str, option("DIR", "A folder for the three files.")],
    hosts: Annotated[
        str | None, option("A,B", "The servers' names or addresses, beside loopback.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Make a test authority, and a TLS certificate for each server."""
    call_and_print(discolab.certify, context)
