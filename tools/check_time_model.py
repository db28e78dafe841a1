"""Holds `cost`'s seconds against the median of five runs. Run `discolab bench` just before.

Usage: python tools/check_time_model.py [USERS ...]
"""

import sys

import pandas as pd

import discolab

RUNS = 5
TOLERANCE = 0.3


def seconds_by_phase(costs: pd.DataFrame) -> dict[str, float]:
    """`run` does not measure the PRF for all users, so that step is apart."""
    phases = costs.phase.where(costs.step != "prf", "prf")
    seconds = costs.groupby(phases, sort=False).seconds.sum()
    return {**seconds, "all but the prf": seconds.drop("prf").sum()}


def compare(users: str) -> pd.DataFrame:
    runs = [seconds_by_phase(discolab.run(users=users).to_pandas()) for _ in range(RUNS)]
    modelled = seconds_by_phase(discolab.cost(users=users, machine="this").to_pandas())
    table = pd.DataFrame({"measured": pd.DataFrame(runs).median(), "modelled": modelled})
    return table.assign(error=table.modelled / table.measured - 1)


def main() -> int:
    sizes = sys.argv[1:] or [f"2^{power}" for power in (22, 23, 24, 26, 27, 28)]
    table = pd.concat({users: compare(users) for users in sizes})
    print(table.to_string(float_format="{:,.3f}".format, formatters={"error": "{:+.0%}".format}))
    return int(table.error.abs().max() > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
