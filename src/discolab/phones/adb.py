"""Finds a phone with adb, and gives it commands."""

import os
import re
import shutil
from dataclasses import dataclass

from discolab.errors import InputError, ProtocolError
from discolab.phones.processes import Finished, call, shown

_USUAL_SECONDS = 30
_STATUS = "discolab-status:"
_REMEDIES = {
    "unauthorized": "unlock it, and allow USB debugging from this computer",
    "offline": "plug it in again, or run: adb reconnect offline",
    "no permissions": "give this user access to its USB device, with a udev rule",
}


@dataclass(frozen=True)
class Adb:
    program: str
    serial: str

    def command(self, *arguments: str, seconds: float = _USUAL_SECONDS) -> str:
        done = self._call(arguments, f"adb {arguments[0]}", seconds)
        if done.status:
            raise ProtocolError(f"adb {arguments[0]} failed: {done.complaint}")
        return done.output

    def shell(
        self, script: str, name: str = "adb shell", seconds: float = _USUAL_SECONDS
    ) -> Finished:
        """The caller quotes what it puts into `script`.

        The phone prints the status: adb's own is always 0 before Android 7, and later does not
        tell a failed script from a lost phone.
        """
        done = self._call(("shell", f"({script}); echo {_STATUS}$?"), name, seconds)
        output, mark, status = done.output.rpartition(_STATUS)
        if not (mark and re.fullmatch(r"[0-9]{1,3}\s*", status)):
            raise ProtocolError(f"lost the phone {shown(self.serial)}: {done.complaint}")
        return Finished(int(status), output, done.errors)

    def _call(self, arguments: tuple[str, ...], name: str, seconds: float) -> Finished:
        return call([self.program, "-s", self.serial, *arguments], name, seconds)


def find_phone(serial: str | None) -> Adb:
    if (program := shutil.which("adb")) is None:
        raise InputError(
            "adb is not on the PATH; install Android's platform tools, or try emulate, "
            "which needs no phone"
        )
    states = _attached(program)
    serial = serial or os.environ.get("ANDROID_SERIAL")
    names = shown(", ".join(states))
    if not states:
        raise InputError(
            "adb finds no phone; plug one in and turn on USB debugging, or try emulate, "
            "which needs none"
        )
    if serial and serial not in states:
        raise InputError(f"serial is {serial!r:.80}, but adb finds only {names}")
    if not serial and len(states) > 1:
        raise InputError(f"adb finds {len(states)} devices: {names}; choose one with serial")
    serial = serial or next(iter(states))
    if (state := states[serial]) != "device":
        remedy = _REMEDIES.get(state, "start Android on it, and try again")
        raise InputError(f"adb lists {shown(serial)} as {shown(state)!r}; {remedy}")
    if not serial.isprintable():  # A zero byte could not even be passed back to adb.
        raise InputError(f"adb lists a garbled serial, {shown(serial)}; plug the phone in again")
    return Adb(program, serial)


def _attached(program: str) -> dict[str, str]:
    done = call([program, "devices"], "adb devices", _USUAL_SECONDS)
    if done.status:
        raise InputError(f"adb devices failed: {done.complaint}")
    # The heading, and the news of a daemon that starts, have no tab.
    rows = (line.partition("\t") for line in done.output.split("\n") if "\t" in line)
    return {serial: re.split(r" \(|;", state)[0].strip() for serial, _, state in rows}
