"""What `reproduce` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from discolab.papers.hsw23.simulation import CurvePoint
from discolab.papers.measurements import Measurement
from discolab.papers.paper import Figure
from discolab.papers.verdicts import Cell
from discolab.results.base import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class ErratumReport:
    name: str
    paper: str
    where: str
    reason: str
    evidence: str
    figures: tuple[Figure, ...]


@dataclass(frozen=True)
class WordTable:
    paper: str
    table: str
    rows: tuple[Mapping[str, str], ...]


@dataclass(frozen=True, kw_only=True, repr=False)
class Reproduction(Result):
    selection: str | None
    as_expected: bool
    """False if a formula no longer gives a cell that it should."""
    cells: tuple[Cell, ...]
    word_tables: tuple[WordTable, ...]
    errata: tuple[ErratumReport, ...]
    measurements: tuple[Measurement, ...]
    machine: Mapping[str, Any] | None
    """That of the measurements."""
    figure_2: tuple[CurvePoint, ...]
    """The simulation behind DISCO's Fig. 2, if its Table 2 is among the cells."""
    files: tuple[str, ...] = ()

    @property
    def failure(self) -> str | None:
        return None if self.as_expected else "a formula no longer gives its published cell"

    def plot(self) -> "Sequence[Axes]":
        """Measurements beside the published values; for `hsw23:2`, the paper's Fig. 2; or else how
        far off each recomputed cell is."""
        from discolab.report.plots.papers import plot_agreement, plot_measurements
        from discolab.report.plots.updates import plot_figure_2

        if self.measurements:
            return plot_measurements(self)
        if self.figure_2 and {cell.table for cell in self.cells} == {"2"}:
            return plot_figure_2(self.figure_2)
        return plot_agreement(self)

    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        return Cell, self.cells
