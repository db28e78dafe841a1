"""The parameters of `audit`."""

from typing import Annotated

from discolab.params import Design, Seed, count_within

FEWEST_TRIALS = 40
"""With fewer, not even a leak that shows every time would be sure to fail a check."""

_USUAL_PARTITIONS = 4


class AuditParams(Design):
    users: Annotated[int, count_within(2**8, 2**24)] = 2**18
    contacts: Annotated[int, count_within(2, 2**8)] = 32
    trials: Annotated[int, count_within(FEWEST_TRIALS, 2**16)] = 1024
    seed: Seed | None = None

    @property
    def usual_partitions(self) -> int:
        """Several unasked, so that there are loads to hide."""
        return self.partitions or _USUAL_PARTITIONS

    def share_of_trials(self, one_in: int) -> int:
        """For an experiment whose trials are slower."""
        return max(FEWEST_TRIALS, self.trials // one_in)
