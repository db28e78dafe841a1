"""The parameters of `cost` and `plan`."""

from typing import Annotated, Literal

from pydantic import Field

from discolab.params import Sizes, count_within
from discolab.quantities import DAY, quantity


class CostParams(Sizes):
    accounting: Literal["wire", "authors"] | None = None
    scheduling: Literal["balls-into-bins", "naive", "simple-code", "probabilistic-code"] = (
        "balls-into-bins"
    )
    label_bytes: Annotated[int, count_within(0, 2**12)] = 0
    bin_factor: Annotated[float, Field(ge=2**-10, le=2**10)] | None = None
    """PIR-PSI's c."""
    block_size: Annotated[int, count_within(1, 2**10)] | None = None
    """PIR-PSI's b."""
    discoveries_per_second: Annotated[float, Field(gt=0, le=1e9)] = 100
    change_rate: Annotated[float, quantity("share a day")] = 0

    @property
    def days_between_syncs(self) -> float:
        """A client catches up before each discovery, and the table changes once a day."""
        return max(1.0, self.users / (self.discoveries_per_second * DAY))

    @property
    def changes(self) -> int:
        """The users who joined or left since a client's last sync."""
        return round(self.users * self.change_rate * self.days_between_syncs)
