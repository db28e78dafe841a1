"""Carries a client's messages to the servers, and counts the bytes both ways."""

from collections.abc import Callable, Mapping
from typing import Protocol

from discolab.ledger import Meter, Party

Handler = Callable[[bytes], bytes]


class Channel(Protocol):
    def exchange(self, requests: Mapping[Party, bytes], meter: Meter) -> dict[Party, bytes]:
        """One round trip to each server named."""


class LocalChannel:
    """Servers in this process. They work in turn, so that each one's time is its own."""

    def __init__(self, servers: Mapping[Party, Handler]) -> None:
        self._servers = servers

    def exchange(self, requests: Mapping[Party, bytes], meter: Meter) -> dict[Party, bytes]:
        answers = {}
        for server, request in requests.items():
            meter.count("client", server, request)
            with meter.timing(server):
                answers[server] = self._servers[server](request)
            meter.count(server, "client", answers[server])
        return answers


class TappedChannel:
    """Keeps all that the servers were sent over another channel."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.seen: list[tuple[Party, bytes]] = []

    def exchange(self, requests: Mapping[Party, bytes], meter: Meter) -> dict[Party, bytes]:
        self.seen.extend(requests.items())
        return self._channel.exchange(requests, meter)
