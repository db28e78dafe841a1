import stat
import subprocess
import sys

import pytest
from support import A, B, C, cli, numbers_of, write_lines

import discolab
from discolab import InputError
from discolab.store.client_state import open_state
from discolab.store.database import Database

# Logs each request that reaches the online server, and dies at the given point.
DOOMED_CLIENT = """
import os, signal, sys
import discolab
from discolab.protocols.disco.server import OnlineServer

db, state, log, doom, *contacts = sys.argv[1:]
handle, replace, saves = OnlineServer.handle, os.replace, 0

def die_at(point):
    if point == doom:
        os.kill(os.getpid(), signal.SIGKILL)

def logging_handle(self, request):
    if type(self) is OnlineServer:
        with open(log, "a") as file:
            print(request.hex(), file=file)
        die_at("sent")
    return handle(self, request)

def counting_replace(source, target):
    global saves
    saves += 1
    die_at(f"save {saves}")
    replace(source, target)

OnlineServer.handle, os.replace = logging_handle, counting_replace
print(*(m.number for m in discolab.discover(contacts, db, state=state, capacity=3).matches))
"""


def hint_bytes(result):
    return sum(cost.bytes_sent for cost in result.costs if cost.step == "hints")


def test_hints_persist_in_a_file_for_the_owner_alone(db, tmp_path):
    first, second = (discolab.discover([A, B, C], db, state=tmp_path / "state") for _ in range(2))
    assert numbers_of(first) == numbers_of(second) == [A, C]
    assert hint_bytes(second) == 0 < hint_bytes(first)
    assert stat.S_IMODE((tmp_path / "state/client.state").stat().st_mode) == 0o600


@pytest.mark.parametrize(("doom", "resent"), [("save 1", False), ("sent", True), ("save 2", True)])
def test_a_killed_client_never_shows_one_hint_in_two_requests(db, tmp_path, doom, resent):
    log = tmp_path / "log"

    def client(point):
        arguments = [db, tmp_path / "state", log, point, A, B, C]
        return subprocess.run(
            [sys.executable, "-c", DOOMED_CLIENT, *arguments], capture_output=True, text=True
        )

    discolab.discover([], db, state=tmp_path / "state")
    assert client(doom).returncode == -9
    assert client("never").stdout.split() == [A, C]

    messages = log.read_text().split()
    assert len(messages) == (3 if resent else 1)
    if resent:
        assert messages[0] == messages[1]
        # Two punctures of one key would share a block of their paths.
        old, new = (bytes.fromhex(message)[40:] for message in messages[1:])
        assert not any(old[i : i + 16] in new for i in range(0, len(old) - 16, 8))


def test_two_clients_cannot_use_one_state(db, tmp_path):
    contacts = write_lines(tmp_path / "contacts.txt", [A])
    with open_state(tmp_path / "state", "checklist", Database.open(db).stamp):
        other = cli("discover", contacts, "--db", db, "--state", tmp_path / "state")
        with pytest.raises(InputError, match="in use by another client"):
            discolab.discover([A], db, state=tmp_path / "state")
    assert (other.returncode, other.stdout) == (2, "")
    assert "in use by another client" in other.stderr
    assert numbers_of(discolab.discover([A], db, state=tmp_path / "state")) == [A]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda data: data[:-1], "checksum"),
        (lambda data: data[:900] + bytes([data[900] ^ 1]) + data[901:], "checksum"),
        (lambda data: b"", "cut short"),
        (lambda data: b"my notes", "not in a discolab format"),
    ],
)
def test_a_damaged_state_is_refused_and_kept(db, tmp_path, change, fault):
    discolab.discover([A], db, state=tmp_path / "state")
    file = tmp_path / "state/client.state"
    file.write_bytes(damaged := change(file.read_bytes()))
    with pytest.raises(InputError, match=fault):
        discolab.discover([A], db, state=tmp_path / "state")
    assert file.read_bytes() == damaged


def test_the_state_of_another_database_is_refused(db, tmp_path):
    discolab.build(write_lines(tmp_path / "users.txt", [A]), tmp_path / "other")
    discolab.discover([A], tmp_path / "other", state=tmp_path / "state")
    with pytest.raises(InputError, match="hints for another database"):
        discolab.discover([A], db, state=tmp_path / "state")
