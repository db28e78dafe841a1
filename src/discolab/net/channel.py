"""Carries a client's messages to the servers, and counts the bytes both ways."""

from collections.abc import Callable, Mapping
from typing import Protocol

from discolab.ledger import Meter, Party
from discolab.net.messages import Streamed

Handler = Callable[[bytes], bytes | Streamed]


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
                reply = self._servers[server](request)
                answers[server] = reply if isinstance(reply, bytes) else reply.encode()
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
