import typer

import discolab
from discolab.cli import options
from discolab.cli.output import call_and_print


def demo(context: typer.Context, as_json: options.Json = False) -> None:
    """Look up a sample address book among a million users."""
    call_and_print(discolab.demo, context)
