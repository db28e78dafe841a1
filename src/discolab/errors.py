"""The errors that discolab raises on purpose. Each message names the cause and the way out."""

import difflib
from collections.abc import Iterable


class DiscolabError(Exception):
    """The base of every error that discolab raises on purpose."""


class InputError(DiscolabError, ValueError):
    """A parameter or a file cannot be used. Commands exit with status 2."""


class ProtocolError(DiscolabError):
    """A message is malformed or refused, or a check failed. Commands exit with status 1."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """The way out after a mistyped name."""
    names = {name.casefold(): name for name in choices}
    if close := difflib.get_close_matches(word[:100].casefold(), names, n=1, cutoff=0.65):
        return f"did you mean {names[close[0]]}?"
    return f"choose from {', '.join(names.values())}"
