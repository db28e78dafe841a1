"""From names, and from FILE.py:Class, to parts."""

import hashlib
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Generic, TypeVar

from discolab.cuckoo.filter import FilterShape
from discolab.errors import InputError
from discolab.oprf.dh import DiffieHellman
from discolab.oprf.interface import Oprf
from discolab.oprf.none import HashOnly
from discolab.params import Design, nearest
from discolab.pir.checklist import Checklist
from discolab.pir.interface import PirScheme, PirShape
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

    def find(self, name: str) -> type[Part]:
        if name in self.built_in:
            return self.built_in[name]
        if not is_plug_in(name):
            way_out = nearest(name, [*self.built_in, "FILE.py:Class"])
            raise InputError(f"{self.parameter} is {name!r}, which is not available; {way_out}")
        file, _, class_name = name.rpartition(":")
        found = getattr(_import_file(Path(file)), class_name, None)
        if not (inspect.isclass(found) and issubclass(found, self.interface)):
            raise InputError(
                f"{file} has no subclass of {self.interface.__name__} named {class_name!r}"
            )
        if inspect.isabstract(found):
            missing = ", ".join(sorted(vars(found)["__abstractmethods__"]))
            raise InputError(f"{name} must also define: {missing}")
        return found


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
    scheme: type[PirScheme]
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


def is_plug_in(name: str) -> bool:
    return name.rpartition(":")[0].endswith(".py")


def lasting_name(name: str) -> str:
    """A part's name without a plug-in's folder, which may move."""
    return Path(name).name


def _import_file(path: Path) -> ModuleType:
    name = "_discolab_plug_in_" + hashlib.sha256(ascii(path.absolute()).encode()).hexdigest()[:16]
    try:
        source = path.expanduser().read_bytes()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"cannot read the plug-in {path}: {reason}") from None
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    try:
        # From the source each time, so that a notebook sees an edit at once.
        exec(compile(importlib.util.decode_source(source), path, "exec"), vars(module))
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        where = f" at line {frames[-1].lineno}" if frames else ""
        raise InputError(f"the plug-in {path} failed to load{where}: {error!r}") from error
    return module
