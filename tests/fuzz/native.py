"""Calls native/fuzz/client_decoders.cpp."""

import ctypes
from functools import cache
from pathlib import Path

from fuzz.harness import explained

from discolab import ProtocolError, _native

_VIEW = (ctypes.c_char_p, ctypes.c_size_t)
_Print = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t)


def decode(decoder, data, seed=b"", buckets=0):
    _call(_library().decode_as_client, decoder, data, len(data), seed, len(seed), buckets)


def discover(*arguments):
    """Returns what discolab-client would print."""
    line = "\0".join(map(str, arguments)).encode()
    return _call(_library().discover_as_client, line, len(line))


def _call(function, *arguments):
    printed = []
    status = function(*arguments, _Print(lambda *view: printed.append(ctypes.string_at(*view))))
    text = printed[0].decode()
    assert status != 2, f"it threw what is no refusal: {text}"
    if status:
        with explained():
            raise ProtocolError(text)
    return text


@cache
def _library():
    library = ctypes.CDLL(str(Path(_native.__file__).with_name("libclient_decoders.so")))
    library.decode_as_client.argtypes = (ctypes.c_char_p, *_VIEW, *_VIEW, ctypes.c_uint64, _Print)
    library.discover_as_client.argtypes = (*_VIEW, _Print)
    return library
