"""The two servers. Each turns a message into a message, and remembers no client."""

from discolab.arrays import Table
from discolab.errors import ProtocolError
from discolab.net.messages import Kind, Message, Stamp
from discolab.pir.partitioned import PartitionedServer
from discolab.protocols.disco.setting import TableSetting
from discolab.runner import Runner


class OnlineServer:
    """Holds only the filter, and answers PIR requests."""

    def __init__(self, setting: TableSetting, stamp: Stamp, table: Table, runner: Runner) -> None:
        self.stamp = stamp
        self._setting = setting
        self._pir = PartitionedServer(setting.pir, table, runner)

    def handle(self, request: bytes) -> bytes:
        return self._reply(Message.decode(request)).encode()

    def _reply(self, request: Message) -> Message:
        parts = request.expect(Kind.PIR_REQUEST, self.stamp, self._setting.partitions)
        return Message(Kind.PIR_ANSWER, self.stamp, self._pir.answer(parts))


class OfflineServer(OnlineServer):
    """Also makes the hints."""

    def _reply(self, request: Message) -> Message:
        match request.kind:
            case Kind.HINT_REQUEST:
                request.expect(Kind.HINT_REQUEST, self.stamp, 0)
                return Message(Kind.HINTS, self.stamp, self._pir.make_hints())
            case Kind.PIR_REQUEST:
                return super()._reply(request)
        raise ProtocolError(f"a {request.kind.name} message is no request")
