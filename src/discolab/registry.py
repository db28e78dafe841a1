"""From names, and from FILE.py:Class, to parts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from discolab.cuckoo.filter import FilterShape
from discolab.errors import InputError, nearest
from discolab.oprf.dh import DiffieHellman
from discolab.oprf.interface import Oprf
from discolab.oprf.none import HashOnly
from discolab.params import Design
from discolab.pir.checklist import Checklist
from discolab.pir.interface import PirScheme, PirShape
from discolab.plugins import installed_plug_ins, is_plug_in, load_plug_in
from discolab.protocols.disco.setting import Setting
from discolab.updates.in_place import InPlace
from discolab.updates.interface import UpdateStrategy
from discolab.updates.rebuild import Rebuild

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
    "updates", UpdateStrategy, {"in-place": InPlace, "rebuild": Rebuild}
)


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
        return Setting(shape, self.oprf, self.scheme(partition), self.updates)


def assemble(design: Design) -> Assembly:
    if design.protocol not in PROTOCOLS:
        way_out = nearest(design.protocol, PROTOCOLS)
        raise InputError(f"protocol is {design.protocol!r}, which is not available; {way_out}")
    return Assembly(
        design,
        OPRFS.find(design.oprf)(),
        PIR_SCHEMES.find(design.pir),
        UPDATES.find(design.updates)(),
    )
