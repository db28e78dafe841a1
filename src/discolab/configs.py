"""Parameters from a named preset or a TOML file."""

import codecs
import os
import tomllib
from importlib import resources
from pathlib import Path

from discolab.errors import InputError, nearest
from discolab.plugins import is_plug_in
from discolab.store.files import as_path, read_small_file

MAX_CONFIG_BYTES = 2**20
FORMAT = 1

_PRESETS = resources.files("discolab") / "presets"


def preset_names() -> list[str]:
    return sorted(entry.name.removesuffix(".toml") for entry in _PRESETS.iterdir())


def read_config(source: str | os.PathLike[str] | None) -> dict[str, object]:
    """The top-level keys of a preset or a file. `hint-factor` is read as `hint_factor`."""
    if source is None:
        return {}
    path = as_path(source, "config")
    if source in preset_names():
        return _parse((_PRESETS / f"{source}.toml").read_bytes(), path)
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
        # A plug-in's path starts from the file that names it.
        beside = isinstance(value, str) and is_plug_in(value) and not value.startswith("~")
        values[name] = str(path.parent / value) if beside else value
    return values


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252")
