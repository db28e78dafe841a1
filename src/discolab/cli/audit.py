from typing import Annotated

import typer

import discolab
from discolab.cli import options
from discolab.cli.options import option
from discolab.cli.output import call_and_print


@options.taking(options.filter_options, options.pir_psi_options, options.variant_options)
def audit(
    context: typer.Context,
    protocol: options.Protocol = None,
    oprf: options.Oprf = None,
    pir: options.Pir = None,
    updates: options.Updates = None,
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
    declared bytes. It uses 4 partitions unless told otherwise. Passing is evidence, not proof.
    """
    call_and_print(discolab.audit, context)
