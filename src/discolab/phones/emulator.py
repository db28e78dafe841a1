"""qemu-aarch64 in a phone's place."""

import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from discolab.errors import InputError
from discolab.net.addresses import Address
from discolab.phones.interface import CLIENT, Phone
from discolab.phones.processes import Finished, call
from discolab.store.files import OWNER_ONLY_FOLDER, explaining

_QEMU = "qemu-aarch64"


class Emulator(Phone):
    name = _QEMU
    is_emulated = True
    loopback = "this machine's loopback"

    def __init__(self, binary: Path, folder: Path) -> None:
        """The caller removes `folder`."""
        if (qemu := shutil.which(_QEMU) or shutil.which(f"{_QEMU}-static")) is None:
            raise InputError(f"emulate needs {_QEMU} on the PATH; Debian has it in qemu-user")
        self._qemu = Path(qemu).absolute()
        self._folder = folder
        with explaining("write in", folder):
            folder.mkdir(OWNER_ONLY_FOLDER)
            shutil.copyfile(binary, folder / CLIENT)
            (folder / CLIENT).chmod(0o700)

    def put(self, file: Path) -> None:
        with explaining("write in", self._folder):
            shutil.copy(file, self._folder)

    def remove(self, folder: str) -> None:
        if (path := self._folder / folder).exists():
            with explaining("remove", path):
                shutil.rmtree(path)

    def reaching(self, server: Address) -> AbstractContextManager[Address]:
        return nullcontext(server)

    def run_client(self, arguments: Sequence[str], seconds: float) -> Finished:
        return call([str(self._qemu), f"./{CLIENT}", *arguments], CLIENT, seconds, self._folder)
