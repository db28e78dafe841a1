"""What a sweep needs to know of the command that it repeats."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from discolab.params import Params

Options = Mapping[str, Any]


@dataclass(frozen=True)
class Needs:
    seconds: float
    memory_bytes: float
    shared_seconds: float = 0
    """For what points with the same `shared` options build once."""


@dataclass(frozen=True, kw_only=True)
class Kind:
    name: str
    params: type[Params]
    execute: Callable[[Options, int], dict[str, Any]]
    """From options and a seed to the command's JSON."""
    needs: Callable[[Options], Needs]
    check_names: Callable[[str, str], None]
    """Refuses an option's value that names no part, link or profile."""
    timed: bool = False
    chunk: int = 1
    """Points that go to a worker together."""
    shared: Collection[str] = ()
    ignored: Collection[str] = ()
    """Other commands' keys, which a config that is extended may hold."""
    defaults: Callable[[], Options] = dict
    """Options that depend on the machine that starts the sweep."""
