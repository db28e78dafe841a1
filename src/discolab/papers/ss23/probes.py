"""The runs for the PSI rows of Table 2."""

from discolab.papers import probes
from discolab.papers.cells import Place
from discolab.papers.probes import Probe


def probe(place: Place, max_users: int) -> Probe | None:
    if (place.table, place.keys.get("method")) != ("2", "psi"):
        return None
    if (users := probes.users_for(place, 2**27, max_users)) is None:
        return None
    trial = probes.pir_trial("ss23", users, place.count("contacts"), place.count("parts"), 1)
    hints, lookups = probes.hints(trial), probes.lookups(trial)
    readings = {
        "offline_time": hints.seconds("offline"),
        "offline_comm": hints.traffic(),
        # The prototype times the client and both servers in one loop.
        "online_time": lookups.seconds(),
        "online_in": lookups.traffic(sender="client"),
        "online_out": lookups.traffic(to="client"),
    }
    return Probe(users, [readings[place.column]])
