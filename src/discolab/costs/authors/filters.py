"""The Cuckoo filter's size in the code of Kales et al. (2019) and of DISCO's authors."""

import math
from dataclasses import dataclass

_CHUNK_SLOTS = 2**16
_CHUNK_HEADER_BYTES = 24


@dataclass(frozen=True)
class Filter:
    users: int
    bucket_size: int = 3
    tag_bits: int = 32

    @property
    def buckets(self) -> int:
        """The least power of two with a slot for everyone, however full that leaves it."""
        return 1 << max(0, -(-self.users // self.bucket_size) - 1).bit_length()

    @property
    def slots(self) -> int:
        return self.buckets * self.bucket_size

    @property
    def row_bytes(self) -> float:
        return self.bucket_size * self.tag_bits / 8

    @property
    def false_positive_bound(self) -> float:
        """A lookup compares the tags of two buckets, which may be full."""
        return math.ldexp(2 * self.bucket_size, -self.tag_bits)

    @property
    def plain_bytes(self) -> float:
        return self.buckets * self.row_bytes

    @property
    def compressed_bytes(self) -> float:
        """The tags, and a presence bit for each slot."""
        return (self.users * self.tag_bits + self.slots) / 8

    @property
    def download_bytes(self) -> float:
        """As sent: in chunks, each with a header."""
        return self.compressed_bytes + _CHUNK_HEADER_BYTES * -(-self.slots // _CHUNK_SLOTS)
