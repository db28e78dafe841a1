"""Checklist PIR in plain Python, and versions of it with one fault each.

A request hides its set behind a key, so that its bytes say nothing of the rows that it names.
"""

import hashlib
import math
import pickle
import random
import struct

import numpy as np

from discolab.parts import DUMMY, PirClient, PirCost, PirScheme

REQUEST = struct.Struct("<8sHB")  # A pad's key, the shift, and the extra row's place; then rows.


def pad(key, count):
    return hashlib.shake_128(key).digest(count)


class Client(PirClient):
    """A hint is [shift, rows, parity]."""

    def __init__(self, scheme, hints, pending=()):
        self.scheme, self.hints, self.pending = scheme, hints, pending

    def request(self, rows, task):
        self.random = random.Random(task.random_bytes(16))
        self.pending, pairs = [None] * len(rows), []
        for sent, place in enumerate(self.order(rows.tolist())):
            recipe, pair = self.look_up(DUMMY if place is None else int(rows[place]))
            pairs.append(pair)
            if place is not None:
                self.pending[place] = (sent, recipe)
        return tuple(b"".join(side) for side in zip(*pairs, strict=True))

    def order(self, rows):
        """The place in `rows` of each request, or None for one more dummy."""
        return range(len(rows))

    def look_up(self, row):
        hint = None if row == DUMMY else self.find(row)
        if hint is None:
            return None, (self.dummy(), self.dummy())
        shift, others = self.fresh(row)
        if self.is_rare():
            swapped = self.random.choice(others)
            first = self.encode(shift, others, swapped)
            second = self.encode(self.fresh(row)[0], [row, *set(others) - {swapped}])
            side = self.random.randrange(2)
            return ("rare", side), (second, first) if side else (first, second)
        old_shift, old = self.hints[hint][:2]
        self.replace(hint, shift, {row, *others})
        return ("hint", hint), (self.encode(shift, others), self.encode(old_shift, old - {row}))

    def find(self, row):
        return next((i for i, hint in enumerate(self.hints) if row in hint[1]), None)

    def is_rare(self):
        return self.random.randrange(self.scheme.rows) < 2 * (self.scheme.size - 1)

    def replace(self, hint, shift, rows):
        self.hints[hint][:2] = shift, rows

    def fresh(self, row):
        """A shift, and the other members of a new set that holds `row`."""
        others = self.random.sample(range(self.scheme.rows - 1), self.scheme.size - 1)
        return self.random.randrange(self.scheme.rows), [r + (r >= row) for r in others]

    def dummy(self):
        return self.encode(*self.fresh(self.random.randrange(self.scheme.rows)))

    def encode(self, shift, rows, extra=None):
        rows, key = sorted(rows), self.random.randbytes(8)
        place = self.random.randrange(len(rows)) if extra is None else rows.index(extra)
        hidden = bytes(a ^ b for a, b in zip(rows, pad(key, len(rows)), strict=True))
        return REQUEST.pack(key, shift, place) + hidden

    def reconstruct(self, offline, online, task):
        width = self.scheme.shape.row_bytes
        records = [0] * len(self.pending)
        for place in sorted(range(len(records)), key=lambda place: self.pending[place][0]):
            sent, recipe = self.pending[place]
            parities, extras = (
                [int.from_bytes(answer[start : start + width]) for answer in (offline, online)]
                for start in (2 * sent * width, (2 * sent + 1) * width)
            )
            match recipe:
                case ("rare", side):
                    records[place] = parities[0] ^ parities[1] ^ extras[side]
                case ("hint", hint):
                    records[place] = self.hints[hint][2] ^ parities[1]
                    self.complete(hint, parities[0] ^ records[place])
        joined = b"".join(record.to_bytes(width) for record in records)
        known = np.array([recipe is not None for _, recipe in self.pending])
        return np.frombuffer(joined, np.uint8).reshape(-1, width), known

    def complete(self, hint, parity):
        self.hints[hint][2] = parity

    def save(self):
        return pickle.dumps((self.hints, self.pending))


