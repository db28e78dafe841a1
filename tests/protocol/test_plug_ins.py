import pytest
from support import ROOT, SQUARE_ROOT, A, B, cli_json, numbers_of, write_lines

import discolab
from discolab import InputError

KEYED_HASH = """
import hashlib
import numpy as np
from discolab.parts import Oprf, OprfClient, OprfCost, OprfServer

class Server(OprfServer):
    def __init__(self, secret):
        self.secret = secret
    def evaluate(self, inputs, task):
        return np.frombuffer(self.answer(inputs.tobytes(), task), np.uint8).reshape(-1, 32)
    def answer(self, request, task):
        pieces = (request[i : i + 16] for i in range(0, len(request), 16))
        return b"".join(hashlib.blake2s(piece, key=self.secret).digest() for piece in pieces)

class Client(OprfClient):
    def request(self, inputs, task):
        return inputs.tobytes()
    def finish(self, answer, task):
        return np.frombuffer(answer, np.uint8).reshape(-1, 32)

class InTheClear(Oprf):
    shortcut = "The server sees the contacts."
    def server(self, secret):
        return Server(secret)
    def client(self):
        return Client()
    def cost(self, inputs):
        return OprfCost(request=16 * inputs, answer=32 * inputs)
"""


def test_an_oprf_plugs_in_and_its_shortcut_is_named(tmp_path):
    (tmp_path / "mine.py").write_text(KEYED_HASH)
    result = discolab.run(users=500, contacts=20, oprf=f"{tmp_path}/mine.py:InTheClear")
    assert (result.correct, result.match_count) == (True, 10)
    assert "The server sees the contacts." in result.shortcuts


def test_a_database_runs_a_plug_in_only_when_it_is_named_again(tmp_path):
    discolab.build(write_lines(tmp_path / "users.txt", [A]), tmp_path / "db", pir=SQUARE_ROOT)
    with pytest.raises(InputError, match="name it again with --pir"):
        discolab.discover([A, B], tmp_path / "db")
    for _ in range(2):
        found = discolab.discover([A, B], tmp_path / "db", pir=SQUARE_ROOT, state=tmp_path / "s")
        assert numbers_of(found) == [A]
    with pytest.raises(InputError, match="hints for the PIR scheme"):
        discolab.discover([A], tmp_path / "db", pir="checklist", state=tmp_path / "s")


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        (None, "cannot read .*mine.py"),
        ("class Mine(:", "SyntaxError"),
        ("\nimport no_such_module", "at line 2: ModuleNotFoundError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("class Mine: pass", "no subclass of PirScheme named 'Mine'"),
        (
            "from discolab.parts import *\nclass Mine(PirScheme): pass",
            "must also define: answer, client, cost, restore",
        ),
    ],
)
def test_a_broken_plug_in_is_explained(tmp_path, source, fault):
    if source is not None:
        (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=fault):
        discolab.run(users=10, pir=f"{tmp_path}/mine.py:Mine")


def edited_example(folder, old, new):
    source = (ROOT / "examples/square_root_pir.py").read_text()
    assert old in source
    (folder / "mine.py").write_text(source.replace(old, new))
    return f"{folder}/mine.py:SquareRootXor"


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('b"".join(sums)', "sums", "SquareRootXor.answer returned list; it must return bytes"),
        ('b"".join(sums)', "1 / 0", r"answer failed at line \d+: ZeroDivisionError"),
        ("offline, online.tobytes()", "offline, online", r"\(bytes, ndarray\); it must return"),
        ("super().__init__(shape)", "pass", "SquareRootXor.shape failed"),
        ("shape: PirShape)", "shape: PirShape, more)", "SquareRootXor failed: TypeError"),
    ],
)
def test_a_plug_in_that_fails_later_is_named_with_its_method(tmp_path, old, new, fault):
    with pytest.raises(InputError, match=fault):
        discolab.run(users=10, contacts=1, pir=edited_example(tmp_path, old, new))


def test_a_plug_in_may_print_and_import_its_neighbours(tmp_path):
    (tmp_path / "neighbour.py").write_text("print('debugging')")
    pir = edited_example(tmp_path, "import math", "import math, neighbour")
    assert cli_json("run", "--users", 10, "--contacts", 1, "--pir", pir)["correct"]
