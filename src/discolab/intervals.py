"""Means of repeats, with 95% intervals."""

import math
import statistics
from collections.abc import Sequence

from scipy.special import stdtrit

CONFIDENCE = 0.95


def interval(values: Sequence[float]) -> tuple[float, float | None, float | None]:
    """The mean, and the ends of Student's interval if there are two values or more."""
    if len(values) == 1:
        return float(values[0]), None, None
    mean = float(statistics.mean(values))
    reach = student_quantile(len(values) - 1) * statistics.stdev(values) / math.sqrt(len(values))
    return mean, mean - reach, mean + reach


def student_quantile(freedom: float) -> float:
    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2))
