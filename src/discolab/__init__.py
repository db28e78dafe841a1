"""A laboratory for mobile private contact discovery.

The names in `__all__`, here and in `discolab.parts`, are the public interface. Every other module
is private and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from discolab.errors import DiscolabError, InputError, ProtocolError

__all__ = [
    "DiscolabError",
    "InputError",
    "ProtocolError",
    "audit",
    "bench",
    "build",
    "certify",
    "cost",
    "cuckoo_failures",
    "demo",
    "device",
    "discover",
    "plan",
    "reproduce",
    "run",
    "schedule",
    "serve",
    "simulate",
    "summarize",
    "sweep",
    "update",
]

if TYPE_CHECKING:
    from discolab.studies.audit import audit
    from discolab.studies.bench import bench
    from discolab.studies.build import build
    from discolab.studies.certify import certify
    from discolab.studies.cost import cost
    from discolab.studies.cuckoo_failures import cuckoo_failures
    from discolab.studies.demo import demo
    from discolab.studies.device import device
    from discolab.studies.discover import discover
    from discolab.studies.plan import plan
    from discolab.studies.reproduce import reproduce
    from discolab.studies.run import run
    from discolab.studies.schedule import schedule
    from discolab.studies.serve import serve
    from discolab.studies.simulate import simulate
    from discolab.studies.summarize import summarize
    from discolab.studies.sweep import sweep
    from discolab.studies.update import update


def __getattr__(name: str) -> object:
    # Loading on first use keeps `discolab --help` instant.
    if name in __all__:
        return getattr(import_module(f"discolab.studies.{name}"), name)
    raise AttributeError(f"module 'discolab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
