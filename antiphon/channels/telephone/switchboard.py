"""Gives each telephone call its session, whichever carrier brings it, and ends the two together."""

import asyncio
import contextlib
import logging

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import CallState, Dialled, Event, Failed, Notice, UserSaid
from antiphon.agents.models.attempts import attempts_noted
from antiphon.agents.models.protocol import Json
from antiphon.agents.session import Session
from antiphon.agents.sessions import Sessions
from antiphon.agents.tasks import Tasks
from antiphon.agents.tools.protocol import ToolError
from antiphon.channels.served import Served
from antiphon.channels.telephone.carrier import Carrier, NotReachedError, Parties, PhoneLine
from antiphon.channels.telephone.voicemail import is_voicemail

log = logging.getLogger(__name__)

# Twilio waits 15 s for its webhook.
_READY_S = 8
_DIALLING_SLACK_S = 60
_CLOSE_S = 5
_END_AGAIN_S = 2
_MAX_NUMBER_CHARACTERS = 128
# A machine's greeting has pauses, so it may come as several turns.
_VOICEMAIL_WITHIN_S = 20


class Switchboard:
    def __init__(self) -> None:
        self._calls, self._dialling = Tasks(), set[asyncio.Task[PhoneLine]]()
        self._doubted: set[Sessions] = set()
        """The apps whose model has failed a caller, and has not answered since."""

    @property
    def busy(self) -> bool:
        return self._calls.busy

    async def admits(self, served: Served) -> bool:
        """Past the spending limit, a caller whom no `overflow` can take is let in to be told so."""
        try:
            if served.app.phone.overflow:
                served.sessions.tab.check()
            await self._check_parts(served)
        except AntiphonError as error:
            log.warning("A call to `%s` was turned away: %s", served.app.name, error)
            served.calls.refusals[error.code] += error.code != "server_full"  # `check_room` counts that.
            return False
        return True

    async def check_ready(self, served: Served) -> None:
        """To place a call."""
        served.sessions.tab.check()
        await self._check_parts(served)

    async def _check_parts(self, served: Served) -> None:
        served.calls.check_room()
        model_is_up = asyncio.create_task(self._model_is_up(served))
        try:
            await asyncio.wait_for(served.engines(), _READY_S)
            if not await model_is_up:
                raise AntiphonError("model_unavailable", "The model is down, or is still loading.")
        except TimeoutError:
            raise AntiphonError("speech_unavailable", "The speech models are still loading.") from None
        finally:
            model_is_up.cancel()
            await asyncio.wait([model_is_up])
        self._doubted.discard(served.sessions)
        served.calls.check_room()

    async def _model_is_up(self, served: Served) -> bool:
        with attempts_noted() as attempts:
            try:
                return await served.model.is_up(doubted=served.sessions in self._doubted)
            finally:
                for attempt in attempts:
                    served.sessions.tab.report("", "check", 0)([attempt], "used")

    async def converse(
        self, served: Served, channel: str, line: PhoneLine, parties: Parties, room: contextlib.ExitStack | None = None
    ) -> bool:
        """Run an inbound call until its line closes. If it cannot be taken, return False and leave the line open.

        `room` holds a reservation that was made for this call, and is closed as it begins. Cancelling hangs up.
        """
        try:
            return await self._calls.finish(self._answer(served, channel, line, parties, room))
        except BaseException:
            line.hang_up()
            raise

    async def place(
        self, served: Served, carrier: Carrier, to: str, given: Json, session_id: str, *first: Event
    ) -> None:
        """Return once the session is stored, and dial in the background. Nothing is dialled if this raises."""

        async def begin() -> None:
            with contextlib.ExitStack() as room:
                room.enter_context(served.calls.reserved())
                trigger = _trigger(carrier.channel, "outbound", Parties(carrier.own_number(served), to, session_id))
                session, _ = await served.sessions.open(
                    carrier.channel, {"phone": to}, given, trigger=trigger, session_id=session_id, first=first
                )
                self._calls.start(self._dial(served, carrier, to, session, room.pop_all()))

        await self._calls.finish(begin())

    def stop_dialling(self) -> None:
        for attempt in self._dialling:
            attempt.cancel()

    async def close(self) -> None:
        """Call this once the calls have been hung up. Returns when their sessions have ended."""
        await self._calls.close(grace_s=_CLOSE_S)

    async def _answer(
        self, served: Served, channel: str, line: PhoneLine, parties: Parties, room: contextlib.ExitStack | None
    ) -> bool:
        trigger = _trigger(channel, "inbound", parties)
        try:
            with room or served.calls.reserved():
                session, _ = await served.sessions.open(channel, {"phone": trigger["from"]}, trigger=trigger)
        except AntiphonError as error:
            log.warning("A call to `%s` was turned away: %s", served.app.name, error)
            return False
        await self._hold(served, session, line)
        await _end(session, line.ending)
        return True

    async def _dial(
        self, served: Served, carrier: Carrier, to: str, session: Session, room: contextlib.ExitStack
    ) -> None:
        with room:
            reached = await self._ring(served, carrier, to, session)
        if isinstance(reached, Dialled):
            await _end(session, reached.outcome, reached)
            return
        line, began, noting = reached, asyncio.get_running_loop().time(), list[asyncio.Task[None]]()
        by_words = (outbound := served.app.phone.outbound) and outbound.voicemail_by_words

        def follow(item: Event | Notice) -> None:
            # Not sooner: an event would start the greeting, in text if the call had not joined the session.
            if isinstance(item, CallState) and not noting:
                noting.append(self._calls.start(session.log.append(Dialled(outcome="answered"))))
            early = asyncio.get_running_loop().time() < began + _VOICEMAIL_WITHIN_S
            if isinstance(item, UserSaid) and by_words and early and is_voicemail(item.text):
                line.reached_voicemail = True
                line.hang_up()

        with session.log.followed_by(follow):
            await self._hold(served, session, line)
        noted = noting and await asyncio.gather(*noting, return_exceptions=True) == [None]
        if line.reached_voicemail:
            await _end(session, "voicemail", Dialled(outcome="voicemail"))
        else:
            await _end(session, line.ending, *([] if noted else [Dialled(outcome="answered")]))

    async def _ring(self, served: Served, carrier: Carrier, to: str, session: Session) -> PhoneLine | Dialled:
        self._dialling.add(attempt := asyncio.create_task(carrier.dial(served, to)))
        ended = asyncio.create_task(session.log.until(lambda: session.ended))
        try:
            longest_s = served.app.phone.ring_s + _DIALLING_SLACK_S
            await asyncio.wait([attempt, ended], timeout=longest_s, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._dialling.discard(attempt)
            for task in (attempt, ended):
                task.cancel()
            await asyncio.wait([attempt, ended])
        if attempt.cancelled():
            return Dialled(outcome="unknown", cause="The attempt was stopped before its outcome was known.")
        if not (error := attempt.exception()):
            return attempt.result()
        if isinstance(error, NotReachedError):
            return Dialled(outcome=error.outcome, cause=error.cause)
        log.error("Session %s: dialling failed", session.id, exc_info=error)
        return Dialled(outcome="unknown", cause="A fault in the server, whose log has the cause.")

    async def _hold(self, served: Served, session: Session, line: PhoneLine) -> None:
        """Until the call is over."""
        rescue: list[asyncio.Task[None]] = []

        def follow(item: Event | Notice) -> None:
            if isinstance(item, Failed) and item.code in ("model_unavailable", "model_failed", "model_timeout"):
                self._doubted.add(served.sessions)
                # What follows `llm_timeout_ms` is for the app's flow to say.
                if (overflow := served.app.phone.overflow) and item.code != "model_timeout" and not rescue:
                    rescue.append(self._calls.start(_pass_on(session, overflow)))

        try:
            with session.log.followed_by(follow):
                await asyncio.wait([served.call(session, line)])
        except AntiphonError as error:
            log.warning("Session %s: %s", session.id, error)
        finally:
            line.hang_up()
            await asyncio.gather(*rescue, return_exceptions=True)


def _trigger(channel: str, direction: str, parties: Parties) -> Json:
    given = {"from": parties.caller, "to": parties.dialled, "id": parties.id}
    named = {key: "".join(filter(str.isprintable, text[:_MAX_NUMBER_CHARACTERS])) for key, text in given.items()}
    return {"type": "call", "channel": channel, "direction": direction} | named


async def _pass_on(session: Session, overflow: str) -> None:
    await session.interrupt()  # The usual apology asks the caller to try again.
    if session.speaker:
        await session.remark(session.app.phrase("transferring"), last=True, interruptible=False)
    try:
        if session.speaker:
            await session.speaker.transfer(overflow)
    except ToolError as error:
        log.warning("Session %s: the overflow did not take the call: %s", session.id, error)
        if session.speaker:
            await session.remark(session.app.phrase("transfer_failed"), last=True)


async def _end(session: Session, reason: str, *last: Event) -> None:
    """Until it is stored, since no other node can end a session that this one holds."""
    while True:
        try:
            return await session.end(reason, *last)
        except AntiphonError as error:  # The store has logged it.
            if error.code != "storage_failed":
                return None
        await asyncio.sleep(_END_AGAIN_S)
