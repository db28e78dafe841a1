"""Shapes the link of a client that is another program."""

import queue
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from discolab.net.addresses import Address
from discolab.net.shaping import CHUNK_BYTES, Lane, Link

_CHUNKS_IN_FLIGHT = 256


class Relay:
    """A port on loopback for each server, all behind one link. TLS passes through it.

    It runs on threads, since asyncio's timers are too coarse for WiFi's round trip.
    """

    def __init__(self, servers: Sequence[Address], link: Link) -> None:
        self._up, self._down = link.lanes()
        self._listeners = [Address("127.0.0.1", 0).listening_socket() for _ in servers]
        self._open = set(self._listeners)
        self.addresses = [Address(*listener.getsockname()) for listener in self._listeners]
        for listener, server in zip(self._listeners, servers, strict=True):
            threading.Thread(target=self._accept, args=(listener, server), daemon=True).start()

    def close(self) -> None:
        for connection in list(self._open):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        for listener in self._listeners:
            listener.close()

    def _accept(self, listener: socket.socket, server: Address) -> None:
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                threading.Thread(target=self._join, args=(client, server), daemon=True).start()

    def _join(self, client: socket.socket, server: Address) -> None:
        with suppress(OSError), ExitStack() as stack:
            stack.enter_context(client)
            far = stack.enter_context(socket.create_connection((server.host, server.port)))
            for connection in (client, far):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._open.add(connection)
                stack.callback(self._open.discard, connection)
            back = threading.Thread(target=_carry, args=(far, client, self._down), daemon=True)
            back.start()
            _carry(client, far, self._up)
            back.join()


def _carry(source: socket.socket, target: socket.socket, lane: Lane) -> None:
    in_flight: queue.Queue[tuple[float, bytes]] = queue.Queue(_CHUNKS_IN_FLIGHT)

    def deliver() -> None:
        while True:
            arrival, chunk = in_flight.get()
            time.sleep(max(0, arrival - time.monotonic()))
            if not chunk:
                break
            try:
                target.sendall(chunk)
            except OSError:
                with suppress(OSError):
                    source.shutdown(socket.SHUT_RDWR)
        with suppress(OSError):
            target.shutdown(socket.SHUT_WR)

    writer = threading.Thread(target=deliver, daemon=True)
    writer.start()
    with suppress(OSError):
        while chunk := source.recv(CHUNK_BYTES):
            in_flight.put((lane.book(len(chunk)) + lane.delay, chunk))
    in_flight.put((lane.book(0) + lane.delay, b""))
    writer.join()
