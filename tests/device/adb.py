"""Stands in for adb. The phone is the folder $STAND_IN, and its programs run under qemu.

phone.json there has `devices`, `properties`, and optionally `old` (a shell as before Android 7),
`client` (a script in the binary's place) and `lost_after` (text in the last command to succeed).
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

HOME = Path(os.environ["STAND_IN"])
PHONE = json.loads((HOME / "phone.json").read_text())


def local(text):
    return text.replace("/data/local/tmp", str(HOME / "tmp"))


def shell(*words):
    script = local(" ".join(words))  # As adb does, with no quoting.
    for port in (HOME / "reversed").iterdir():
        script = script.replace(f"127.0.0.1:{port.name}", f"127.0.0.1:{port.read_text()}")
    cases = "".join(f"{name}) echo '{value}';; " for name, value in PHONE["properties"].items())
    command = ["sh", "-c", f"getprop() {{ case $1 in {cases}*) echo;; esac; }}; {script}"]
    # A session of its own, since a phone's program outlives adb.
    if not PHONE.get("old"):
        return subprocess.run(command, start_new_session=True).returncode
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    sys.stdout.buffer.write(done.stdout.replace(b"\n", b"\r\n"))
    return 0


def push(source, target):
    target = Path(local(target))
    if Path(source).read_bytes()[:4] == b"\x7fELF":
        shutil.copy(source, f"{target}.elf")
        script = PHONE.get("client", 'exec qemu-aarch64 "$0.elf" "$@"')
        target.write_text(f"#!/bin/sh\n{script}\n")
    else:
        shutil.copy(source, target)
    print(f"{source}: 1 file pushed, 0 skipped.")


def reverse(first, second):
    ports, number = HOME / "reversed", second.removeprefix("tcp:")
    if first == "--remove":
        (ports / number).unlink()
        return
    assert first == "tcp:0"
    # Unlike any port of the host's; `shell` turns it back into that.
    port = max(int(port.name) for port in ports.iterdir()) + 1
    (ports / str(port)).write_text(number)
    print(port)


def main(arguments):
    with (HOME / "calls").open("a") as calls:
        print(json.dumps(arguments), file=calls)
    if arguments == ["devices"]:
        print("* daemon not running; starting now at tcp:5037\nList of devices attached")
        print("".join(f"{serial}\t{state}\r\n" for serial, state in PHONE["devices"].items()))
        return 0
    flag, serial, verb, *rest = arguments
    if flag != "-s" or PHONE["devices"].get(serial) != "device" or (HOME / "lost").exists():
        return f"adb: device '{serial}' not found"
    if "lost_after" in PHONE and PHONE["lost_after"] in " ".join(arguments):
        (HOME / "lost").touch()
    return {"shell": shell, "push": push, "reverse": reverse}[verb](*rest)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
