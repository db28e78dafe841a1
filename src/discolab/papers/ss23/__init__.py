"""The cost study for Signal."""

from discolab.papers.paper import Layout, Paper
from discolab.papers.ss23.errata import ERRATA
from discolab.papers.ss23.rules import RULES

_METHOD = {"method": "method", "parts": "partitions"}
_NAMES = {"db-pir": "DB-PIR", "psi": "PSI/oo-PIR"}
_PERFORMANCE = {
    "offline_time": "offline\ntime",
    "offline_comm": "offline\ntraffic",
    "online_time": "online\ntime",
    "online_in": "online\ninbound",
    "online_out": "online\noutbound",
}

PAPER = Paper(
    name="ss23",
    citation=(
        "Shahabi and Schmidt: Estimated Cost of Scaling Contact Discovery using Private Set "
        "Intersection (2023)"
    ),
    layouts={
        "1": Layout(
            "DISCO's estimates, for 2^27 users and 1,024 contacts",
            {"parts": "partitions"},
            {"offline_comm": "offline", "online_comm": "online"},
        ),
        "2": Layout("One client with 1,000 contacts, of 2^27 users", _METHOD, _PERFORMANCE, _NAMES),
        "3": Layout("The same, with a label of 56 bytes", _METHOD, _PERFORMANCE, _NAMES),
        "4": Layout(
            "Machines for 100 discoveries a second",
            _METHOD,
            {"server_cost": "{payload}-byte labels"},
            _NAMES,
        ),
        "5": Layout(
            "Ten clients at once, on 64 partitions",
            {"method": "method", "payload": "label bytes"},
            {"online_time": "online time"},
            _NAMES,
        ),
        "6": Layout(
            "Egress: hints for all users, and 100 discoveries a second",
            _METHOD,
            {
                "offline_cost": "{payload}-byte labels\noffline",
                "online_cost": "{payload}-byte labels\nonline",
            },
            _NAMES,
        ),
    },
    rules=(RULES,),
    errata=ERRATA,
)
