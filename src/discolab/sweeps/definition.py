"""A sweep's file, with what it extends and what overrides it. docs/sweeps.md describes it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Annotated, Any

from discolab.configs import Source, names_in, preset_names, read_config, read_toml
from discolab.errors import InputError, nearest
from discolab.params import Params, Seed, count_within
from discolab.store.files import as_path
from discolab.sweeps.axes import MAX_POINTS, is_many

EXPERIMENTS = resources.files("discolab") / "experiments"

_TABLES = ("fixed", "grid", "paired", "exclude", "quick", "extends")
_MAX_DEPTH = 16


class Heading(Params):
    kind: str = "run"
    description: str = ""
    full_scale: str = ""
    """How long it takes."""
    repeats: Annotated[int, count_within(1, MAX_POINTS)] = 1
    seed: Seed = 0
    x: str | None = None
    metrics: tuple[str, ...] = ()


@dataclass
class Definition:
    """Nothing in it is checked against the command yet."""

    heading: dict[str, object] = field(default_factory=dict)
    inherited: dict[str, object] = field(default_factory=dict)
    """From a config, which may also hold other commands' keys."""
    fixed: dict[str, object] = field(default_factory=dict)
    axes: list[dict[str, object]] = field(default_factory=list)
    """The keys of one axis move together."""
    exclude: list[dict[str, object]] = field(default_factory=list)
    quick: dict[str, object] = field(default_factory=dict)

    def override(self, values: Mapping[str, object]) -> None:
        """A list makes an axis, and a single value fixes the option."""
        for key, value in values.items():
            if key in Heading.model_fields:
                self.heading[key] = (
                    [value] if key == "metrics" and isinstance(value, str) else value
                )
            elif is_many(value):
                self.set_axis({key: value})
            else:
                self._forget([key])
                self.fixed[key] = value

    def set_axis(self, axis: dict[str, object]) -> None:
        place = next((i for i, old in enumerate(self.axes) if old.keys() & axis.keys()), None)
        self._forget(list(axis))
        self.axes.insert(len(self.axes) if place is None else place, axis)

    def _forget(self, keys: Sequence[str]) -> None:
        for table in (self.inherited, self.fixed, *self.axes):
            for key in keys:
                table.pop(key, None)
        self.axes = [axis for axis in self.axes if axis]


def experiment_names() -> list[str]:
    return names_in(EXPERIMENTS, ".toml")


def read_definition(source: Source, depth: int = 0) -> Definition:
    if source is None:
        return Definition()
    table, path = _read(source)
    if not table:
        raise InputError(f"{source} is empty; a sweep needs at least a kind or a [grid]")
    if unknown := [key for key in table if key not in (*_TABLES, *Heading.model_fields)]:
        way_out = nearest(unknown[0], (*Heading.model_fields, *_TABLES))
        where = "options go in [fixed] or [grid]" if way_out.startswith("choose") else way_out
        raise InputError(f"{source} has the key {unknown[0]!r:.80} at its top; {where}")
    definition = _extended(table.get("extends"), path, depth)
    definition.heading |= {key: table[key] for key in Heading.model_fields if key in table}
    fixed, grid, quick = (_table(table, name, source) for name in ("fixed", "grid", "quick"))
    paired = list(_tables(table, "paired", source))

    keys = [*fixed, *grid, *(key for axis in paired for key in axis)]
    for key in keys:
        if keys.count(key) > 1:
            raise InputError(f"{source} sets {key} twice")
        if key in Heading.model_fields:
            raise InputError(f"in {source}, {key} belongs at the top, above the first [table]")
        if is_many(fixed.get(key)):
            raise InputError(f"in {source}, {key} has several values; move it to [grid]")
    definition.override(fixed)
    for axis in (*paired, *({key: values} for key, values in grid.items())):
        definition.set_axis(axis)
    definition.exclude += _tables(table, "exclude", source)
    definition.quick |= quick
    return definition


def _read(source: Source) -> tuple[dict[str, Any], Path]:
    return read_toml(source, EXPERIMENTS, "an experiment"), as_path(source, "sweep")


def _extended(base: object, path: Path, depth: int) -> Definition:
    """`base` is a preset, an experiment, or a file of either sort."""
    if base is None:
        return Definition()
    if not isinstance(base, str) or depth >= _MAX_DEPTH:
        fault = "goes round in a circle" if isinstance(base, str) else "must be one name or path"
        raise InputError(f"in {path}, extends {fault}")
    if base in preset_names():
        return Definition(inherited=read_config(base))
    if base in experiment_names():
        return read_definition(base, depth + 1)
    if not Path(base).suffix:
        way_out = nearest(base, [*preset_names(), *experiment_names(), "FILE.toml"])
        raise InputError(f"in {path}, extends is {base!r:.80}; {way_out}")
    file = path.parent / as_path(base, "extends")
    if _read(file)[0].keys() & {"kind", *_TABLES}:
        return read_definition(file, depth + 1)
    return Definition(inherited=read_config(file))


def _table(table: Mapping[str, Any], name: str, source: Source) -> dict[str, object]:
    if not isinstance(found := table.get(name, {}), dict):
        raise InputError(f"in {source}, {name} must be a table, written [{name}]")
    return found


def _tables(table: Mapping[str, Any], name: str, source: Source) -> Iterator[dict[str, object]]:
    found = table.get(name, [])
    for each in found if isinstance(found, list) else [found]:
        if not isinstance(each, dict) or not each:
            raise InputError(f"in {source}, each {name} must be a table with keys: [[{name}]]")
        yield each
