"""Fuzzes the targets of tests/fuzz/ side by side with libFuzzer. Run it with `make fuzz`.

Coverage of the Python code guides it; GCC cannot instrument the C++ for libFuzzer.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path
from random import Random

import atheris

ROOT = Path(__file__).resolve().parents[1]
OUT = ROOT / "build" / "fuzz"
sys.path.insert(0, str(ROOT / "tests"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help="all, if none is named")
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--replay", type=Path, help="a finding's file, for one target")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        work(options.targets[0], options.seconds)
    from fuzz.harness import prepared
    from fuzz.targets import TARGETS

    if set(names := options.targets or list(TARGETS)) - TARGETS.keys():
        parser.error(f"choose from {', '.join(TARGETS)}")
    if options.replay:
        data, target = options.replay.read_bytes(), TARGETS[names[0]]
        with tempfile.TemporaryDirectory() as folder, prepared(target, Path(folder)) as cases:
            case = cases[data[0] % len(cases)]
            print(case.name, "accepted" if target.accepts(case, data[1:]) else "refused")
        return 0
    workers = {name: start(name, options.seconds) for name in names}
    return sum([not report(name, worker) for name, worker in workers.items()])


def start(name: str, seconds: int) -> subprocess.Popen[bytes]:
    (OUT / name / "corpus").mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-S", __file__, name, "--worker", f"--seconds={seconds}"]
    with (OUT / name / "log").open("wb") as log:
        return subprocess.Popen(command, stdout=log, stderr=log)


def report(name: str, worker: subprocess.Popen[bytes]) -> bool:
    _, status, usage = os.wait4(worker.pid, 0)
    log = (OUT / name / "log").read_text(errors="replace")
    runs = re.search(r"number_of_executed_units: (\d+)", log)
    is_clean = status == 0 and "Finding in" not in log
    print(
        f"{name:14}{int(runs[1]) if runs else 0:>12,} runs"
        f"{usage.ru_utime + usage.ru_stime:6.0f} CPU s  "
        + ("no finding" if is_clean else f"FAILED; see {OUT / name / 'log'}"),
        flush=True,
    )
    return is_clean


def work(name: str, seconds: int) -> None:
    """An input is a case's number, in one byte, and then the bytes for that case."""
    with atheris.instrument_imports(include=["discolab"]):
        from fuzz.harness import HangError, prepared
        from fuzz.targets import TARGETS
    target, folder, places = TARGETS[name], OUT / name, set()

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        random, number, rest = Random(seed), data[0] % len(cases) if data else 0, data[1:]
        # The corpus favours the cases with much Python, so half the inputs start afresh.
        if not data or random.random() < 0.5:
            rest = cases[number := random.randrange(len(cases))].seed
        for _ in range(random.choice((1, 1, 2, 4))):
            if rest and random.random() < 0.2:
                rest = atheris.Mutate(rest, len(rest) + 64)
            else:
                rest = cases[number].mutate(rest, random)
        return (bytes([number]) + rest)[:most]

    def run(data: bytes) -> None:
        case = cases[data[0] % len(cases) if data else 0]
        try:
            target.accepts(case, data[1:])
        except (Exception, HangError) as error:  # It goes on, and keeps one input for each place.
            frames = traceback.extract_tb(error.__traceback__)
            if (place := (type(error), frames[-1].filename, frames[-1].lineno)) not in places:
                places.add(place)
                (path := folder / f"finding-{time.time_ns()}").write_bytes(data)
                print(f"Finding in {case.name}: {path}", file=sys.stderr)
                traceback.print_exc()

    # libFuzzer ends the process, so the folder is left for the next run to clear.
    shutil.rmtree(scratch := folder / "scratch", ignore_errors=True)
    scratch.mkdir()
    with prepared(target, scratch) as cases:
        flags = {
            "max_total_time": seconds,
            "max_len": 2 * max(len(case.seed) for case in cases) + 2**13,
            "timeout": 120,
            "artifact_prefix": f"{folder}/",
            "print_final_stats": 1,
        }
        arguments = [name, str(folder / "corpus"), *(f"-{k}={v}" for k, v in flags.items())]
        atheris.Setup(arguments, run, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    sys.exit(main())
