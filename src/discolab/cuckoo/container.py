"""What building and updating need of a protocol's table."""

from typing import Protocol

from discolab.arrays import Edits, Flags, Items, Table
from discolab.errors import InputError
from discolab.task import Task


class FullError(InputError):
    """An item found no room. The caller must fill another container from the start."""


class Container(Protocol):
    @property
    def table(self) -> Table: ...

    def fill(self, items: Items, task: Task) -> None:
        """Inserts with no log."""

    def insert(self, items: Items, task: Task) -> Edits: ...

    def erase(self, items: Items, task: Task) -> tuple[Flags, Edits]:
        """Also says which were there."""
