"""Counts a client's bytes for a real day of `extra-db`, on which 0.1% of the users join.

The main filter is filler. At 2^31 users this needs 15 GiB of memory and as much disk.

Usage: python tools/measure_layer.py USERS HINT_FACTOR
"""

import sys
import tempfile
from pathlib import Path

import discolab
from discolab.units import parse_count

FIRST_NUMBER = 12_022_000_000
CONTACTS = 1024


def numbers(start: int, count: int) -> list[str]:
    return [f"+{FIRST_NUMBER + line}" for line in range(start, start + count)]


def main(users: int, hint_factor: str) -> None:
    joins, contacts = round(users / 1000), numbers(0, CONTACTS)
    with tempfile.TemporaryDirectory() as scratch:
        listed, db, state = (Path(scratch, name) for name in ("users.txt", "db", "state"))
        listed.write_text("\n".join(numbers(0, 100)))
        discolab.build(listed, db, updates="extra-db", pad_to=users, hint_factor=hint_factor)
        before = discolab.discover(contacts, db, state=state)
        listed.write_text("\n".join(numbers(CONTACTS // 2, joins)))
        day = discolab.update(db, add=listed, remove=numbers(0, 10))
        after = discolab.discover(contacts, db, state=state)
    print(f"{day.added:,} joined; matches went from {len(before.matches)} to {len(after.matches)}")
    mebibytes = after.to_pandas().groupby(["phase", "step"]).bytes_sent.sum() / 2**20
    print(mebibytes.to_string(), f"in all {mebibytes.sum():.4f} MiB", sep="\n")


if __name__ == "__main__":
    main(parse_count(sys.argv[1]), sys.argv[2])
