"""How much smaller than the real filter the simulated one is."""

import math

from discolab.errors import InputError
from discolab.params import MAX_USERS, SimulateParams
from discolab.units import format_count

_BYTES_PER_DAILY_CHANGE = 200


def scale_for(params: SimulateParams) -> int:
    """A power of two, so that the small filter has the real one's load."""
    return 1 << max(0, math.ceil(params.users / params.table_users) - 1).bit_length()


def memory_for(params: SimulateParams) -> dict[str, float]:
    most = params.users * (1 + max(0.0, params.rate - params.leave_rate) * params.days)
    if most > MAX_USERS:
        raise InputError(f"the users would grow beyond {format_count(MAX_USERS)}; use fewer days")
    scale = scale_for(params)
    return {
        "the filter": 4 * params.bucket_size * params.buckets_for(round(most)) / scale,
        "a day's writes": _BYTES_PER_DAILY_CHANGE
        * params.users
        * (params.rate + params.leave_rate)
        / scale,
    }
