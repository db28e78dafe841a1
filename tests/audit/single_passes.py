"""SinglePass PIR (Lazzaretti and Papamanthou) in plain Python, and five broken versions of it.

The table is a grid of lines. For each line, a permutation takes a column to an offset, and a hint
is the XOR of one column. The names of the random choices are `d` and `r`.
"""

import pickle
import random

import numpy as np

from discolab.parts import DUMMY, PirClient, PirCost, PirScheme


class Client(PirClient):
    def __init__(self, scheme, permutations, hints, pending=()):
        self.scheme, self.permutations = scheme, permutations
        self.hints, self.pending = hints, pending

    def request(self, rows, task):
        self.random = random.Random(task.random_bytes(16))
        self.pending, offline, online = [], [], []
        for row in rows.tolist():
            wanted = self.random.randrange(self.scheme.shape.rows) if row == DUMMY else row
            line, offset = divmod(wanted, self.scheme.width)
            column = self.permutations[line].index(offset)
            shown = [permutation[column] for permutation in self.permutations]
            shown[line] = self.draw_d(offset)
            others = self.draw_r(column)
            online += shown
            offline += self.refresh(line, others)
            swaps = self.swaps(line, others)
            for i, other in swaps:
                permutation = self.permutations[i]
                permutation[column], permutation[other] = permutation[other], permutation[column]
            self.pending.append((line, column, swaps))
        return bytes(offline), bytes(online)

    def draw_d(self, offset):
        return self.random.randrange(self.scheme.width)

    def draw_r(self, column):
        return [self.random.randrange(self.scheme.width) for _ in self.permutations]

    def refresh(self, line, others):
        return [each[other] for each, other in zip(self.permutations, others, strict=True)]

    def swaps(self, line, others):
        return [(i, other) for i, other in enumerate(others) if i != line]

    def reconstruct(self, offline, online, task):
        size, lines, records = self.scheme.shape.row_bytes, self.scheme.lines, []
        fresh, shown = (
            [int.from_bytes(answer[i : i + size]) for i in range(0, len(answer), size)]
            for answer in (offline, online)
        )
        for number, (line, column, swaps) in enumerate(self.pending):
            first, record = number * lines, self.hints[column]
            for i in range(lines):
                record ^= shown[first + i] * (i != line)
            records.append(record.to_bytes(size))
            for i, other in swaps:
                self.hints[column] ^= fresh[first + i] ^ shown[first + i]
                self.hints[other] ^= fresh[first + i] ^ shown[first + i]
        rows = np.frombuffer(b"".join(records), np.uint8).reshape(-1, size)
        return rows, np.ones(len(rows), bool)

    def save(self):
        return pickle.dumps((self.permutations, self.hints, self.pending))


class Correct(PirScheme):
    Own = Client

    def __init__(self, shape):
        super().__init__(shape)
        self.lines = 1 << (shape.rows.bit_length() - 1) // 2
        self.width = shape.rows // self.lines
        self.starts = self.width * np.arange(self.lines)

    def permutations(self, seed):
        generator = random.Random(seed)
        return [generator.sample(range(self.width), self.width) for _ in range(self.lines)]

    def make_hints(self, table, task):
        seed = task.random_bytes(16)
        rows = self.starts[:, np.newaxis] + self.permutations(seed)
        return seed + np.bitwise_xor.reduce(table[rows], axis=0).tobytes()

    def answer(self, table, request, task):
        offsets = np.frombuffer(request, np.uint8).reshape(-1, self.lines)
        return table[self.starts + offsets].tobytes()

    def client(self, hints):
        size = self.shape.row_bytes
        parities = [int.from_bytes(hints[i : i + size]) for i in range(16, len(hints), size)]
        return self.Own(self, self.permutations(hints[:16]), parities)

    def restore(self, saved):
        return self.Own(self, *pickle.loads(saved))

    def cost(self, lookups):
        up, size = lookups * self.lines, self.shape.row_bytes
        return PirCost(
            offline_request=up,
            online_request=up,
            offline_answer=up * size,
            online_answer=up * size,
            hints=16 + self.width * size,
        )


class NoSwaps(Correct):
    class Own(Client):
        def swaps(self, line, others):
            return []


class NeverTheSameColumn(Correct):
    class Own(Client):
        def draw_r(self, column):
            width = self.scheme.width
            return [(column + self.random.randrange(1, width)) % width for _ in self.permutations]


class NeverTheWantedOffset(Correct):
    class Own(Client):
        def draw_d(self, offset):
            return (offset + self.random.randrange(1, self.scheme.width)) % self.scheme.width


class OneColumnForAllLines(Correct):
    class Own(Client):
        def draw_r(self, column):
            return [self.random.randrange(self.scheme.width)] * self.scheme.lines


class ConstantInTheWantedLine(Correct):
    class Own(Client):
        def refresh(self, line, others):
            return [offset * (i != line) for i, offset in enumerate(super().refresh(line, others))]
