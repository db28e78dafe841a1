"""The shapes of the tables that hold numbers. Tables 1 and 7 are surveys."""

from discolab.papers.paper import Layout

_PROTOCOLS = {
    "gc-aes": "AES-GC-PSI",
    "gc-lowmc": "LowMC-GC-PSI",
    "nr-ecc": "ECC-NR-PSI",
    "nr-ff": "NR-PSI",
    # The paper cites these by number.
    "ours": "KRS+19",
    "klsap17": "KLSAP17",
    "ra18": "RA18",
    "clr17": "CLR17",
    "chlr18": "CHLR18",
}
_COMPARED = {"db": "Users", "contacts": "Contacts", "oprf": "Protocol", "psi": "Paper"}
_PHASE = {
    "time_wifi": "Time\nWiFi",
    "time_lte": "Time\nLTE",
    "comm_down": "Down",
    "comm_up": "Up",
}
_TRANSFER = {"transfer_time_wifi": "Setup\nWiFi", "transfer_time_lte": "Setup\nLTE"}

LAYOUTS = {
    "2": Layout(
        "PRFs for GC-PSI, with blocks and keys of 128 bits",
        {"instance": "Instance", "prf": "PRF", "sboxes": "S-boxes", "data": "Data\ncomplexity"},
        {"rounds": "Rounds", "and_gates": "AND\ngates"},
        {"lowmc": "LowMC", "aes-128": "AES-128"},
    ),
    "3": Layout("Base phase, for 1,024 contacts", {"oprf": "Protocol"}, _PHASE, _PROTOCOLS),
    # The three protocols share each transfer cell, so their server times go across.
    "4": Layout(
        "Setup phase",
        {"db": "Users"},
        {"setup_server_time": "Server setup\n{oprf}", **_TRANSFER, "setup_comm": "Setup\nsize"},
        _PROTOCOLS,
    ),
    "5": Layout("Online phase", {"contacts": "Contacts", "oprf": "Protocol"}, _PHASE, _PROTOCOLS),
    "6": Layout(
        "Protocols on a smartphone: base and online phases together, then setup",
        _COMPARED,
        {**_PHASE, "setup_comm": "Setup\nsize", **_TRANSFER, "setup_server_time": "Server\nsetup"},
        _PROTOCOLS,
    ),
    "8": Layout(
        "Protocols on x86 in a LAN",
        _COMPARED,
        {
            "online_time": "Online\ntime",
            "online_comm": "Online\nsize",
            "setup_comm": "Setup\nsize",
            "setup_server_time": "Server\nsetup",
        },
        _PROTOCOLS,
    ),
}
