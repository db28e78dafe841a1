"""Whether a PIR scheme moves its real requests to one end of a batch.

No view shows this while the dummies are flawless. So the audit damages one end of the answers, and
sees how often that spoils a real lookup.
"""

import numpy as np

from discolab.arrays import Table
from discolab.auditing.checks import SIGNIFICANCE, Check, excess_p_value
from discolab.auditing.stage import Stage
from discolab.errors import DiscolabError
from discolab.pir.interface import DUMMY, PirScheme

_BATCH = 8
_ENDS = ("first", "last")


def check_order(scheme: PirScheme, trials: int, stage: Stage) -> Check:
    table = stage.random_table(scheme.shape.rows, scheme.shape.row_bytes)
    spoiled = {(end, alone): 0 for end in _ENDS for alone in (True, False)}
    for _ in stage.steps(range(trials), "order"):
        hints = scheme.make_hints(table, stage.task)
        for end, alone in spoiled:
            spoiled[end, alone] += _is_spoiled(scheme, table, hints, end, alone, stage)
    # One-sided, since in a full batch the damage can also spread from one lookup to the next.
    least, end = min(
        (excess_p_value(spoiled[end, True], spoiled[end, False], trials), end) for end in _ENDS
    )
    p_value = min(1.0, len(_ENDS) * least)
    explanation = (
        f"Real requests come {end}. Damage to the {end} 1/{_BATCH} of the answers spoiled a lookup "
        f"among {_BATCH - 1} dummies in {spoiled[end, True]:,} of {trials:,} trials, and one among "
        f"other lookups in {spoiled[end, False]:,}. A server then knows where to look, and any "
        "flaw in the dummies gives it the load. Keep the order of the rows: it is already random."
    )
    return Check(
        name=f"{stage.name}: real requests may be anywhere in a batch",
        p_value=p_value,
        passed=p_value >= SIGNIFICANCE,
        topic="order",
        experiment=stage.name,
        trials=trials,
        explanation=explanation if p_value < SIGNIFICANCE else None,
    )


def _is_spoiled(
    scheme: PirScheme, table: Table, hints: bytes, end: str, alone: bool, stage: Stage
) -> bool:
    rows, watched = stage.random.integers(len(table), size=_BATCH), stage.random.integers(_BATCH)
    row = rows[watched]
    if alone:
        rows[np.arange(_BATCH) != watched] = DUMMY
    client = scheme.client(hints)
    offline, online = (
        _damaged(scheme.answer(table, request, stage.task), end, stage)
        for request in client.request(rows, stage.task)
    )
    try:
        records, _ = client.reconstruct(offline, online, stage.task)
    except DiscolabError:  # A scheme that notices the damage says nothing of where its lookup is.
        return False
    return not np.array_equal(records[watched], table[row])


def _damaged(answer: bytes, end: str, stage: Stage) -> bytes:
    noise = stage.task.random_bytes(len(answer) // _BATCH)
    kept = len(answer) - len(noise)
    return noise + answer[len(noise) :] if end == "first" else answer[:kept] + noise
