"""What to show of `sweep` and `summarize`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from discolab.report.blocks import Block, Grid, bullets
from discolab.report.sweep_tables import (
    means_table,
    option_text,
    paybacks_table,
    ratios_table,
    setting_text,
)
from discolab.report.views import blocks_of, files_written
from discolab.results.sweeps import DryRun, Experiments, Summary, SweepResult
from discolab.sweeps.study import Study
from discolab.units import counted, format_bytes, format_seconds

_MOST_ROWS = 100
_MOST_ITEMS = 10


@blocks_of.register
def _sweep(result: SweepResult) -> Iterator[Block]:
    kept = f" They are in {result.path}." if result.path else ""
    yield (
        f"{counted(result.points, 'point')}: {result.done:,} done, {result.reused:,} reused, "
        f"{result.failed:,} failed.{kept}"
    )
    study = result._study
    yield from _study(study)
    failures = [f"{setting_text(f.options, study.keys)}: {f.error}" for f in result.failures]
    yield bullets("Failed", [text.lstrip(": ") for text in dict.fromkeys(failures)][:_MOST_ITEMS])


@blocks_of.register
def _summary(result: Summary) -> Iterator[Block]:
    yield " ".join([f"{counted(result.points, 'point')} of {result.kind}.", *result.notes])
    yield from _study(result._study)
    yield _shortened(ratios_table(result._study, result.ratios))
    yield from files_written(result.files)


@blocks_of.register
def _dry_run(result: DryRun) -> Iterator[Block]:
    yield (
        f"{counted(result.points, 'point')}, {result.reused:,} of them in the folder. The rest "
        f"take about {format_seconds(result.seconds)} in one job, and up to "
        f"{format_bytes(result.memory_bytes)} (modelled; a plug-in's own time is not counted)."
    )
    rows = [
        [
            *(option_text(forecast.options.get(key)) for key in result.keys),
            str(forecast.repeat),
            "" if forecast.seconds is None else format_seconds(forecast.seconds),
            "" if forecast.memory_bytes is None else format_bytes(forecast.memory_bytes),
            "in the folder" if forecast.reused else forecast.error or "",
        ]
        for forecast in result.forecasts
    ]
    figures = ["repeat", "time", "memory"]
    yield _shortened(
        Grid("Points", [*result.keys, *figures, ""], rows, figures), "--json has them all"
    )


@blocks_of.register
def _experiments(result: Experiments) -> Iterator[Block]:
    yield "Run one with: discolab sweep NAME --out DIR. With --quick, each takes seconds."
    rows = [[e.name, e.kind, e.full_scale, e.description] for e in result.experiments]
    yield Grid("Experiments", ["name", "kind", "takes", "about"], rows, ["takes"])


def _study(study: Study) -> Iterator[Block]:
    yield _shortened(means_table(study))
    yield _shortened(paybacks_table(study))
    # Shortcuts that differ only in their numbers are one shortcut.
    notes = dict.fromkeys(note for row in study.rows for note in row.shortcuts)
    kinds: dict[str, list[str]] = {}
    for note in notes:
        kinds.setdefault(re.sub(r"[\d,.^]+", "", note), []).append(note)
    texts = [first + " (For example.)" * bool(others) for first, *others in kinds.values()]
    yield bullets("Shortcuts and assumptions, of some or all points", texts)


def _shortened(grid: Grid, way_out: str = "summarize --out writes them all") -> Grid:
    if len(grid.rows) <= _MOST_ROWS:
        return grid
    note = f"The first {_MOST_ROWS} of {len(grid.rows):,} rows; {way_out}. {grid.note}"
    return replace(grid, rows=grid.rows[:_MOST_ROWS], note=note.strip())
