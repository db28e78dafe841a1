"""The runs for Tables 2 to 5, and the authors' own rows of Tables 6 and 8, on one thread."""

from discolab.costs.links import link_presets
from discolab.ledger import Phase
from discolab.oprf.prepared import PreparedOprf
from discolab.papers import probes
from discolab.papers.cells import Place
from discolab.papers.probes import Probe, Reading, Stage
from discolab.registry import OPRFS

_INSTANCES = {
    "1": "gc-lowmc-42x13",
    "2": "gc-lowmc-31x13",
    "3": "gc-lowmc",
    "4": "gc-lowmc-1x192",
    "5": "gc-lowmc-1x287",
    "6": "gc-aes",
}
_PHASES: dict[str, tuple[Phase, ...]] = {
    "3": ("base",),
    "5": ("online",),
    "6": ("base", "online"),
    "8": ("base", "online"),
}
_LABEL_BYTES = 16


def probe(place: Place, max_users: int) -> Probe | None:
    keys = place.keys
    if (place.table, place.column) == ("2", "and_gates"):
        return Probe(probes.FEW_USERS, [_and_gates(_INSTANCES[keys["instance"]])])
    if place.table not in ("4", *_PHASES) or keys.get("psi", "ours") != "ours":
        return None
    users = probes.users_for(place, 2**20, max_users) if "db" in keys else probes.FEW_USERS
    return None if users is None else Probe(users, _readings(place, users))


def _readings(place: Place, users: int) -> list[Reading]:
    if place.column == "setup_server_time":
        return probes.server_setup(place.keys["oprf"], probes.download_trial(users))
    if place.column.startswith(("setup", "transfer")):
        return [probes.download(users, lambda stage: _read(place, stage))]
    oprf, contacts = place.keys["oprf"], place.count("contacts")
    return [
        _read(place, probes.oprf_phase(phase, oprf, contacts, 1, ("oprf", "filter")))
        for phase in _PHASES[place.table]
    ]


def _read(place: Place, stage: Stage) -> Reading:
    match place.column.rpartition("_")[2]:
        case "comm":
            return stage.traffic()
        case "down":
            return stage.traffic(to="client")
        case "up":
            return stage.traffic(sender="client")
        case "time":  # Table 8's LAN is the same as PIR-PSI's.
            return stage.wait(link_presets()["drrt18-lan"])
        case link:
            return stage.wait(link_presets()[f"krs19-{link}"])


def _and_gates(name: str) -> Reading:
    oprf = OPRFS.find(name)()
    assert isinstance(oprf, PreparedOprf)
    # Two labels for each gate, and one label's worth of bits that decode the output.
    gates = (oprf.core.sizes.tables - _LABEL_BYTES) // (2 * _LABEL_BYTES)
    # The run shows that the circuit which was counted gives the right intersection.
    trial = probes.oprf_phase("base", name, contacts=1, threads=1).trial
    return Reading(trial, lambda _: gates, notes=("The gates are counted by running the circuit.",))
