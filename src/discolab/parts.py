"""The interfaces for writing an OPRF or a PIR scheme of your own. See docs/own-scheme.md."""

from discolab.oprf.interface import Oprf, OprfClient, OprfCost, OprfServer
from discolab.pir.interface import DUMMY, PirClient, PirCost, PirScheme, PirShape
from discolab.task import Task

__all__ = [
    "DUMMY",
    "Oprf",
    "OprfClient",
    "OprfCost",
    "OprfServer",
    "PirClient",
    "PirCost",
    "PirScheme",
    "PirShape",
    "Task",
]
