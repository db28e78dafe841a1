"""From names, and from FILE.py:Class, to parts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

from discolab.cuckoo.filter import FilterShape
from discolab.errors import InputError, nearest
from discolab.oprf.dh import DiffieHellman
from discolab.oprf.interface import Oprf
from discolab.oprf.none import HashOnly
from discolab.params import Design
from discolab.pir.checklist import Checklist
from discolab.pir.interface import PirScheme, PirShape
from discolab.plugins import (
    installed_plug_ins,
    is_plug_in,
    is_plug_in_file,
    lasting_name,
    load_plug_in,
)
from discolab.protocols.disco.setting import USUAL_TAG_BITS, Setting
from discolab.updates import strategies
from discolab.updates.interface import UpdateStrategy

Part = TypeVar("Part")

PROTOCOLS = ("disco",)


@dataclass(frozen=True)
class Shelf(Generic[Part]):
    """The parts of one kind."""

    parameter: str
    interface: type
    built_in: Mapping[str, type[Part]]

    def find(self, name: str) -> Callable[..., Part]:
        if name in self.built_in:
            return self.built_in[name]
        if is_plug_in(name, self.interface):
            return load_plug_in(name, self.interface)
        way_out = nearest(
            name, [*self.built_in, *installed_plug_ins(self.interface), "FILE.py:Class"]
        )
        if name.endswith(".py"):
            way_out = f"add the class, as in {name}:MyClass"
        raise InputError(f"{self.parameter} is {name!r}, which is not available; {way_out}")


OPRFS = Shelf[Oprf]("oprf", Oprf, {"dh": DiffieHellman, "none": HashOnly})
PIR_SCHEMES = Shelf[PirScheme]("pir", PirScheme, {"checklist": Checklist})
UPDATES = Shelf[UpdateStrategy](
    "updates",
    UpdateStrategy,
    {
        "in-place": strategies.InPlace,
        "extra-db": strategies.ExtraDatabase,
        "extra-db-pk": strategies.ExtraDatabaseByPublicKey,
        "waterfall": strategies.Waterfall,
        "rebuild": strategies.Rebuild,
    },
)
SIMULATED_UPDATES = Shelf[UpdateStrategy](
    "strategy", UpdateStrategy, {**UPDATES.built_in, "filter-delta": strategies.FilterDelta}
)


def _live_strategy(design: Design) -> UpdateStrategy:
    name = design.updates
    if name in SIMULATED_UPDATES.built_in.keys() - UPDATES.built_in.keys():
        raise InputError(
            f"updates is {name!r}, which needs a client that holds the filter: krs19's"
        )
    return UPDATES.find(name)(design.merge_every)


@dataclass(frozen=True)
class Assembly:
    """A design whose parts are loaded, and which waits for the size of its filter."""

    design: Design
    oprf: Oprf
    scheme: Callable[[PirShape], PirScheme]
    updates: UpdateStrategy

    def setting(self, buckets: int) -> Setting:
        design = self.design
        shape = FilterShape(buckets, design.bucket_size, design.tag_bits)
        partition = PirShape(
            rows=buckets // design.partitions_for(buckets),
            row_bytes=shape.row_bytes,
            hint_factor=design.hint_factor,
        )
        return Setting(shape, self.oprf, self.scheme(partition))

    def for_layers(self) -> "Assembly":
        """A layer's partitions follow from its own size. Its tags are never short, since a false
        hit on a tombstone would lose a user."""
        layers = {"partitions": None, "tag_bits": max(self.design.tag_bits, USUAL_TAG_BITS)}
        return replace(self, design=self.design.model_copy(update=layers))


def assemble(design: Design) -> Assembly:
    if design.protocol not in PROTOCOLS:
        way_out = nearest(design.protocol, PROTOCOLS)
        raise InputError(f"protocol is {design.protocol!r}, which is not available; {way_out}")
    return Assembly(
        design,
        OPRFS.find(design.oprf)(),
        PIR_SCHEMES.find(design.pir),
        _live_strategy(design),
    )


def stored_design(stored: Design, folder: Path, chosen: Mapping[str, str | None]) -> Design:
    """A database's design. A file never chooses code to run, so its plug-ins are named again.

    A part that is not among `chosen` is of no use to the caller, and takes its default.
    """
    for part, name in chosen.items():
        if name is None and is_plug_in_file(getattr(stored, part)):
            raise InputError(
                f"{folder} was built with the plug-in {getattr(stored, part)}; "
                f"name it again with --{part}, since a database cannot have code run by itself"
            )
        # Any PIR scheme can read a table.
        if name is not None and part != "pir" and lasting_name(name) != getattr(stored, part):
            raise InputError(
                f"{part} is {name!r}, but the database was built with {getattr(stored, part)}"
            )
    unused = {"oprf", "pir", "updates"} - chosen.keys()
    names = {part: name for part, name in chosen.items() if name is not None}
    return Design.of(stored.model_dump(exclude=unused) | names)
