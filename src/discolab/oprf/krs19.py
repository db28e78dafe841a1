"""The OPRFs of Kales et al. (USENIX Security 2019), which DISCO's authors also ran."""

from functools import cache
from typing import ClassVar

from discolab import _native
from discolab.oprf.prepared import PreparedOprf

# Drawing LowMC's matrices takes a twentieth of a second.
_garbled_lowmc = cache(_native.garbled_lowmc)
_garbled_aes = cache(_native.garbled_aes)


class NaorReingold(PreparedOprf):
    real_users = 2**17

    @property
    def core(self) -> _native.PreparedOprf:
        return _native.naor_reingold()


class GarbledAes(PreparedOprf):
    real_users = 2**24

    @property
    def core(self) -> _native.PreparedOprf:
        return _garbled_aes()


class GarbledLowmc(PreparedOprf):
    real_users = 2**24
    sboxes: ClassVar[int] = 1
    rounds: ClassVar[int] = 208

    @property
    def core(self) -> _native.PreparedOprf:
        return _garbled_lowmc(self.sboxes, self.rounds)


OTHER_LOWMC: dict[str, type[GarbledLowmc]] = {
    f"gc-lowmc-{sboxes}x{rounds}": type(
        "GarbledLowmc", (GarbledLowmc,), {"sboxes": sboxes, "rounds": rounds}
    )
    for sboxes, rounds in ((42, 13), (31, 13), (1, 192), (1, 287))
}
"""The rest of the paper's Table 2."""
