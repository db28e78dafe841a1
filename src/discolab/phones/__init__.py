"""Runs discolab-client on an Android phone, or under qemu, and reads what it reports."""
