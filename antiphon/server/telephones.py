"""The server's carriers, which start when it begins to listen and stop with it."""

import asyncio
from collections.abc import Iterable
from datetime import UTC, datetime

from antiphon.agents.errors import AntiphonError
from antiphon.agents.tasks import Tasks
from antiphon.channels.asterisk.calls import AsteriskCalls
from antiphon.channels.served import Served
from antiphon.channels.sip.calls import SipCalls
from antiphon.channels.sockets import Sockets
from antiphon.channels.telephone.carrier import Carrier
from antiphon.channels.telephone.switchboard import Switchboard
from antiphon.channels.twilio.carrier import TwilioCarrier
from antiphon.server.archive import Archive
from antiphon.server.config import ServerConfig
from antiphon.server.expiry import end_cut_calls
from antiphon.server.nodes.lines import Lines


class Telephones:
    """A server that only runs a terminal chat or an app's tests must not register, or end another's calls."""

    def __init__(self, archive: Archive, config: ServerConfig, sockets: Sockets, tasks: Tasks) -> None:
        """SIP and Asterisk listen for the apps in that archive alone."""
        self._archive, self._tasks, self._started = archive, tasks, False
        self.switchboard = Switchboard()
        self._twilio = TwilioCarrier(archive.apps, self.switchboard, sockets)
        self._lines: Lines | None = None
        self.carriers: list[Carrier] = [
            self._twilio,
            SipCalls(archive.apps, self.switchboard, config.sip),
            AsteriskCalls(archive.apps, self.switchboard, config.asterisk),
        ]

    async def join(self, node_url: str | None) -> None:
        """Share calls with the other nodes, if there can be any."""
        if (store := self._archive.store).node.id:
            self._twilio.book = self._lines = await Lines.open(store, node_url)
            self._tasks.start(store.node.alone("lines", self._lines.keep_sweeping))

    def listen_at(self, host: str, port: int | None) -> None:
        if self._lines:
            self._lines.listen_at(host, port)

    async def start(self, archives: Iterable[Archive]) -> None:
        if not self._started:
            began = datetime.now(UTC)
            self._started = True
            for carrier in self.carriers:
                await carrier.start()
            channels = [each.channel for each in self.carriers]
            for archive in archives:
                self._tasks.start(end_cut_calls(archive, channels, began))

    @property
    def busy(self) -> bool:
        return self.switchboard.busy or any(carrier.busy for carrier in self.carriers)

    def pending(self) -> dict[str, str]:
        return {name: why for carrier in self.carriers if self._started for name, why in carrier.pending().items()}

    def ready_to_dial(self, served: Served, channel: str) -> Carrier:
        [carrier] = [each for each in self.carriers if each.channel == channel]
        carrier.check_can_dial(served)
        if not self._started or carrier.pending():
            raise AntiphonError("unreachable", f"The channel `{channel}` is not ready for calls.")
        return carrier

    def whereabouts(self, app: str, root: str) -> list[str]:
        served = self._archive.served(app)
        return [each.whereabouts(served, root) for each in self.carriers if getattr(served.app.channels, each.channel)]

    async def close(self) -> None:
        """Call this once the calls have been hung up."""
        await self.switchboard.close()
        await asyncio.gather(*(carrier.close() for carrier in self.carriers))
