"""What to show of `device`."""

import shlex
from collections.abc import Iterator, Sequence

from discolab.papers.hsw23.phone import WHAT_MATCHES
from discolab.phones.medians import Stage
from discolab.report.blocks import Block, Grid, bullets
from discolab.report.views import blocks_of, files_written
from discolab.results.device import DeviceResult
from discolab.units import counted, format_bytes, format_seconds

_STAGES: dict[Stage, tuple[str, str]] = {
    "client_setup": ("set-up", "fetches the hints or the filter, once"),
    "reload": ("reload", "reads them from storage"),
    "hello": ("hello", "connects"),
    "base": ("base", "prepares the OPRF"),
    "online": ("online", "looks up the contacts"),
}


@blocks_of.register
def _device(result: DeviceResult) -> Iterator[Block]:
    params, machine = result.params, result.machine
    link = f"a link shaped as {params['network']}" if params["network"] else "an unshaped link"
    yield (
        f"{counted(params['users'], 'user')}, {counted(params['contacts'], 'contact')}: "
        f"{params['protocol']} with OPRF {params['oprf']}, over {link}. The client "
        f"{'was emulated by' if result.emulated else 'ran on'} {machine['name']}: "
        f"{machine['processor']}, {counted(machine['cores'], 'core')}, "
        f"AES back end {machine['aes_backend']}."
    )
    yield _verdict(result)
    yield _medians(result)
    yield " ".join(_condition(result))
    yield bullets("Shortcuts", result.shortcuts)
    yield from files_written(result.files)
    if len(result.files) > 1:
        recording = shlex.quote(result.files[-1])
        yield f"Beside the paper: discolab reproduce hsw23:3 --recorded {recording}"
    elif result.files and result.correct:
        yield f"There is no measured.json, since no row of the paper matches: {WHAT_MATCHES}."


def _verdict(result: DeviceResult) -> str:
    runs = result.runs
    if result.correct:
        matches = counted(runs[0].match_count, "match", "matches")
        return f"Correct: {matches} in each of {len(runs):,} runs, exactly the plain intersection."
    return (
        f"Not the plain intersection in {sum(not run.correct for run in runs):,} of "
        f"{len(runs):,} runs: {sum(run.false_positives for run in runs):,} false positives, "
        f"{sum(run.undetermined for run in runs):,} undetermined, "
        f"{sum(run.false_negatives for run in runs):,} missed."
    )


def _medians(result: DeviceResult) -> Grid:
    numeric = [
        "runs",
        "time",
        "fastest",
        "slowest",
        "client's\nwork",
        "client's\nCPU",
        "up",
        "down",
    ]
    rows = []
    for m in result.medians:
        times = (m.seconds, m.least_seconds, m.most_seconds, m.client_seconds, m.client_cpu_seconds)
        rows.append(
            [
                *(str(m.threads), _STAGES[m.stage][0], f"{m.runs:,}"),
                *(format_seconds(time) if time else "" for time in times),
                *(format_bytes(size) if size else "" for size in (m.bytes_up, m.bytes_down)),
            ]
        )
    shown = {median.stage for median in result.medians}
    meanings = "; ".join(" ".join(_STAGES[stage]) for stage in _STAGES if stage in shown)
    return Grid(
        "Medians of emulated times, which are not a phone's" if result.emulated else "Medians",
        ["threads", "stage", *numeric],
        rows,
        ["threads", *numeric],
        note=f"A time is the client's work plus its wait for the servers and the link. "
        f"{meanings.capitalize().replace('oprf', 'OPRF')}.",
    )


def _condition(result: DeviceResult) -> Iterator[str]:
    runs = result.runs
    yield f"Client state: {format_bytes(runs[-1].client_state_bytes)}."
    yield f"Peak memory: {format_bytes(result.peak_rss_bytes)}."
    if not result.emulated:
        yield _course("Temperature", [run.temperature_celsius for run in runs], "{:.1f} C")
        yield _course("Battery", [run.battery_percent for run in runs], "{:.0f}%")


def _course(name: str, readings: Sequence[float | None], form: str) -> str:
    if not (known := [reading for reading in readings if reading is not None]):
        return f"{name}: not readable."
    first, last, most = map(form.format, (known[0], known[-1], max(known)))
    peak = "" if most in (first, last) else f", at most {most}"
    return f"{name}: {first} after the first run, {last} after the last{peak}."
