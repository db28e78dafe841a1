from typing import Annotated

import typer

import discolab
from discolab.cli import options
from discolab.cli.options import option
from discolab.cli.output import call_and_print


def reproduce(
    context: typer.Context,
    selection: Annotated[
        str | None,
        typer.Argument(
            metavar="PAPER[:TABLE]",
            help="hsw23, hsw23-slides, krs19, drrt18 or ss23; or errata, or one such as E7.",
        ),
    ] = None,
    measure: Annotated[
        bool, typer.Option("--measure", help="Also run the rows that discolab can. Takes minutes.")
    ] = False,
    max_users: Annotated[
        str | None, option("N", "The most to measure with. Default: 2^28.")
    ] = None,
    recorded: Annotated[
        str | None, option("NAME|FILE", "Show an earlier measurement: epyc, or a measured.json.")
    ] = None,
    out: Annotated[str | None, option("DIR", "Write Markdown, CSV, LaTeX and figures.")] = None,
    as_json: options.Json = False,
) -> None:
    """Recompute the papers' tables, cell by cell."""
    call_and_print(discolab.reproduce, context)
