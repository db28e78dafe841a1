"""Prints a result."""

import json
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from discolab.results import Result


def emit(result: "Result", as_json: bool, *, passed: bool = True) -> None:
    if as_json:
        print(json.dumps(result.to_dict()))
    else:
        from rich.console import Console

        from discolab.report.terminal import show

        show(result, Console(highlight=False))
    if not passed:
        typer.echo("discolab: the outcome is not the plain intersection", err=True)
        raise typer.Exit(1)
