"""Private: the servers' side of a deployment."""
