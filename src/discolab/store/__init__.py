"""Private: databases and client state on disk. docs/formats.md describes the files."""
