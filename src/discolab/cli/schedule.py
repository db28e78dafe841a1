from typing import Annotated

import typer

import discolab
from discolab.cli import options
from discolab.cli.options import option
from discolab.cli.output import call_and_print


def schedule(
    context: typer.Context,
    contacts: Annotated[str, option("N", "Contacts in a batch.")],
    partitions: Annotated[str, option("P", "Partitions of the filter.")],
    trials: Annotated[str | None, option("N", "Also simulate this many batches.")] = None,
    seed: Annotated[str | None, option("S", "Makes the simulation repeatable.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show how many requests each partition must get."""
    call_and_print(discolab.schedule, context)
