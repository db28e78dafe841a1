"""Results for a notebook."""

from collections.abc import Sequence
from html import escape

from discolab.report.blocks import Grid
from discolab.report.text import printable
from discolab.report.views import view
from discolab.results.base import Result


def to_html(result: Result) -> str:
    return "\n".join(
        f"<p>{_text(block)}</p>" if isinstance(block, str) else _table(block)
        for block in view(result)
        if isinstance(block, str) or block.rows
    )


def _text(text: str) -> str:
    # A notebook reads a bare dollar sign as the start of a formula.
    return escape(printable(text)).replace("$", "<span>$</span>")


def _table(grid: Grid) -> str:
    right = {column for column, name in enumerate(grid.columns) if name in grid.numeric}

    def line(tag: str, cells: Sequence[str], number: int = -1) -> str:
        html = ""
        for column, cell in enumerate(cells):
            side = "right" if column in right else "left"
            text = f"<b>{_text(cell)}</b>" if (number, column) in grid.bold else _text(cell)
            html += f'<{tag} style="text-align:{side}">{text}</{tag}>'
        return f"<tr>{html}</tr>"

    head = f"<thead>{line('th', grid.flat_columns)}</thead>" if grid.columns else ""
    body = "".join(line("td", row, number) for number, row in enumerate(grid.rows))
    lead, note = (f"<p>{_text(text)}</p>" * bool(text) for text in (grid.lead, grid.full_note))
    table = f"<table>{head}<tbody>{body}</tbody></table>"
    return f"<p><b>{_text(grid.title)}</b></p>{lead}{table}{note}"
