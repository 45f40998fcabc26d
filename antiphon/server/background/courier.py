"""Brings a `send` step's message to its recipient, once."""

import asyncio
import contextlib
import hashlib

from antiphon.agents.app.definition import App
from antiphon.agents.app.messengers import CHATS
from antiphon.agents.app.phone import number_to_dial
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Approached, Delivered, Event, Posted
from antiphon.agents.flow.calls import Phase
from antiphon.agents.session import Session
from antiphon.channels.served import Served
from antiphon.server.archive import Archive
from antiphon.server.messengers.chats import Chats
from antiphon.server.telephones import Telephones

_REPLY_S = 60
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.5, 30
_BUSY = ("session_conflict", "server_full", "speech_unavailable", "unreachable")
_FOR_GOOD = ("bad_frame", "bad_settings", "forbidden", "too_large")


class Courier:
    def __init__(self, archive: Archive, telephones: Telephones, chats: Chats) -> None:
        self._archive, self._telephones, self._chats = archive, telephones, chats
        self._in_writing = {"web": self._on_web} | dict.fromkeys(CHATS, self._in_messenger)

    async def send(self, served: Served, sender: Session, posted: Event) -> str | None:
        """Returns the fault, if it is worth another try."""
        assert isinstance(posted, Posted)
        pause = _FIRST_PAUSE_S
        while (error := await self._attempt(served, sender, posted)) and error.code in _BUSY:
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_S)
        return f"could not be sent: {error}" if error else None

    async def _attempt(self, served: Served, sender: Session, posted: Posted) -> AntiphonError | None:
        if sender.log.erased:
            return None
        archive, own = self._archive, f"{sender.id}/{posted.seq}/{posted.at.isoformat()}"
        approach = Approached(
            id=hashlib.sha256(own.encode()).hexdigest()[:32], text=posted.text, start=posted.start, vars=posted.vars
        )
        try:
            recipient = await archive.store.approached_session(archive.company, approach.id)
            if not recipient:
                if getattr(served.app.channels, posted.channel) is None or not _has_start(served.app, approach):
                    raise AntiphonError("bad_settings", "The app does not have that channel, or the step in `start`.")
                recipient = await self._in_writing.get(posted.channel, self._by_telephone)(served, posted, approach)
            if posted.channel in self._in_writing:
                await _settle(await served.sessions.resume(recipient, None))
        except AntiphonError as error:
            if error.code not in _FOR_GOOD:
                return error
            await note(sender, Delivered(posted=posted.seq, error=error.message))
        else:
            await note(sender, Delivered(posted=posted.seq, session=recipient))
        return None

    async def _on_web(self, served: Served, posted: Posted, approach: Approached) -> str:
        archive = self._archive
        if found := await archive.store.find_conversation(archive.company, served.app.name, posted.to):
            session = await served.sessions.resume(found, None)
            await _settle(session)
            if not session.ended and _has_start(session.app, approach):
                await session.intervene(lambda: _unless_busy(session, approach))
                return found
        session, _ = await served.sessions.open("web", {"id": posted.to}, first=[approach], claimed=False)
        return session.id

    async def _in_messenger(self, served: Served, posted: Posted, approach: Approached) -> str:
        session = await self._chats.session_with(served, posted.channel, posted.to, approach.id)
        if session.log.events:
            await _settle(session)
            _unless_busy(session, approach)
        if not _has_start(session.app, approach):
            session = await self._chats.session_with(served, posted.channel, posted.to, approach.id, anew=True)
        await session.intervene(lambda: _unless_busy(session, approach) if session.log.events else [approach])
        return session.id

    async def _by_telephone(self, served: Served, posted: Posted, approach: Approached) -> str:
        carrier = self._telephones.ready_to_dial(served, posted.channel)
        approach = approach.model_copy(update={"last": not approach.start})
        await self._telephones.switchboard.check_ready(served)
        to = number_to_dial(served.app.phone, posted.to)
        await self._telephones.switchboard.place(served, carrier, to, {}, approach.id, approach)
        return approach.id


async def note(sender: Session, outcome: Delivered) -> None:
    def events() -> list[Event]:
        known = any(isinstance(each, Delivered) and each.posted == outcome.posted for each in sender.log.events)
        return [] if known else [outcome]

    await sender.intervene(events)


def _has_start(app: App, approach: Approached) -> bool:
    return not approach.start or app.step(approach.start) is not None


async def _settle(session: Session) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_REPLY_S):
            await session.settle()


def _unless_busy(session: Session, approach: Approached) -> list[Event]:
    """A dialogue moves the flow, and so must not cut off a wait or an approval."""
    standing, pause = session.log.standing, session.log.standing.place.pause
    for_operator = any(call.request.confirm_by == "operator" for call in standing.in_phase(Phase.ASKED))
    parked_for_others = approach.start and (for_operator or (pause and pause.until))
    if standing.ended or standing.move or standing.takeover or session.replying or parked_for_others:
        raise AntiphonError("session_conflict", "The user's conversation is busy.")
    return [approach]
