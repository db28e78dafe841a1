"""Parameters from a named preset or a TOML file."""

import codecs
import os
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import TypeGuard, TypeVar

from discolab.errors import InputError, nearest
from discolab.params import ParameterError, Params
from discolab.plugins import is_plug_in
from discolab.store.files import as_path, read_small_file

MAX_CONFIG_BYTES = 2**20
FORMAT = 1

PRESETS = resources.files("discolab") / "presets"

P = TypeVar("P", bound=Params)
Source = str | os.PathLike[str] | None


def preset_names() -> list[str]:
    return names_in(PRESETS, ".toml")


def names_in(folder: Traversable, suffix: str) -> list[str]:
    names = (entry.name for entry in folder.iterdir())
    return sorted(name.removesuffix(suffix) for name in names if name.endswith(suffix))


@contextmanager
def configured(
    kind: type[P], config: Source, options: Mapping[str, object], ignored: Collection[str] = ()
) -> Iterator[P]:
    """The config's parameters, overridden by `options`. An error in one that came from the config
    names the file. `ignored` are other commands' keys, so that one file can serve them all."""
    inherited = {
        name: value
        for name, value in read_config(config).items()
        if options.get(name) is None and name not in ignored
    }
    try:
        yield kind.of({**options, **inherited}, also_known=ignored)
    except ParameterError as error:
        if error.parameter not in inherited:
            raise
        raise InputError(f"in {config}, {error}") from None


def read_config(source: Source) -> dict[str, object]:
    """The top-level keys of a preset or a file. `hint-factor` is read as `hint_factor`."""
    if source is None:
        return {}
    path = as_path(source, "config")
    if source in preset_names():
        return _parse((PRESETS / f"{source}.toml").read_bytes(), path)
    if not path.suffix and not os.path.exists(path):  # noqa: PTH110 - Path.exists can raise.
        way_out = nearest(str(source), preset_names())
        raise InputError(f"{str(source)!r} is neither a preset nor a file; {way_out}")
    return _parse(read_small_file(path, MAX_CONFIG_BYTES), path)


def _parse(data: bytes, path: Path) -> dict[str, object]:
    try:
        # Text pasted from a web page brings non-breaking spaces, which TOML does not know.
        text = _decode(data).replace("\N{NO-BREAK SPACE}", " ")
        table = tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not TOML: {error}") from None
    if (found := table.pop("format", FORMAT)) != FORMAT:
        raise InputError(f"{path} has format {found!r}, and this discolab reads format {FORMAT}")
    values: dict[str, object] = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if name in values:
            raise InputError(f"{path} sets {name} twice")
        if isinstance(value, dict):
            raise InputError(f"{path} has a table [{key}]; put the parameters at the top level")
        values[name] = str(path.parent / value) if _is_relative_path(value) else value
    return values


def _is_relative_path(value: object) -> TypeGuard[str]:
    """A plug-in's or a profile's, which starts from the file that names it."""
    if not isinstance(value, str) or value.startswith("~"):
        return False
    return is_plug_in(value) or value.endswith(".json")


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252")
