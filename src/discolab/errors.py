"""The errors that discolab raises on purpose. Each message names the cause and the way out."""


class DiscolabError(Exception):
    """The base of every error that discolab raises on purpose."""


class InputError(DiscolabError, ValueError):
    """A parameter or a file cannot be used. Commands exit with status 2."""


class ProtocolError(DiscolabError):
    """A message is malformed or refused, or a check failed. Commands exit with status 1."""
