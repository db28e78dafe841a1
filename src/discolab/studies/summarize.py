"""`summarize`: a folder of a sweep's results as tables and plots."""

import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from discolab.errors import InputError
from discolab.report.documents import to_csv, to_latex, to_markdown
from discolab.report.folder import Folder
from discolab.report.sweep_tables import means_table, option_text, paybacks_table, ratios_table
from discolab.results.sweeps import Summary
from discolab.store.files import as_path
from discolab.sweeps import statistics
from discolab.sweeps.folder import read_results
from discolab.sweeps.metrics import Row
from discolab.sweeps.paybacks import paybacks
from discolab.sweeps.study import Study
from discolab.units import counted

_Path = str | os.PathLike[str]


def summarize(
    results: _Path,
    *,
    against: _Path | None = None,
    metrics: Sequence[str] | str | None = None,
    x: str | None = None,
    out: _Path | None = None,
) -> Summary:
    """The means of a sweep's repeats, with 95% intervals, and their ratios to those `against`.

    `out` is a folder for CSV, Parquet, Markdown, LaTeX and a plot of `metrics` against `x`.
    """
    study, notes = _read(results, "results")
    study = study.showing(x, metrics or ())
    ratios: list[statistics.Ratio] = []
    if against is not None:
        baseline, more = _read(against, "against")
        keys = {key for row in (*study.rows, *baseline.rows) for key in row.options}
        study, baseline = (
            Study(s.label, statistics.with_defaults(s.rows, keys)) for s in (study, baseline)
        )
        ratios = _compare(study, baseline)
        if unmatched := len(study.means) - len(ratios):
            notes.append(f"{counted(unmatched, 'mean')} had no counterpart, or one of zero.")
        notes += [
            *(f"In the other folder: {note}" for note in more),
            *_differences(study.rows, baseline.rows),
        ]
    summary = Summary(
        kind=study.label.command,
        points=len(study.rows),
        means=tuple(study.means),
        ratios=tuple(ratios),
        paybacks=tuple(paybacks(study)),
        notes=tuple(notes),
        _study=study,
    )
    return summary if out is None else _write(summary, study, Folder(out))


def _read(folder: _Path, name: str) -> tuple[Study, list[str]]:
    label, rows, unreadable = read_results(as_path(folder, name))
    current = statistics.current(rows, label.digests)
    counts = {
        "failed": counted(sum(bool(row.error) for row in current), "point"),
        "could not be read": counted(unreadable, "line"),
        "of an earlier plug-in or profile left out": counted(len(rows) - len(current), "point"),
    }
    notes = [f"{count} {fate}." for fate, count in counts.items() if not count.startswith("0 ")]
    notes += [f"The first failure: {row.error}." for row in current if row.error][:1]
    return Study(label, statistics.with_defaults(current, Study(label, current).keys)), notes


def _compare(study: Study, baseline: Study) -> list[statistics.Ratio]:
    """An option that has one value in each folder is what is being compared."""
    theirs = statistics.means(baseline.rows, list(study.metrics))
    keys = list(dict.fromkeys([*study.keys, *baseline.keys]))
    if not (ratios := list(statistics.ratios(study.means, theirs, keys))):
        raise InputError(f"the two folders share no setting of {', '.join(keys)} and no metric")
    return ratios


def _differences(ours: Sequence[Row], theirs: Sequence[Row]) -> Iterator[str]:
    def values(rows: Sequence[Row], name: str) -> set[object]:
        return {vars(row).get(name, row.options.get(name)) for row in rows}

    options = dict.fromkeys(key for row in (*ours, *theirs) for key in row.options)
    for name in ("kind", "processor", "version", *options):
        first, second = values(ours, name), values(theirs, name)
        if first != second and (name not in options or len(first) == len(second) == 1):
            texts = (", ".join(sorted(map(option_text, side))) for side in (first, second))
            yield "The folders differ in {}: {} against {}.".format(name, *texts)


def _write(summary: Summary, study: Study, folder: Folder) -> Summary:
    from discolab.report.plots.sweeps import plot_study, why_no_plot

    for stale in (
        "ratios.md",
        "ratios.tex",
        "paybacks.md",
        "paybacks.tex",
        "means.pdf",
        "means.png",
    ):
        folder.remove(stale)
    frame, parquet = study.frame(), io.BytesIO()
    frame.to_parquet(parquet)
    folder.write("points.parquet", parquet.getvalue())
    cells = frame.astype(object).where(frame.notna(), "")
    folder.write("points.csv", to_csv(list(frame.columns), cells.itertuples(index=False)))
    figures = ["metric", "repeats", "mean", "low", "high", "origin"]
    lines = (
        [*map(mean.options.get, study.keys), *(getattr(mean, name) for name in figures)]
        for mean in study.means
    )
    folder.write("means.csv", to_csv([*study.keys, *figures], lines))
    tables = {
        "means": means_table(study),
        "ratios": ratios_table(study, summary.ratios),
        "paybacks": paybacks_table(study),
    }
    for stem, grid in tables.items():
        if grid.rows:
            folder.write(f"{stem}.md", to_markdown([grid]))
            folder.write(f"{stem}.tex", to_latex(grid))
    if fault := why_no_plot(study):
        summary = replace(summary, notes=(*summary.notes, f"{fault.capitalize()}."))
    else:
        folder.draw("means", plot_study(study))
    return replace(summary, files=tuple(folder.written))
