"""Private: Monte Carlo experiments, in numba."""
