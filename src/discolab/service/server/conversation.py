"""One connection's requests and answers. Kernels run in worker threads."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from discolab.errors import DiscolabError, ProtocolError
from discolab.net.framing import STEP_BYTES, message_reader
from discolab.net.messages import NO_STAMP, Header, Kind, Message, Streamed, refusal_for
from discolab.net.tcp import Route
from discolab.params import MAX_PARTITIONS, ServeParams
from discolab.service.server.admission import Admission
from discolab.service.server.editions import Editions
from discolab.service.server.peer import after_consulting

MOST_BYTES_HELD = 2**31
"""Of requests and answers, over all connections."""

_LINGER_SECONDS = 2

log = logging.getLogger("discolab.serve")


@dataclass
class Shared:
    """Among a server's connections."""

    params: ServeParams
    editions: Editions
    admission: Admission
    workers: ThreadPoolExecutor
    hint_workers: ThreadPoolExecutor
    greeter: ThreadPoolExecutor
    """A hello may wait for a new version to load, and must not keep others waiting."""
    peer: Route | None
    bytes_held: int = 0


class Conversation:
    def __init__(
        self,
        shared: Shared,
        client: str,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._shared = shared
        self._client = client
        self._reader = reader
        self._writer = writer
        self._held = 0

    async def run(self) -> None:
        """Until the client leaves, stalls, or sends what is no message."""
        try:
            while True:
                await self._answer(await self._receive())
                self._hold(-self._held)
        except ProtocolError as error:
            log.info("closed a connection of %s: no message, or no room for it", self._client)
            await self.dismiss(error)
        except EOFError:
            self._writer.close()  # The end of the last answer may still be on its way.
            async with asyncio.timeout(_LINGER_SECONDS):
                await self._writer.wait_closed()
        finally:
            self._hold(-self._held)

    async def dismiss(self, error: ProtocolError) -> None:
        await self._send(refusal_for(error))
        # To close with bytes unread would reset the connection, and lose the reason.
        with suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_SECONDS):
                while await self._reader.read(STEP_BYTES):
                    pass

    async def _receive(self) -> bytes:
        params = self._shared.params
        reader = message_reader(int(params.max_message), MAX_PARTITIONS)
        needed = next(reader)
        try:
            while True:
                if self._held:
                    self._require_room()
                # A deadline for each step, so that a trickle of bytes does not renew it.
                step_end = self._held + STEP_BYTES
                async with asyncio.timeout(params.idle_seconds):
                    while self._held < step_end:
                        piece = await self._reader.readexactly(needed)
                        self._hold(needed)
                        needed = reader.send(piece)
        except StopIteration as done:
            return bytes(done.value)

    async def _answer(self, request: bytes) -> None:
        shared, in_thread = self._shared, asyncio.get_running_loop().run_in_executor
        header = Header.decode(request)
        if header.kind is not Kind.HELLO:
            self._require_room()
        pool = shared.greeter if header.kind is Kind.HELLO else shared.workers
        reply = await in_thread(pool, self._reply, header, request)
        if isinstance(reply, bytes):
            await self._send(reply)
            return
        # One piece ahead: work and link overlap, and a slow reader holds no worker.
        next_piece = partial(next, reply.pieces(shared.params.threads), b"")
        upcoming = in_thread(shared.hint_workers, next_piece)
        try:
            while piece := await upcoming:
                upcoming = in_thread(shared.hint_workers, next_piece)
                await self._send(piece)
        finally:
            upcoming.cancel()

    def _reply(self, header: Header, request: bytes) -> bytes | Streamed:
        shared = self._shared
        try:
            if header.kind is Kind.HELLO:
                Message.decode(request).expect(Kind.HELLO, NO_STAMP, 0)
                return shared.editions.newest().greeting.encode()
            edition = shared.editions.holding(header)
            shared.admission.check(self._client, header, request, edition.holdings)
            return after_consulting(edition.dispatcher.handle(request), shared.peer)
        except (DiscolabError, MemoryError) as error:
            # The reason may quote the request, so only the client gets it.
            log.info("refused a request of kind %s from %s", header.kind.name, self._client)
            return refusal_for(error)

    async def _send(self, data: bytes) -> None:
        self._hold(len(data))
        for start in range(0, len(data), STEP_BYTES):
            self._writer.write(data[start : start + STEP_BYTES])
            async with asyncio.timeout(self._shared.params.idle_seconds):
                await self._writer.drain()
        self._hold(-len(data))

    def _require_room(self) -> None:
        if self._shared.bytes_held > MOST_BYTES_HELD:
            raise ProtocolError("it is busy; try again later")

    def _hold(self, count: int) -> None:
        self._held += count
        self._shared.bytes_held += count
