"""Private: a server process. docs/servers.md has its limits."""
