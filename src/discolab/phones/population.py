"""Invented users and contacts, as numbers of 15 digits under +999, which no country has."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from discolab.arrays import PhoneNumbers

_FIRST_STRANGER = 999 * 10**12
_STRANGERS = 10**11
_FIRST_USER = _FIRST_STRANGER + _STRANGERS
_BATCH = 2**20


@dataclass(frozen=True)
class AddressBook:
    numbers: list[str]
    registered: frozenset[str]
    """The plain intersection."""


def invent_users(count: int) -> Iterator[PhoneNumbers]:
    for start in range(0, count, _BATCH):
        yield np.arange(start, min(start + _BATCH, count), dtype=np.uint64) + np.uint64(_FIRST_USER)


def invent_contacts(count: int, users: int) -> AddressBook:
    """Half of them are users, if there are enough."""
    random = np.random.default_rng()
    friends = _FIRST_USER + random.choice(users, min((count + 1) // 2, users), replace=False)
    strangers = _FIRST_STRANGER + random.choice(_STRANGERS, count - len(friends), replace=False)
    numbers = random.permutation(np.concatenate([friends, strangers]))
    return AddressBook([f"+{n}" for n in numbers], frozenset(f"+{n}" for n in friends))
