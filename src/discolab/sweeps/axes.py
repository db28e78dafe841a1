"""The values of one option: a list or a range, each value checked and in one spelling."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

import numpy as np

from discolab.errors import InputError, nearest
from discolab.sweeps.kind import Kind

MAX_POINTS = 10**6
DEFAULT = "default"
"""In place of a value: leave the option out."""

_RANGE_KEYS = ("from", "to", "step", "times")


class Range(Sequence[float]):
    """Counted without being listed, so that one far too long is refused at once."""

    def __init__(self, kind: Kind, key: str, table: Mapping[str, object]) -> None:
        if unknown := [name for name in table if name not in _RANGE_KEYS]:
            way_out = nearest(str(unknown[0]), _RANGE_KEYS)
            raise InputError(f"the range of {key} has no key {unknown[0]!r:.80}; {way_out}")
        if not {"from", "to"} <= table.keys() or {"step", "times"} <= table.keys():
            raise InputError(f"the range of {key} needs from and to, and may have step or times")
        self._first, last = (
            _number(key, value_of(kind, key, table[end])) for end in ("from", "to")
        )
        self._geometric = "times" in table
        stride = table.get("times", table.get("step", 1))
        if isinstance(stride, str) and not self._geometric:
            stride = value_of(kind, key, stride)
        self._stride = _number(key, stride)
        least = 1 if self._geometric else 0
        if self._stride <= least or last < self._first or (self._geometric and self._first <= 0):
            raise InputError(
                f"the range of {key} does not rise: it needs from at most to, and a step above 0, "
                "or times above 1 and from above 0"
            )
        if self._geometric:
            steps = math.floor((last / self._first).ln() / self._stride.ln() + Decimal("1e-9"))
        else:
            steps = math.floor((last - self._first) / self._stride)
        self._length = min(steps + 1, 2**62)
        self._whole = isinstance(value_of(kind, key, table["from"]), int)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, place: int) -> float:  # type: ignore[override]
        if place >= self._length:
            raise IndexError(place)
        first, stride = self._first, self._stride
        value = first * stride**place if self._geometric else first + stride * place
        return round(value) if self._whole else float(value)


def _number(key: str, value: object) -> Decimal:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise InputError(f"the range of {key} has {value!r:.80}, which is no number")
    return Decimal(str(value))


def is_many(values: object) -> bool:
    return isinstance(values, list | tuple | range | Mapping | np.ndarray)


def listed(kind: Kind, key: str, values: object) -> Sequence[object]:
    """The values as they were written."""
    check_key(kind, key)
    if isinstance(values, Mapping):
        return Range(kind, key, values)
    if isinstance(values, np.ndarray):
        values = values.ravel().tolist()
    if not isinstance(values, list | tuple | range) or not values:
        raise InputError(
            f"{key} is {values!r:.80}; an axis must be a list that is not empty, or a range"
        )
    return values


def check_key(kind: Kind, key: str) -> None:
    if key == "seed":
        raise InputError("seed belongs at the top of a sweep, beside repeats")
    if key not in kind.params.model_fields:
        way_out = nearest(key, kind.params.model_fields)
        raise InputError(f"{kind.name} has no parameter {key!r:.80}; {way_out}")


def value_of(kind: Kind, key: str, value: object) -> object:
    """As the command reads it, so that 2^20 and 1048576 name one point. None for the default."""
    check_key(kind, key)
    if value is None or (isinstance(value, str) and value == DEFAULT):
        return None
    checked = getattr(kind.params.of({key: value}), key)
    if isinstance(checked, str):
        kind.check_names(key, checked)
    return checked


def parse_override(text: str) -> tuple[str, object]:
    """`key=a` or `key=a,b`."""
    key, equals, rest = text.partition("=")
    values = [value.strip() for value in rest.split(",")]
    if not (key and equals and all(values)):
        raise InputError(f"{text!r:.80} is no override; write it like users=2^20 or users=1M,2M")
    if any(re.fullmatch(r"0\d\d", value) for value in values[1:]):
        raise InputError(f"in {text!r:.80} a comma separates values; write numbers without one")
    return key.strip().replace("-", "_"), values if len(values) > 1 else values[0]
