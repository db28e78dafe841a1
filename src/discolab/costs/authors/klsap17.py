"""The protocols of Kiss et al. (PETS 2017), as the papers that compare with them count them."""

import math

from discolab.costs.authors.oprfs import INPUT_BITS, LABEL_BYTES

# Fitted to Table 3 of Demmler et al. (2018), which counts the garbled-AES protocol.
_BLOOM_HASHES = 30  # False positives of 2^-30.
_CIRCUIT_BYTES = 172 * 2**10  # A garbled AES, of which 160 KiB are the tables of its AND gates.
_EXTENSION_BYTES = 3 * INPUT_BITS * LABEL_BYTES  # For each OT, a matrix row and two messages.
_ONLINE_BYTES = INPUT_BITS // 8 + 2 * INPUT_BITS * LABEL_BYTES  # The masked input; both labels.


def gc_aes_storage_bytes(users: int, contacts: int) -> float:
    """The Bloom filter, and a garbled circuit for each contact."""
    return _BLOOM_HASHES * users / math.log(2) / 8 + _CIRCUIT_BYTES * contacts


def gc_aes_online_bytes(contacts: int) -> int:
    return _ONLINE_BYTES * contacts


def gc_aes_total_bytes(users: int, contacts: int) -> float:
    precomputed = gc_aes_storage_bytes(users, contacts) + _EXTENSION_BYTES * contacts
    return precomputed + gc_aes_online_bytes(contacts)
