"""Options that several commands share. Values stay text here; `params` reads and checks them."""

from typing import Annotated

import typer
from typer.models import OptionInfo


def option(metavar: str, description: str) -> OptionInfo:
    info: OptionInfo = typer.Option(metavar=metavar, help=description, show_default=False)
    return info


Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Threads = Annotated[str | None, option("T", "Threads to use. Default: all cores.")]
Region = Annotated[
    str | None, option("CODE", "The country of numbers without a country code, such as US.")
]
Protocol = Annotated[str | None, option("NAME", "disco.")]
Oprf = Annotated[str | None, option("NAME", "dh (default), none, or FILE.py:Class.")]
Pir = Annotated[str | None, option("NAME", "checklist (default), or FILE.py:Class.")]
Updates = Annotated[str | None, option("NAME", "in-place (default) or rebuild.")]
Partitions = Annotated[str | None, option("P", "A power of two. Default: from the sizes.")]
HintFactor = Annotated[
    str | None, option("F", "A row is in no hint with probability e^-F. Default: 28.")
]
BucketSize = Annotated[str | None, option("B", "Tags in a bucket of the filter. Default: 3.")]
TagBits = Annotated[str | None, option("V", "Bits in a tag. Default: 32.")]
LoadFactor = Annotated[str | None, option("L", "The filter's highest load. Default: 0.9.")]
