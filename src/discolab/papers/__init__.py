"""Private: the published tables, and the rule that recomputes each cell."""
