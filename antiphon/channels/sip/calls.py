"""The SIP carrier: keeps the SIP process running, and gives each of its calls to the switchboard."""

import asyncio
import contextlib
import importlib.util
import logging
import uuid
from collections.abc import Mapping

from antiphon.agents.app.sip import Sip
from antiphon.agents.child import Child
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.agents.tasks import Tasks
from antiphon.agents.tools.protocol import ToolError
from antiphon.channels.served import Served
from antiphon.channels.sip.directory import account_of, check_claims
from antiphon.channels.sip.host import SipHost
from antiphon.channels.sip.line import SipLine
from antiphon.channels.sip.pipe import receive
from antiphon.channels.telephone.carrier import Carrier, NotReachedError, Parties, PhoneLine
from antiphon.channels.telephone.switchboard import Switchboard
from antiphon.voice.jobs import Message, pack

log = logging.getLogger(__name__)

_START_S = 60
_HUNG_S = 15
_FAREWELL_S = 4
_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.25, 30


class SipCalls(Carrier):
    channel, can_dial = "sip", True

    def __init__(self, apps: Mapping[str, Served], switchboard: Switchboard, host: SipHost) -> None:
        self._apps, self._switchboard, self._host = apps, switchboard, host
        self._child: Child | None = None
        self._lines: dict[str, SipLine] = {}
        self._faults: dict[str, str] = {}
        """What keeps an account from taking calls."""
        self._tasks = Tasks()

    async def start(self) -> None:
        if not self._listed():
            return
        if not importlib.util.find_spec("baresip"):
            message = "An app lists `sip`, which needs an extra: install `antiphon[sip]` in place of `antiphon`."
            raise AntiphonError("bad_settings", message)
        check_claims(self._listed())
        for name, sip in self._listed().items():
            peers = [*sip.allow, *filter(None, [sip.proxy or sip.server])]
            if _is_local(self._host.address) and (far := next((each for each in peers if not _is_local(each)), None)):
                log.warning("SIP listens on loopback, out of reach of %s. Set `sip.address` in server.yaml.", far)
            phone = self._apps[name].app.phone
            destinations = [phone.overflow, *(transfer.to for transfer in phone.transfers.values())]
            if any(to and not to.startswith("sip") for to in destinations):
                self.check_can_dial(self._apps[name])
        await self._spawn()
        self._tasks.start(self._keep_running())

    def pending(self) -> dict[str, str]:
        """By app, since anyone may read it and an account's name is half of its login."""
        faults = {name: self._faults.get(account_of(sip)) for name, sip in self._listed().items()}
        return {f"sip of {name}": fault for name, fault in faults.items() if fault}

    @property
    def busy(self) -> bool:
        return bool(self._lines)

    def whereabouts(self, served: Served, root: str) -> str:
        sip = _settings(served)
        where = f"as {account_of(sip)}" if sip.registers else f"at {self._host.address}:{self._host.port}"
        return f"SIP calls to {', '.join(sip.numbers or [sip.identity])}, {where}"

    def own_number(self, served: Served) -> str:
        sip = _settings(served)
        return next(iter(sip.numbers), sip.identity)

    def check_can_dial(self, served: Served) -> None:
        if not _settings(served).server:
            message = f"The app `{served.app.name}` needs `channels.sip.server`, through which a number is called."
            raise AntiphonError("bad_settings", message)

    async def dial(self, served: Served, to: str) -> PhoneLine:
        if not self._child:
            raise NotReachedError("failed", "the SIP process is not running")
        line = self._open(uuid.uuid4().hex)
        try:
            line.order("dial", app=served.app.name, to=to)
            await line.connected()
        except BaseException:
            line.hang_up()
            raise
        return line

    async def close(self) -> None:
        await self._tasks.close()
        child, self._child = self._child, None
        if child:
            child.stdin.close()  # At that it ends its calls and its registrations.
            try:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(child.process.communicate(), _FAREWELL_S)
            finally:
                await child.stop()
        self._drop_lines()

    def _listed(self) -> dict[str, Sip]:
        return {name: sip for name, served in self._apps.items() if (sip := served.app.channels.sip)}

    async def _spawn(self) -> None:
        apps = {
            name: {"sip": sip.model_dump(), "ring_s": self._apps[name].app.phone.ring_s}
            for name, sip in self._listed().items()
        }
        try:
            child = await Child.start("antiphon.channels.sip.process", environment={"OPENBLAS_NUM_THREADS": "1"})
        except OSError as error:
            raise AntiphonError("bad_settings", f"SIP could not be started: {error.strerror}.") from None
        try:
            child.stdin.write(pack(({"host": self._host.model_dump(), "apps": apps}, b"")))
            async with asyncio.timeout(_START_S):
                while (news := (await receive(child.stdout))[0])["news"] == "log":
                    self._learn(news, b"")
            if news["news"] == "failed":
                raise AntiphonError("bad_settings", news["cause"])
        except BaseException as error:
            await child.stop()
            if isinstance(error, TimeoutError | asyncio.IncompleteReadError):
                raise AntiphonError("bad_settings", "The SIP process failed as it started.") from None
            raise
        self._child = child
        self._faults = {account_of(sip): "registering" for sip in self._listed().values() if sip.registers}

    async def _keep_running(self) -> None:
        loop, wait = asyncio.get_running_loop(), _FIRST_WAIT_S
        while True:
            began = loop.time()
            try:
                if not self._child:
                    await self._spawn()
                fault = await self._follow()
            except AntiphonError as error:
                fault = error.message
            if loop.time() > began + _LONGEST_WAIT_S:
                wait = _FIRST_WAIT_S
            self._faults = {account_of(sip): fault for sip in self._listed().values()}
            log.error("%s It is started again in %g s.", fault, wait)
            await asyncio.sleep(wait)
            wait = min(wait * 2, _LONGEST_WAIT_S)

    async def _follow(self) -> str:
        """Returns what became of the process."""
        child, loop = self._child, asyncio.get_running_loop()
        assert child
        try:
            async with asyncio.timeout(_HUNG_S) as patience:
                while True:
                    news, payload = await receive(child.stdout)
                    if news["news"] == "alive":
                        patience.reschedule(loop.time() + _HUNG_S)
                    else:
                        self._learn(news, payload)
        except (TimeoutError, asyncio.IncompleteReadError) as error:
            fate = "hung" if isinstance(error, TimeoutError) else "crashed"
        self._child, lost = None, len(self._lines)
        self._drop_lines()
        await child.stop()
        return f"The SIP process {fate}. Calls lost with it: {lost}."

    def _learn(self, news: Json, payload: bytes) -> None:
        match news:
            case {"news": "log"}:
                log.log(news["level"], "%s", news["text"])
            case {"news": "registration", "account": account, "fault": None}:
                if self._faults.pop(account, None):
                    log.info("%s is registered.", account)
            case {"news": "registration", "account": account, "fault": fault}:
                if self._faults.get(account) != fault:
                    log.warning("%s is not registered: %s.", account, fault)
                self._faults[account] = fault
            case {"news": "incoming", "call": name}:
                parties = Parties(news["caller"], news["dialled"], news["id"])
                self._tasks.start(self._take(self._apps[news["app"]], self._open(name), parties))
            case {"call": name} if line := self._lines.get(name):
                line.learn(news, payload)

    async def _take(self, served: Served, line: SipLine, parties: Parties) -> None:
        overflow = served.app.phone.overflow
        try:
            if await self._switchboard.admits(served):
                with contextlib.ExitStack() as room:
                    room.enter_context(served.calls.reserved())  # Once answered, it could not be told "busy".
                    line.order("answer")
                    await line.connected()
                    if await self._switchboard.converse(served, self.channel, line, parties, room):
                        return
            if overflow and not line.closed.is_set():
                await line.transfer(overflow)
        except NotReachedError as error:
            log.info("SIP call %r ended before it was connected: %s", parties.id, error.cause)
        except ToolError as error:
            log.warning("SIP call %r could not be forwarded to `overflow`: %s", parties.id, error)
        finally:
            line.hang_up()

    def _open(self, name: str) -> SipLine:
        async def release() -> None:
            try:
                await line.closed.wait()
            finally:
                line.order("hang_up")
                del self._lines[name]

        line = self._lines[name] = SipLine(name, self._send)
        self._tasks.start(release())
        return line

    def _drop_lines(self) -> None:
        for line in self._lines.values():
            line.learn({"news": "ended", "outcome": "unknown", "cause": "the SIP process stopped"}, b"")

    def _send(self, message: Message) -> None:
        if self._child and not self._child.stdin.is_closing():
            self._child.stdin.write(pack(message))


def _is_local(host: str) -> bool:
    return host.startswith(("127.", "localhost"))


def _settings(served: Served) -> Sip:
    assert served.app.channels.sip
    return served.app.channels.sip
