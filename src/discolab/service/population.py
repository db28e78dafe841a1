"""Invented users and contacts, as numbers of 15 digits under +999, which no country has."""

from collections.abc import Iterator

import numpy as np

from discolab.arrays import Flags, PhoneNumbers

_FIRST_STRANGER = 999 * 10**12
_STRANGERS = 10**11
_FIRST_USER = _FIRST_STRANGER + _STRANGERS
_BATCH = 2**20


def invent_users(count: int) -> range:
    return range(_FIRST_USER, _FIRST_USER + count)


def in_batches(users: range) -> Iterator[PhoneNumbers]:
    for start in users[::_BATCH]:
        yield np.arange(start, min(start + _BATCH, users.stop), dtype=np.uint64)


def invent_contacts(
    count: int, users: int, random: np.random.Generator
) -> tuple[PhoneNumbers, Flags]:
    """Half of them are users, if there are enough. The flags say which."""
    friends = _FIRST_USER + random.choice(users, min((count + 1) // 2, users), replace=False)
    strangers = _FIRST_STRANGER + random.choice(_STRANGERS, count - len(friends), replace=False)
    numbers = random.permutation(np.concatenate([friends, strangers])).astype(np.uint64)
    return numbers, numbers >= _FIRST_USER
