"""A database's servers, each with a record of all that it receives and sends."""

from collections import Counter
from functools import partial

from discolab.auditing.views import View
from discolab.ledger import Party
from discolab.net.channel import Consultation, Handler, LocalChannel, Reply
from discolab.net.messages import Header
from discolab.protocols.evaluation import OprfService
from discolab.protocols.interface import Setting
from discolab.protocols.versions import Dispatcher
from discolab.runner import Runner
from discolab.service.in_memory import MemoryDatabase

_ACRONYMS = ("OPRF", "PIR", "PSI")


class TappedServers:
    def __init__(self, setting: Setting, database: MemoryDatabase, runner: Runner) -> None:
        servers = setting.servers(database.stamp, database.table, runner)
        oprf = OprfService(setting.assembly.oprf, database.secret, runner)
        servers["offline"] = Dispatcher({database.stamp: servers["offline"]}, oprf).handle
        self.parties = list(servers)
        self.channel = LocalChannel(
            {party: partial(self._handle, party, handler) for party, handler in servers.items()}
        )
        self._views: dict[Party, View] = {}
        self._names: Counter[tuple[Party, str]] = Counter()
        self.moment = ""

    def start(self, trials: int) -> dict[Party, View]:
        """New views, which fill until the next call."""
        self._views = {party: View(trials) for party in self.parties}
        self._names.clear()
        return self._views

    def _handle(self, party: Party, handler: Handler, message: bytes) -> Reply:
        view = self._views[party]
        view.received(self._name(party, message, "receives"), message)
        reply = handler(message)
        if isinstance(reply, Consultation):
            view.sent(self._name(party, reply.request, "sends"), reply.request)
            return Consultation(reply.to, reply.request, partial(self._handle, party, reply.then))
        answer = reply if isinstance(reply, bytes) else reply.encode()
        view.sent(self._name(party, answer, "sends"), answer)
        return answer

    def _name(self, party: Party, message: bytes, verb: str) -> str:
        words = Header.decode(message).kind.name.split("_")
        kind = " ".join(word if word in _ACRONYMS else word.lower() for word in words)
        name = f"the {kind} message that it {verb} in {self.moment}"
        self._names[party, name] += 1
        count = self._names[party, name]
        return name if count == 1 else f"{name} (number {count})"
