"""What to show of `audit`."""

from collections.abc import Iterable, Iterator, Sequence

from discolab.auditing.checks import Check
from discolab.report.blocks import Block, Grid, bullets
from discolab.report.views import blocks_of
from discolab.results.audits import AuditResult

_TOPICS = {"correctness": "right results", "bytes": "declared bytes", "order": "order of requests"}


@blocks_of.register
def _audit(result: AuditResult) -> Iterator[Block]:
    params, total = result.params, len(result.checks)
    failed = [check for check in result.checks if not check.passed]
    parts = f"{params['protocol']} with OPRF {params['oprf']}"
    parts += f" and PIR {params['pir']}" * bool(params["pir"])
    if failed:
        yield f"FAILED {len(failed)} of {total} checks: {parts}."
    else:
        yield f"Passed all {total} checks: {parts}. No leak was found."
    groups: dict[tuple[str, str], list[Check]] = {}
    for check in result.checks:
        subject = f"{check.server} server's view" if check.server else _TOPICS[check.topic]
        groups.setdefault((check.experiment, subject), []).append(check)
    yield Grid(
        "Checks",
        ["experiment", "what", "checks", "trials", "least p", "outcome"],
        [[*names, *_cells(checks)] for names, checks in groups.items()],
        ["checks", "trials", "least p"],
        note=(
            "A check of a view compares two things that a client might look up, with that many "
            f"trials of each. It fails below p = {result.significance:.0e}, so a flawless scheme "
            f"fails at most one audit in {1 / result.false_alarm_rate:,.0f}. "
            f"--seed {params['seed']} repeats this one."
        ),
    )
    yield bullets("What failed", list(_explanations(groups.values())))
    yield bullets("Not run", result.skipped)
    yield bullets("Limits", result.limits)


def _cells(checks: Sequence[Check]) -> Iterator[str]:
    p_values = [check.p_value for check in checks if check.p_value is not None]
    failed = sum(not check.passed for check in checks)
    yield from (str(len(checks)), f"{checks[0].trials:,}")
    yield (f"{min(p_values):.2g}" if min(p_values) > 1e-300 else "< 1e-300") if p_values else ""
    yield f"{failed} FAILED" if failed else "passed"


def _explanations(groups: Iterable[Sequence[Check]]) -> Iterator[str]:
    """The clearest of each group: its other failures mostly say the same."""
    for checks in groups:
        if failed := [check for check in checks if not check.passed]:
            clearest = min(failed, key=lambda check: check.p_value or 0)
            yield f"{clearest.experiment}: {clearest.explanation}"
