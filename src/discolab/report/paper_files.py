"""The files that `reproduce` writes."""

import dataclasses

from discolab.papers.measurements import Recording
from discolab.papers.verdicts import Cell
from discolab.report.documents import to_csv, to_latex, to_markdown
from discolab.report.folder import Folder
from discolab.report.paper_tables import as_data, paper_tables
from discolab.report.views.papers import errata_in_full
from discolab.results.papers import Reproduction


def write_reproduction(result: Reproduction, folder: Folder) -> None:
    from discolab.report.plots.papers import plot_agreement, plot_measurements, timings
    from discolab.report.plots.updates import plot_figure_2

    if result.measurements and result.machine:
        recording = Recording(machine=dict(result.machine), measurements=result.measurements)
        folder.write("measured.json", recording.to_bytes())
    if timings(result):
        folder.draw("measured", plot_measurements(result))
    for (paper, table), grid in paper_tables(result).items():
        stem = f"{paper}-{'table-' * table.isdigit()}{table}"
        folder.write(f"{stem}.md", to_markdown([grid]))
        folder.write(f"{stem}.csv", to_csv(*as_data(grid)))
        folder.write(f"{stem}.tex", to_latex(grid))
    columns = [field.name for field in dataclasses.fields(Cell)]
    folder.write("cells.csv", to_csv(columns, map(dataclasses.astuple, result.cells)))
    if result.figure_2:
        folder.draw("hsw23-figure-2", plot_figure_2(result.figure_2))
    if result.errata:
        folder.write("errata.md", to_markdown(errata_in_full(result.errata)))
    if any(cell.recomputed is not None for cell in result.cells):
        folder.draw("agreement", plot_agreement(result))
