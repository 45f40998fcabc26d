"""One conversation: it takes the user's messages one at a time, and keeps at most one reply in progress."""

import asyncio
import uuid
from collections.abc import Coroutine
from typing import Any

from antiphon.agents.draft import Draft
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import AgentSaid, Delta, Ended, Event, Idle, UserSaid
from antiphon.agents.log import Log
from antiphon.agents.position import position
from antiphon.agents.reply import Cast, Reply, Speaker
from antiphon.agents.store import SessionRecord

MAX_MESSAGE_CHARACTERS = 16_000


class Session:
    """Each coroutine here runs to its end even if its caller is cancelled, so the log never lags the store."""

    def __init__(self, record: SessionRecord, cast: Cast, log: Log) -> None:
        self.id, self.record, self.app, self.log = record.id, record, cast.app, log
        self.speaker: Speaker | None = None
        self._cast, self._tasks = cast, cast.tasks
        self._floor = asyncio.Lock()
        self._wanting_floor = 0
        self._reply: tuple[Reply, asyncio.Task[None]] | None = None
        self._idle_announced = True

    @property
    def ended(self) -> bool:
        return bool(self.log.events) and isinstance(self.log.events[-1], Ended)

    @property
    def idle(self) -> bool:
        """When this is false, `Idle` is still to be announced, provided that `advance` is called."""
        return self._idle_announced and not self._greeting_owed and not position(self.app, self.log.events).reply_owed

    @property
    def _greeting_owed(self) -> str | None:
        return None if self.log.events else self.app.greeting

    def replay(self, after: int) -> list[Event | Delta]:
        """What a client that last saw `after` has missed."""
        so_far = self._reply[0].so_far if self._reply else None
        return [*self.log.events[after:], *([so_far] if so_far else [])]

    def draft(self, spoken: str) -> Draft:
        """Begin the answer to words that may yet turn out not to be the user's whole turn."""
        return self._cast.draft([*self.log.events, UserSaid(id="", text=spoken, spoken=True)])

    async def accept(self, text: str, message_id: str | None = None, *, spoken: Draft | None = None) -> UserSaid:
        """Store the message, unless its id is known, and begin the reply: from that draft, if it still fits."""
        if not text.strip():
            raise AntiphonError("bad_frame", "The message has no text.")
        if len(text) > MAX_MESSAGE_CHARACTERS:
            limit = f"the limit is {MAX_MESSAGE_CHARACTERS:,}"
            raise AntiphonError("too_large", f"The message has {len(text):,} characters; {limit}.")
        said = UserSaid(id=message_id or uuid.uuid4().hex, text=text, spoken=spoken is not None)
        await self._in_turn(self._accept(said, spoken))
        return self.log.messages[said.id]

    async def advance(self) -> None:
        """Greet a new user, or give the reply that a restart left owing."""
        await self._in_turn(self._advance())

    async def interrupt(self) -> None:
        await self._in_turn(self._interrupt())

    async def end(self, reason: str) -> None:
        await self._in_turn(self._end(reason))

    async def _in_turn(self, work: Coroutine[Any, Any, None]) -> None:
        async def hold_floor() -> None:
            try:
                async with self._floor:
                    await work
            finally:
                work.close()
                self._wanting_floor -= 1
                self._announce_idle()

        self._wanting_floor += 1
        await self._tasks.finish(hold_floor())

    async def _accept(self, said: UserSaid, draft: Draft | None) -> None:
        if said.id in self.log.messages:
            return
        if self.ended:
            raise AntiphonError("session_ended", "This session has ended.")
        await self._stop_reply()
        events = [*self.log.events, said]
        if draft and (draft.agent, draft.request) != self._cast.request(events):
            draft.stop()
            draft = None
        draft = draft or self._cast.draft(events)  # The model works while the disk does.
        try:
            await self.log.append(said)
        except AntiphonError:
            draft.stop()
            raise
        self._begin(draft)

    async def _advance(self) -> None:
        if self._reply:
            return
        if position(self.app, self.log.events).reply_owed:
            self._begin(self._cast.draft(self.log.events))
        elif text := self._greeting_owed:
            greeting = self._begin(Draft.fixed(self.app.first_agent, text))
            if not self.speaker:
                await greeting

    async def _interrupt(self) -> None:
        if await self._stop_reply() and (stands := position(self.app, self.log.events)).reply_owed:
            # Without this, the reply that the user stopped would be given after all at the next resume.
            await self.log.append(AgentSaid(reply=uuid.uuid4().hex, agent=stands.agent, text="", interrupted=True))

    async def _end(self, reason: str) -> None:
        await self._stop_reply()
        if not self.ended:
            await self.log.append(Ended(reason=reason))

    def _begin(self, draft: Draft) -> asyncio.Task[None]:
        async def run() -> None:
            try:
                await reply.run()
            finally:
                self._reply = None
                self._announce_idle()

        self._idle_announced = False
        reply = Reply(self._cast, self.log, draft, self.speaker)
        self._reply = reply, (task := self._tasks.start(run()))
        return task

    async def _stop_reply(self) -> bool:
        if not self._reply:
            return False
        reply, task = self._reply
        reply.stop()
        await task
        return True

    def _announce_idle(self) -> None:
        if not (self._reply or self._wanting_floor or self._idle_announced):
            self._idle_announced = True
            self.log.announce(Idle())
