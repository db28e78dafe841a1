"""The runs for Tables 3 and 4."""

from discolab.costs.links import link_presets
from discolab.machine import usable_cores
from discolab.papers import probes
from discolab.papers.cells import Place
from discolab.papers.probes import Probe, Reading, Stage, Trial

# A row of KRS+19 names none, and takes its filter from DISCO's run for the same users.
_PARTITIONS = {2**28: 32, 2**31: 64}


def probe(place: Place, max_users: int) -> Probe | None:
    if place.table not in ("3", "4") or place.keys["psi"] not in ("ours", "krs19"):
        return None
    if (users := probes.users_for(place, 2**28, max_users)) is None:
        return None
    threads = usable_cores() if "4/8" in (place.keys.get("threads", "") + place.column) else 1
    partitions = place.count("parts") if "parts" in place.keys else _PARTITIONS[place.count("db")]
    pir = probes.pir_trial("hsw23", users, place.count("contacts"), partitions, threads)
    return Probe(users, _readings(place, pir))


def _readings(place: Place, pir: Trial) -> list[Reading]:
    # Table 4 leaves the OPRF out, and is over WiFi.
    link = link_presets()["hsw23-lte" if place.column.endswith("lte") else "hsw23-wifi"]
    oprf, is_disco = place.keys.get("oprf", "none"), place.keys["psi"] == "ours"

    def read(stage: Stage) -> Reading:
        return stage.traffic() if place.column.endswith("comm") else stage.wait(link)

    match place.column.split("_")[:3]:
        case ["base", *_]:
            return [read(probes.oprf_phase("base", oprf, pir.contacts, pir.threads))]
        case ["setup", "server", "time"]:
            return probes.server_setup(oprf, pir)
        case ["setup", "server", "per"]:
            return [probes.hints(pir).seconds("offline")]
        case ["setup", *_] if not is_disco:
            return [probes.download(pir.users, read)]
        case ["setup", "client", "time"]:
            return [probes.hints(pir).wait(link, with_server=False)]
        case ["setup" | "offline", *_]:
            return [read(probes.hints(pir))]
        case _ if not is_disco:
            return [
                read(
                    probes.oprf_phase("online", oprf, pir.contacts, pir.threads, ("oprf", "filter"))
                )
            ]
        case _ if oprf == "none":
            return [read(probes.lookups(pir))]
        case _:
            first = probes.oprf_phase("online", oprf, pir.contacts, pir.threads)
            return [read(first), read(probes.lookups(pir))]
