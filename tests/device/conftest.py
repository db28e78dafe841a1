import os
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest
from support import ROOT

SOMEBODY_ELSES_PORT = "21000"
PROPERTIES = {"ro.product.cpu.abi": "arm64-v8a", "ro.product.model": "Stand-in 7"}


class StandIn:
    """A phone behind the stand-in adb, which comes first on the PATH."""

    def __init__(self, home):
        self.home = home
        for name in ("bin", "tmp", "reversed", "scratch"):
            (home / name).mkdir(parents=True)
        (home / "reversed" / SOMEBODY_ELSES_PORT).write_text("1\n")
        (home / "bin/adb").symlink_to(Path(__file__).with_name("adb"))
        (home / "calls").touch()
        self.set()

    def set(self, properties=(), devices=(("A1", "device"),), **changes):
        cases = "".join(f"{k}) echo {v};; " for k, v in (PROPERTIES | dict(properties)).items())
        settings = {
            "devices": "".join(f"{name}\t{state}\r\n" for name, state in dict(devices).items()),
            "getprop": f"getprop() {{ case $1 in {cases}*) echo;; esac; }}",
            "serial": "A1",
            "client": 'exec qemu-aarch64 "$0.elf" "$@"',
            "old": "",
            "lost_after": "no such command",
        }
        lines = (f"{k}={shlex.quote(str(v or ''))}\n" for k, v in (settings | changes).items())
        (self.home / "settings").write_text("".join(lines))

    def calls(self):
        return (self.home / "calls").read_text().splitlines()

    def leftovers(self):
        """On the phone, among its ports, and in this machine's temporary folder."""
        assert (self.home / "reversed" / SOMEBODY_ELSES_PORT).exists()
        found = [p for name in ("tmp", "reversed", "scratch") for p in (self.home / name).iterdir()]
        return [path for path in found if path.name != SOMEBODY_ELSES_PORT]


@pytest.fixture(autouse=True)
def phone(tmp_path, monkeypatch):
    """For every test, so that none can reach a real adb."""
    phone = StandIn(tmp_path / "phone")
    monkeypatch.setenv("STAND_IN", str(phone.home))
    monkeypatch.setenv("PATH", str(phone.home / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("TMPDIR", str(phone.home / "scratch"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.delenv("ANDROID_SERIAL", raising=False)
    return phone


@pytest.fixture
def binary():
    path = ROOT / "build/android/discolab-client"
    if not shutil.which("qemu-aarch64"):
        pytest.skip("qemu-aarch64 is not installed")
    if not path.exists():
        pytest.skip("the arm64 client is not built; run `make android`")
    return path


@pytest.fixture
def dummy(tmp_path):
    """An arm64 program's header alone, for tests in which the client does not run."""
    (path := tmp_path / "dummy").write_bytes(b"\x7fELF\x02\x01".ljust(18, b"\0") + b"\xb7\0")
    return path
