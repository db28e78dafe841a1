"""Results for a terminal."""

import io

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from discolab.report.text import printable
from discolab.report.views import Grid, view
from discolab.results import Result

_TEXT_WIDTH = 100


def show(result: Result, console: Console) -> None:
    blocks = [block for block in view(result) if isinstance(block, str) or block.rows]
    for number, block in enumerate(blocks):
        if number:
            console.print()
        if isinstance(block, str):
            console.print(Text(printable(block)))
        else:
            console.print(Text(block.title, style="bold"))
            console.print(_table(block))


def to_text(result: Result) -> str:
    buffer = io.StringIO()
    show(result, Console(file=buffer, width=_TEXT_WIDTH, color_system=None, force_jupyter=False))
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def _table(grid: Grid) -> Table:
    table = Table(
        box=box.SIMPLE_HEAD if grid.columns else None,
        show_header=bool(grid.columns),
        show_edge=False,
        header_style="",
        padding=(0, 1) if grid.columns else (0, 0, 0, 1),
    )
    for name in grid.columns or [""] * len(grid.rows[0]):
        table.add_column(name, justify="right" if name in grid.numeric else "left", overflow="fold")
    for row in grid.rows:
        # Text objects, so that brackets in a name are not read as markup.
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table
