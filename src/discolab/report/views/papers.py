"""What to show of `reproduce`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from discolab.papers.catalogue import PAPERS, select
from discolab.papers.verdicts import Cell, Status
from discolab.report.blocks import Block, Grid, bullets
from discolab.report.paper_tables import paper_tables
from discolab.report.views import blocks_of, files_written
from discolab.results.papers import ErratumReport, Reproduction
from discolab.units import counted


@blocks_of.register
def _reproduction(result: Reproduction) -> Iterator[Block]:
    if select(result.selection).errata:
        yield f"{counted(len(result.errata), 'erratum', 'errata')}, each with computed evidence."
        yield from errata_in_full(result.errata)
    else:
        tables = paper_tables(result)
        papers = dict.fromkeys(paper for paper, _ in tables)
        yield f"{counted(len(result.cells), 'published cell')}, with what the formulas give."
        yield bullets("Papers", [f"{paper}: {PAPERS[paper].citation}" for paper in papers])
        yield from tables.values()
        yield bullets(
            "Errata; for the evidence: discolab reproduce errata",
            [f"{e.name} ({e.paper}, {e.where}): {e.reason}" for e in result.errata],
        )
        yield _unexplained(result.cells)
        yield _counts(result.cells)
    yield from files_written(result.files)


def errata_in_full(errata: Sequence[ErratumReport]) -> Iterator[Block]:
    for erratum in errata:
        columns = ["", "printed", "computed", "unit"]
        rows = [[f.what, f.printed, f"{f.value:,.{f.decimals}f}", f.unit] for f in erratum.figures]
        yield Grid(
            f"{erratum.name}: {erratum.paper}, {erratum.where}",
            columns,
            rows,
            columns[1:3],
            lead=f"{erratum.reason} {erratum.evidence}",
            note=f"Command: discolab reproduce {erratum.name}",
        )


def _unexplained(cells: Sequence[Cell]) -> Grid:
    notes = Counter((c.paper, c.table, c.note) for c in cells if c.status == "unexplained")
    return bullets(
        "Unexplained",
        [
            f"{paper}:{table}, {counted(n, 'cell')}: {note}"
            for (paper, table, note), n in notes.items()
        ],
    )


def _counts(cells: Sequence[Cell]) -> Grid:
    statuses = get_args(Status)
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(cell.paper, []).append(cell)
    groups |= {"all": list(cells)} if len(groups) > 1 else {}
    rows = []
    for name, group in groups.items():
        counts = Counter(cell.status for cell in group)
        rows.append([name, f"{len(group):,}", *(str(counts[status]) for status in statuses)])
    note = "A published cell is a timing or a quotation, which no formula gives."
    return Grid("Cells", ["paper", "cells", *statuses], rows, ["cells", *statuses], note=note)
