"""Holds each recomputed cell against the printed one."""

from dataclasses import dataclass
from typing import Literal

from discolab.ledger import Origin
from discolab.papers.cells import Printed, Sources, printed_cells
from discolab.papers.paper import Finding, Paper

Status = Literal["exact", "close", "erratum", "unexplained", "published"]

_FLOAT_NOISE = 1e-9


@dataclass(frozen=True, kw_only=True)
class Cell:
    paper: str
    table: str
    row: str
    column: str
    unit: str
    published: float
    printed: str
    """`published`, with the paper's digits."""
    recomputed: float | None
    corrected: float | None
    origin: Origin
    """Of `recomputed`, or `published` where there is none."""
    status: Status
    erratum: str | None
    fitted: bool
    as_expected: bool
    """False where a rule no longer gives what it should: a fault of ours, not of the paper."""
    note: str


def judge_paper(paper: Paper, cells: tuple[Printed, ...] | None = None) -> list[Cell]:
    cells = printed_cells() if cells is None else cells
    judged = []
    for printed in cells:
        if printed.place.paper == paper.name:
            sources = Sources(cells, without=printed.place)
            findings = (rules.apply(printed.place, sources) for rules in paper.rules)
            judged.append(_judge(printed, next(filter(None, findings), Finding()), paper))
    return judged


def _judge(printed: Printed, finding: Finding, paper: Paper) -> Cell:
    status = _status(printed, finding)
    reasons = {erratum.number: erratum.reason for erratum in paper.errata}
    notes = [
        "" if status else "The formula does not give the printed value.",
        reasons[finding.erratum] if finding.erratum else "",
        finding.note,
        "The formula is fitted." if finding.fitted else "",
        _closeness(printed, finding) if status == "close" else "",
    ]
    place = printed.place
    return Cell(
        paper=place.paper,
        table=place.table,
        row=place.row,
        column=place.column,
        unit=place.unit,
        published=printed.value,
        printed=printed.text if printed.relation == "=" else printed.relation + printed.text,
        recomputed=finding.recomputed,
        corrected=finding.corrected,
        origin="published" if finding.recomputed is None else "modelled",
        status=status or "unexplained",
        erratum=f"E{finding.erratum}" if finding.erratum else None,
        fitted=finding.fitted,
        as_expected=status is not None,
        note=" ".join(filter(None, notes)),
    )


def _status(printed: Printed, finding: Finding) -> Status | None:
    """None where the finding does not hold."""
    agreement = _agreement(printed, finding)
    if finding.unexplained:
        return None if agreement == "exact" else "unexplained"
    if finding.corrected is not None and _rounds_to(printed, finding.corrected, finding):
        return None
    if finding.recomputed is None:
        return None if printed.kind == "derived" else "published"
    if finding.corrected is not None:
        return "erratum" if agreement or finding.recomputed == finding.corrected else None
    return agreement


def _agreement(printed: Printed, finding: Finding) -> Literal["exact", "close"] | None:
    if (value := finding.recomputed) is None:
        return None
    if _rounds_to(printed, value, finding):
        return "exact"
    if printed.relation in "<>" and (value < printed.value) != (printed.relation == "<"):
        return None
    allowed = finding.slack + finding.tolerance * abs(value) + _digit(printed) / 2
    return "close" if abs(value - printed.value) <= allowed + _FLOAT_NOISE else None


def _rounds_to(printed: Printed, value: float, finding: Finding) -> bool:
    digit = _digit(printed)
    middle = printed.value + (digit / 2 if finding.rounding == "down" else 0)
    return abs(value - middle) <= digit / 2 + _FLOAT_NOISE


def _digit(printed: Printed) -> float:
    return float(10**-printed.decimals)


def _closeness(printed: Printed, finding: Finding) -> str:
    bounds = [f"{100 * finding.tolerance:g}%"] * bool(finding.tolerance)
    bounds += [f"{finding.slack:g} {printed.place.unit}"] * bool(finding.slack)
    return f"Within {' plus '.join(bounds)}."
