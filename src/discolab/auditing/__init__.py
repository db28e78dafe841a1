"""Private: the experiments and the statistics behind `audit`. docs/audit.md explains them."""
