"""Our own runs, set beside a paper's cells."""

from dataclasses import dataclass
from importlib import resources
from typing import ClassVar

from discolab.configs import names_in
from discolab.errors import InputError, nearest
from discolab.ledger import Origin
from discolab.papers.cells import DATA
from discolab.store.documents import Document
from discolab.store.files import as_path

_RECORDED = DATA / "measured"


@dataclass(frozen=True)
class Measurement:
    paper: str
    table: str
    row: str
    column: str
    unit: str
    value: float
    origin: Origin
    """`modelled` where a link's time is added to the measured one, or a sample is scaled up."""
    users: int
    threads: int
    note: str


class Recording(Document):
    KIND: ClassVar[str] = "discolab measurement of published cells"
    REMEDY: ClassVar[str] = "restore it from a copy, or measure again"

    machine: dict[str, str | int]
    measurements: tuple[Measurement, ...]


def read_recording(source: object) -> Recording:
    """A shipped one by its name, or a file that `reproduce` wrote."""
    shipped = names_in(_RECORDED, ".json")
    if source in shipped:
        with resources.as_file(_RECORDED / f"{source}.json") as path:
            return Recording.read(path)
    path = as_path(source, "recorded")
    if not path.suffix:
        raise InputError(
            f"recorded is {source!r:.80}; {nearest(str(source), [*shipped, 'FILE.json'])}"
        )
    return Recording.read(path)
