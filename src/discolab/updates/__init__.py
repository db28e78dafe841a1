"""Private: how a client with hints follows a changed table."""
