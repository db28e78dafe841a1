"""The parameters of `cuckoo_failures`."""

from collections.abc import Callable, Iterable
from typing import Annotated

from pydantic import BeforeValidator

from discolab.params import Params, Seed, Threads, count_within
from discolab.units import format_count, parse_count

MAX_ITEMS = 2**24
MAX_EXPANSION = 64  # With MAX_ITEMS, it keeps a slot's number within the kernel's 31 bits.
MAX_STASH = 12

_MOST_VALUES = 32


def _list_within(
    parse: Callable[[str], float], low: int, high: int, example: str
) -> BeforeValidator:
    def check(value: object) -> tuple[float, ...]:
        listed = value.split(",") if isinstance(value, str) else value
        try:
            # As text, so that True is no number.
            numbers = {parse(str(n)) for n in (listed if isinstance(listed, Iterable) else [value])}
        except (ValueError, TypeError):
            numbers = set()
        if not numbers or not all(low <= n <= high for n in numbers):
            kind = "numbers" if parse is float else "whole numbers"
            raise ValueError(
                f"it must be {kind} from {low} to {format_count(high)}, written like {example}"
            )
        if len(numbers) > _MOST_VALUES:
            raise ValueError(f"it takes up to {_MOST_VALUES} values")
        return tuple(sorted(numbers))

    return BeforeValidator(check)


_Hashes = Annotated[tuple[int, ...], _list_within(parse_count, 2, 3, "2,3")]
_Items = Annotated[tuple[int, ...], _list_within(parse_count, 2, MAX_ITEMS, "256,2^12")]
_Expansions = Annotated[tuple[float, ...], _list_within(float, 1, MAX_EXPANSION, "1.2,1.25")]
_Stashes = Annotated[tuple[int, ...], _list_within(parse_count, 0, MAX_STASH, "0,1,2")]

# By the number of hashes: where failures are frequent enough to count.
_USUAL_EXPANSIONS = {
    2: (2.0, 2.25, 2.5, 3.0, 4.0, 6.0, 8.0),
    3: (1.1, 1.13, 1.16, 1.19, 1.25, 1.32, 1.5),
}
_USUAL_STASHES = {2: (0, 1, 2), 3: (0,)}
_USUAL_INSERTIONS = 2**23
_FEWEST_USUAL_TRIALS = 16


class FailureParams(Params):
    hashes: _Hashes = (2, 3)
    items: _Items = (16, 64, 256, 1024)
    expansions: _Expansions | None = None
    stash: _Stashes | None = None
    trials: Annotated[int, count_within(1, 2**36)] | None = None
    seed: Seed | None = None
    threads: Threads

    def expansions_for(self, hashes: int) -> tuple[float, ...]:
        return self.expansions or _USUAL_EXPANSIONS[hashes]

    def stashes_for(self, hashes: int) -> tuple[int, ...]:
        return self.stash or _USUAL_STASHES[hashes]

    def trials_for(self, items: int) -> int:
        return self.trials or max(_FEWEST_USUAL_TRIALS, _USUAL_INSERTIONS // items)
