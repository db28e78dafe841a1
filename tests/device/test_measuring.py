"""The arm64 client under qemu, behind the stand-in adb and without it."""

import json
import shutil

import pytest
from support import cli_json

import discolab
from discolab.papers.cells import keys_of

SMALL = {"users": 2000, "contacts": 1, "oprf": "nr-ecc", "warmups": 0, "repeats": 1, "cooldown": 0}
# Under qemu, it takes longer than the runs.
WITHOUT_SELF_TEST = """[ $1 = --selftest ] && exec echo '{"passed": true}'
exec qemu-aarch64 "$0.elf" "$@"
"""


def table_3(out):
    result = discolab.reproduce("hsw23:3", recorded=out / "measured.json")
    return result.measurements, " ".join(str(result).split())


def test_a_phone_is_measured_and_left_as_it_was(phone, binary, tmp_path):
    phone.set(devices={"A1": "unauthorized", "B 2;": "device"}, serial="B 2;")
    odd = shutil.copy(binary, tmp_path / "a client's $(name)")
    options = SMALL | {"warmups": 1, "threads": "1,2", "real_users": 500}
    result = discolab.device(binary=odd, serial="B 2;", out=tmp_path / "out", **options)
    assert (result.correct, result.finished, result.link) == (True, True, "real")
    assert (result.machine["architecture"], result.filler_users) == ("aarch64", 1500)
    assert "the other 1,500 are random tags" in " ".join(result.shortcuts)
    kinds = ["setup", "warmup", "repeat"]
    assert [(r.threads, r.kind) for r in result.runs] == [(t, k) for t in (1, 2) for k in kinds]
    assert phone.leftovers() == []
    assert sum("--servers 127.0.0.1:21001,127.0.0.1:21002" in c for c in phone.calls()) == 6
    assert json.loads((tmp_path / "out/device.json").read_text()) == result.to_dict()

    rows = result.to_pandas()
    fetches = rows[(rows.step == "hints") & (rows.bytes_sent > 0)]
    assert sorted(set(fetches.run)) == [0, 3]
    work = rows.query("threads == 2 and kind == 'repeat' and phase == 'online'")
    online = next(m for m in result.medians if (m.threads, m.stage) == (2, "online"))
    assert online.client_seconds == pytest.approx(work[work.party == "client"].seconds.sum())
    assert online.client_seconds < online.seconds

    cells, text = table_3(tmp_path / "out")
    row = "db=2^28;contacts=1;oprf=nr-ecc;psi=ours;parts=32;threads="
    assert {(m.row, m.threads) for m in cells} == {(row + "1", 1), (row + "4/8", 2)}
    own = {m.column: m for m in cells if m.threads == 2}
    assert own["online_time_wifi"].value == online.seconds
    assert own["online_comm"].value * 1024 == online.bytes_up + online.bytes_down
    assert own["setup_client_time_wifi"].origin == "modelled"
    assert not any(column.endswith("lte") or "server" in column for column in own)
    assert text.count("phone at 2,000") == 2
    assert "the client on Stand-in 7" in text
    assert "The link is adb reverse, unshaped. It stands in the WiFi columns" in text


def test_an_old_adb_and_an_address_with_krs19s_one_server(phone, binary, tmp_path):
    phone.set({"ro.kernel.qemu": "1"}, old=True, client=WITHOUT_SELF_TEST)
    options = SMALL | {"protocol": "krs19", "oprf": "gc-lowmc"}
    result = discolab.device(binary=binary, address="127.0.0.1", out=tmp_path / "out", **options)
    assert result.correct
    assert result.emulated  # Android's own emulator.
    assert not any("reverse" in call for call in phone.calls())
    assert {keys_of(m.row)["psi"] for m in table_3(tmp_path / "out")[0]} == {"krs19"}


def test_emulated_times_are_marked_wherever_they_show(phone, binary, tmp_path):
    out = tmp_path / "out"
    options = [f"--{name}={value}" for name, value in SMALL.items()]
    result = cli_json(
        "device", "--emulate", "--binary", binary, "--network", "lte", "--out", out, *options
    )
    assert (result["correct"], result["emulated"], result["link"]) == (True, True, "shaped")
    assert phone.calls() == phone.leftovers() == []
    rows = result["medians"] + [cost for run in result["runs"] for cost in run["costs"]]
    assert {row["origin"] for row in rows} == {"emulated"}
    online = next(m for m in result["medians"] if m["stage"] == "online")
    assert online["seconds"] - online["client_seconds"] > 2 * 0.0493

    cells, text = table_3(out)
    assert {(m.column.rpartition("_")[2], m.origin) for m in cells} == {
        ("lte", "emulated"),
        ("comm", "measured"),
    }
    assert "emulated at 2,000 e " in text
    assert "the client emulated by qemu-aarch64" in text
    assert "shaped to 30 Mbit/s" in text


def test_a_setting_that_the_paper_lacks_says_so(binary, tmp_path):
    config = tmp_path / "mine.toml"
    config.write_text('users = 2000\ncontacts = 30\noprf = "none"\npartitions = 4\nrounds = 9\n')
    result = discolab.device(
        config, binary=binary, emulate=True, setups=2, warmups=0, repeats=1, out=tmp_path / "out"
    )
    assert [run.match_count for run in result.runs] == [15] * 3
    assert (result.medians[0].stage, result.medians[0].runs) == ("client_setup", 2)
    setups = result.to_pandas().query("kind == 'setup' and phase == 'client_setup'")
    assert result.medians[0].seconds == pytest.approx(setups.groupby("run").seconds.sum().median())
    assert "Medians of emulated times" in str(result)
    assert "There is no measured.json" in str(result)