class Correct(PirScheme):
    """For up to 256 rows. The hints spell their sets out."""

    Own = Client

    def __init__(self, shape):
        super().__init__(shape)
        self.rows, self.size = shape.rows, round(math.sqrt(shape.rows))
        self.count = shape.hint_factor * self.rows // self.size
        self.request_bytes = REQUEST.size + self.size - 1

    def first_shifts(self):
        return self.rows

    def make_hints(self, table, task):
        generator = np.random.default_rng(int.from_bytes(task.random_bytes(16)))
        sets = generator.random((self.count, self.rows)).argsort()[:, : self.size]
        shifts = generator.integers(self.first_shifts(), size=(self.count, 1))
        parities = np.bitwise_xor.reduce(table[sets], axis=1)
        return np.hstack([shifts, sets, parities]).astype(np.uint8).tobytes()

    def answer(self, table, request, task):
        named, extras = [], []
        for start in range(0, len(request), self.request_bytes):
            key, _, place = REQUEST.unpack_from(request, start)
            hidden = request[start + REQUEST.size : start + self.request_bytes]
            named.append([a ^ b for a, b in zip(hidden, pad(key, len(hidden)), strict=True)])
            extras.append(named[-1][place])
        return np.hstack([np.bitwise_xor.reduce(table[named], axis=1), table[extras]]).tobytes()

    def client(self, hints):
        end, step = 1 + self.size, 1 + self.size + self.shape.row_bytes
        each = (hints[start : start + step] for start in range(0, len(hints), step))
        return self.Own(self, [[h[0], set(h[1:end]), int.from_bytes(h[end:])] for h in each])

    def restore(self, saved):
        return self.Own(self, *pickle.loads(saved))

    def cost(self, lookups):
        up, down = lookups * self.request_bytes, lookups * 2 * self.shape.row_bytes
        hints = self.count * (1 + self.size + self.shape.row_bytes)
        return PirCost(
            offline_request=up,
            online_request=up,
            offline_answer=down,
            online_answer=down,
            hints=hints,
        )


class NarrowShifts(Correct):
    def first_shifts(self):
        return self.size


class DummiesLast(Correct):
    class Own(Client):
        def order(self, rows):
            return sorted(range(len(rows)), key=lambda place: rows[place] == DUMMY)


class DummiesAtRowZero(Correct):
    class Own(Client):
        def dummy(self):
            return self.encode(*self.fresh(0))


class DummiesOnTop(Correct):
    class Own(Client):
        def order(self, rows):
            return [*range(len(rows)), *(None for row in rows if row != DUMMY)]


class NewestHintFirst(Correct):
    class Own(Client):
        def find(self, row):
            holders = [i for i, hint in enumerate(self.hints) if row in hint[1]]
            return max(holders, key=lambda i: self.hints[i][3:], default=None)

        def replace(self, hint, shift, rows):
            super().replace(hint, shift, rows)
            self.hints[hint][3:] = [1 + sum(max(each[3:] for each in self.hints))]


class NoRareBranch(Correct):
    class Own(Client):
        def is_rare(self):
            return False


class ReusedHint(Correct):
    class Own(Client):
        def replace(self, hint, shift, rows):
            pass

        def complete(self, hint, parity):
            pass


class RefreshNotSaved(Correct):
    """A hint is used again only in a later discovery."""

    class Own(Client):
        def __init__(self, scheme, hints, pending=()):
            super().__init__(scheme, hints, pending)
            self.as_loaded = super().save()

        def reconstruct(self, offline, online, task):
            found, self.pending = super().reconstruct(offline, online, task), ()
            return found

        def save(self):
            is_stale = not self.pending and not pickle.loads(self.as_loaded)[1]
            return self.as_loaded if is_stale else super().save()


class SecretFromTheHints(Correct):
    """Each request is uniform, except to the server that made the hints."""

    class Own(Client):
        def request(self, rows, task):
            digest = hashlib.shake_128(self.save())
            return super().request(rows, type("Known", (), {"random_bytes": digest.digest}))
