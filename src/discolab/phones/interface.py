"""What a phone and its stand-in both provide."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from discolab.errors import InputError
from discolab.net.addresses import Address
from discolab.phones.processes import Finished
from discolab.store.files import explaining

CLIENT = "discolab-client"
USUAL_BINARY = Path("build/android", CLIENT)

_ELF_64 = b"\x7fELF\x02\x01"
_AARCH64 = (183).to_bytes(2, "little")


class Phone(ABC):
    """A folder with the client in it. Names of files are relative to that folder."""

    name: str
    is_emulated: bool
    loopback: str
    """What carries its traffic to this machine's loopback, in words."""

    @abstractmethod
    def put(self, file: Path) -> None: ...

    @abstractmethod
    def remove(self, folder: str) -> None: ...

    @abstractmethod
    def reaching(self, server: Address) -> AbstractContextManager[Address]:
        """Where the client finds a port of this machine's loopback."""

    @abstractmethod
    def run_client(self, arguments: Sequence[str], seconds: float) -> Finished: ...


def check_binary(path: Path) -> Path:
    with explaining("read", path):
        if not path.exists():
            raise InputError(f"{path} is missing; build it with `make android`, or give binary")
        with path.open("rb") as file:
            header = file.read(20)
    if not header.startswith(_ELF_64) or header[18:] != _AARCH64:
        raise InputError(f"{path} is not a program for arm64; build one with `make android`")
    return path.absolute()
