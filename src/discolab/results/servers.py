"""What `certify` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from discolab.results.base import Result


@dataclass(frozen=True, kw_only=True, repr=False)
class Certificates(Result):
    ca: str
    offline: str
    online: str
    hosts: tuple[str, ...]
    days: int

    def _main_table(self) -> tuple[type[Any], Sequence[object]]:
        return Certificates, [self]
