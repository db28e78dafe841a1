"""Changes to a valid input that know its form, and so leave enough of it valid to get deep."""

import hashlib
import json
import re
import struct
from contextlib import suppress

from discolab import ProtocolError
from discolab.net.messages import Kind, Message

TABLE_HEADER = struct.Struct("<40sQQ8x")
"""The two numbers are its shape."""

_INTEGERS = (0, 1, 2, 3, 64, 127, 128, 255, 2**16, 2**20, 2**31, 2**32 - 1, 2**40, 2**63, 2**64 - 1)
_VALUES = (
    *(*_INTEGERS, -1, 10**400, 0.5, 1e-320, 1e308, float("inf"), float("nan")),
    *(None, True, False, "", "x", "\0", "\ud800", "2^64", [], [[]], {}, {"": 1}),
)
_WORDS = (
    *(json.dumps(value).encode() for value in _VALUES),
    *(b"inf", b"nan", b"9" * 5000, b"[" * 2000, b"1979-05-27", b"%00", b"%ff", b"2^9999999"),
    *(b"\n", b"\r", b'"', b"=\n", b"\xff\xfe", b"\xef\xbb\xbf", "²٣\u2028".encode()),
)


def any_bytes(data, random):
    at = random.randrange(min(len(data), random.choice((32, 256, len(data)))) + 1)
    size = random.choice((1, 1, 2, 4, 8, 16, 33))
    if random.random() < 0.2:  # Counts and flags are at either end.
        at = max(0, len(data) - at - size)
    before, old, after = data[:at], data[at : at + size], data[at + size :]
    # Most keep the length, which is the first thing that a decoder checks.
    match random.randrange(12):
        case 0:
            return before
        case 1:
            return before + after
        case 2:
            return before + old + old + after
        case 3:
            return before + random.randbytes(size) + old + after
        case 4:
            source = random.randrange(len(data) + 1)
            return before + data[source : source + size] + after
        case 5 | 6:
            number = random.choice(_INTEGERS)
        case 7 | 8:
            number = int.from_bytes(old, "little") + random.choice((-1, 1))
        case 9:
            number = random.getrandbits(8 * size)
        case _:
            number = int.from_bytes(old, "little") ^ 1 << random.randrange(8 * size)
    return before + (number % 256 ** len(old)).to_bytes(len(old), "little") + after


def text(data, random):
    separators = random.choice((rb"(\n)", rb"([=:,\n] ?)", rb"(\W)"))
    pieces = re.split(separators, data)
    at = random.randrange(0, len(pieces), 2)
    pieces[at] = random.choice(
        (random.choice(_WORDS), random.choice(pieces[::2]), any_bytes(pieces[at], random), b"")
    )
    return b"".join(pieces)


def message(data, random, inner=any_bytes):
    """Changes a part, and mends the lengths around it."""
    try:
        old = Message.decode(data)
    except ProtocolError:
        return any_bytes(data, random)
    kind, parts = old.kind, list(old.parts) or [b""]
    at = random.randrange(len(parts))
    match random.randrange(12):
        case 0:
            return any_bytes(data, random)
        case 1:
            kind = random.choice(list(Kind))
        case 2:
            parts[at : at + 1] = random.choice(([], [b""], [parts[at], random.choice(parts)]))
        case _:  # A client's state holds whole messages.
            parts[at] = (message if parts[at].startswith(b"DL") else inner)(parts[at], random)
    return Message(kind, old.stamp, parts).encode()


def text_message(data, random):
    return message(data, random, text)


def table(data, random):
    """Now and then it takes another shape, with a header that says so."""
    if len(data) < TABLE_HEADER.size or random.random() < 0.7:
        return any_bytes(data, random)
    start, *shape = TABLE_HEADER.unpack_from(data)
    axis = random.randrange(2)
    shape[axis] = random.choice((0, 1, shape[axis] // 2, shape[axis] + 1, 2 * shape[axis]))
    rows, row_bytes = (min(size, 1024) for size in shape)
    body = data[TABLE_HEADER.size :].ljust(rows * row_bytes, b"\0")[: rows * row_bytes]
    return TABLE_HEADER.pack(start, rows, row_bytes) + body


def json_lines(data, random):
    lines = data.split(b"\n")
    at = random.randrange(max(1, len(lines) - 1))
    lines[at] = json_value(lines[at], random)
    return b"\n".join(lines)


def json_value(data, random):
    with suppress(ValueError, RecursionError):
        if random.random() < 0.9:
            places = list(_places(root := [json.loads(data)]))
            (parent, key), (other, its_key) = random.choice(places), random.choice(places)
            if parent is not root and random.random() < 0.15:
                del parent[key]
            elif isinstance(parent[key], int) and random.random() < 0.6:
                parent[key] = random.choice((parent[key] - 1, parent[key] + 1, 2 * parent[key]))
            else:
                borrowed = json.loads(json.dumps(other[its_key]))
                parent[key] = random.choice((random.choice(_VALUES), borrowed))
            return json.dumps(root[0]).encode()
    return text(data, random)


def _places(parent):
    for key in parent if isinstance(parent, dict) else range(len(parent)):
        yield parent, key
        if isinstance(parent[key], dict | list):
            yield from _places(parent[key])


def sealed(frame):
    """As a stored message, with the checksum that fits."""
    return frame + hashlib.sha256(frame).digest()


def unsealed(stored):
    return stored[: -hashlib.sha256().digest_size]


def sealed_document(data):
    """With the checksum that fits, if it is a JSON object."""
    with suppress(ValueError, RecursionError):
        if isinstance(content := json.loads(data), dict):
            content.pop("sha256", None)
            digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
            return json.dumps(content | {"sha256": digest}).encode()
    return data
