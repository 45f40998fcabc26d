"""One session's hold, where several nodes may have the session in memory.

The database alone decides who holds it. What nodes tell each other only spares them a wait.
"""

import asyncio
import contextlib
import uuid
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from antiphon.agents.delivery import Speaker
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Decided, Ended, Event, Notice, UserSaid
from antiphon.agents.hold import Hold, HoldLostError
from antiphon.agents.session import Session
from antiphon.agents.tasks import Tasks
from antiphon.server.database import holders
from antiphon.server.database.store import TOPIC, SqlStore, read_events
from antiphon.server.nodes.relay import Relay

LOOK_S = 1.0
_HUSH_S = 5


@dataclass(frozen=True)
class Surroundings:
    store: SqlStore
    tasks: Tasks
    hang_up: Callable[[Session], object]
    kept: set["SharedHold"] = field(default_factory=set)
    """Those that the database may have as this node's. They must stay in memory until they have been released."""


class SharedHold(Hold):
    shared = True

    def __init__(self, session: Session, around: Surroundings, *, mine: bool) -> None:
        self._session, self._log, self._around, self.mine = session, session.log, around, mine
        self._store, self._node, self._tasks = around.store, around.store.node, around.tasks
        self._changing, self._stirred = asyncio.Lock(), asyncio.Event()
        self._relay = Relay(session.log)
        self._relaying: contextlib.ExitStack | None = None
        self._seeking: asyncio.Task[None] | None = None
        self._losing: asyncio.Task[None] | None = None
        self._hush: tuple[str, asyncio.Event] | None = None
        """This turn's request, and whether the holder has obeyed."""
        self._hushed: dict[str, asyncio.Event] = {}
        """Other nodes' requests, and whether each is over."""
        self._yields_until = 0.0
        self._lapsed_call: Speaker | None = None
        """The one that was here when the hold was lost. Any call on the new holder is later."""
        if mine:
            around.kept.add(self)

    @property
    def may_reply(self) -> bool:
        return self.mine and asyncio.get_running_loop().time() >= self._yields_until

    def fence(self) -> int | None:
        if self._losing:
            raise HoldLostError
        return self._node.id if self.mine else None

    def lose(self) -> None:
        """Until the reply has ended nothing is stored, since its calls could repeat the new holder's."""

        async def stand_down() -> None:
            try:
                await self._session.stop_own_reply()
            finally:
                self._losing = None
            self._session.wake()

        if self.mine:
            self._let_go()
            self._lapsed_call = self._session.speaker
            self._losing = self._tasks.start(stand_down())

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        await self._take()
        try:
            yield
        finally:
            if self._hush:
                self._tell("unhush", self._hush[0])
                self._hush = None

    async def hush(self, is_needed: Callable[[], object]) -> None:
        ticket, obeyed = self._hush = self._hush or (uuid.uuid4().hex[:8], asyncio.Event())
        give_up_at = asyncio.get_running_loop().time() + _HUSH_S
        while not (self.mine or obeyed.is_set() or self._log.erased) and is_needed():
            if asyncio.get_running_loop().time() > give_up_at:
                message = "The server that has this session has not answered yet."
                raise AntiphonError("session_conflict", message, retry_after=LOOK_S)
            self._tell("hush", ticket, len(self._log.events))
            await self._pause()
            await self._take()

    def seek(self) -> None:
        if not (self._seeking or self._losing or self._tasks.closed or self._log.erased):
            self._seeking = self._tasks.start(self._seek())

    def review(self) -> None:
        is_needed = self.mine and (self._session.in_progress or self._is_telephone_call)
        if self in self._around.kept and not (is_needed or self._changing.locked() or self._tasks.closed):
            self._let_go()
            self._tasks.start(self._release())

    def compare(self, lengths: Mapping[str, int]) -> None:
        """With the database's account of this node's sessions, since a node may die before it tells of its write."""
        if self.mine and lengths.get(self._log.session) != len(self._log.events):
            self.hear("changed")

    def hear(self, kind: str, *fields: Any) -> None:
        """What another node has said of this session."""
        match kind, fields:
            case "changed", ():
                self._stirred.set()
                self._tasks.start(self._catch_up())
            case "erased", ():
                self._tasks.start(self._forget())
            case "follow", () if self.mine:
                self._begin_relaying()
            case "notice", (int(seq), dict(notice)) if not self.mine:
                self._tasks.start(self._log.once_at(seq, lambda: self._relay.unpack(notice)))
            case "hush", (str(ticket), int(seen)) if self.mine and ticket not in self._hushed:
                # Otherwise it may have a copy of what is being answered. If not, it asks again.
                if not any(isinstance(each, UserSaid | Decided) for each in self._log.events[seen:]):
                    self._hushed[ticket] = asyncio.Event()
                    self._tasks.start(self._give_way(ticket))
            case "hushed", (str(ticket),) if self._hush and self._hush[0] == ticket:
                self._hush[1].set()
                self._stirred.set()
            case "unhush", (str(ticket),) if ticket in self._hushed:
                self._hushed[ticket].set()
            case "leave", () if self.mine:
                self._leave()
            case "leave", () if self._lapsed_call and self._lapsed_call is self._session.speaker:
                self._around.hang_up(self._session)
            case "lapsed", () if self.mine and self._session.speaker:
                self._tell("leave")

    @property
    def _is_telephone_call(self) -> bool:
        return self._log.standing.trigger.get("type") == "call" and not self._session.ended

    async def _take(self) -> None:
        if self._losing:
            await asyncio.wait([self._losing])
        async with self._changing:
            if self.mine or self._log.erased:
                return
            self._around.kept.add(self)
            self._stirred.clear()
            taken = await self._log.catch_up_after(lambda: self._store.run_singly(self._take_in))
            if taken is None:
                self._around.kept.discard(self)
                self._log.mark_erased()
                self._tasks.start(self._forget())
            elif not taken:
                self._around.kept.discard(self)
                self._follow()
            else:
                if self._is_telephone_call and not self._session.speaker:  # The line went with its node.
                    await self._log.append(Ended(reason="interrupted"))
                self.mine, self._log.relayed = True, None
                if self._session.speaker:
                    self._tell("changed")

    def _take_in(self, db: sa.Connection) -> tuple[bool | None, list[Event]]:
        log, node = self._log, self._node
        taken = holders.take(db, log.session, node.id, from_gone=node.is_settled)
        return taken, read_events(db, log.company, log.session, len(log.events))

    async def _release(self) -> None:
        async with self._changing:
            if not self.mine and self in self._around.kept:
                await self._store.run_singly(lambda db: holders.release(db, self._log.session, self._node.id))
                self._around.kept.discard(self)
                self._tell("changed")

    def _let_go(self) -> None:
        self.mine = False
        if self._relaying:
            self._relaying.close()
            self._relaying = None

    async def _seek(self) -> None:
        session, loop = self._session, asyncio.get_running_loop()
        try:
            while session.has_work and not self.may_reply:
                if (left_s := self._yields_until - loop.time()) > 0:
                    await asyncio.sleep(left_s)
                    continue
                with contextlib.suppress(AntiphonError):  # The store has logged it.
                    await self._take()
                if not self.mine:
                    if session.speaker:
                        self._tell("lapsed" if session.speaker is self._lapsed_call else "leave")
                    await self._pause()
        finally:
            self._seeking = self._lapsed_call = None
        session.wake()

    async def _pause(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(LOOK_S):
                await self._stirred.wait()
        self._stirred.clear()

    async def _catch_up(self) -> None:
        """What a successor has written must not be taken for work that is this node's to do."""
        log, node = self._log, self._node.id

        def read(db: sa.Connection) -> tuple[list[Event], bool]:
            events = read_events(db, log.company, log.session, len(log.events))
            return events, self.mine and holders.holder_of(db, log.session) != node

        async def unless_lost() -> tuple[None, list[Event]]:
            events, is_lost = await self._store.run_singly(read)
            if is_lost and not log.erased:
                self.lose()
            return None, events

        await log.catch_up_after(unless_lost)
        if not self.mine:
            self._follow()

    async def _forget(self) -> None:
        self._log.mark_erased()
        await self._session.end("deleted")
        self._around.hang_up(self._session)

    async def _give_way(self, ticket: str) -> None:
        try:
            async with self._session.listening():
                self._tell("hushed", ticket)
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(2 * _HUSH_S):
                        await self._hushed[ticket].wait()
                await self._catch_up()
        finally:
            del self._hushed[ticket]

    def _leave(self) -> None:
        """The user has called another node. A tool that is running here is finished here."""

        async def stop() -> None:
            async with self._session.listening():
                pass

        self._yields_until = asyncio.get_running_loop().time() + 2 * LOOK_S
        self._around.hang_up(self._session)
        self._tasks.start(stop())

    def _follow(self) -> None:
        if self._log.is_followed:
            self._tell("follow")

    def _begin_relaying(self) -> None:
        def pass_on(item: Event | Notice) -> None:
            for notice in self._relay.packed(item):
                self._tell("notice", len(self._log.events), notice)

        if not self._relaying:
            self._relaying = contextlib.ExitStack()
            self._relaying.enter_context(self._log.followed_by(pass_on))
        for notice in self._relay.words(so_far, 0) if (so_far := self._session.so_far) else ():
            self._tell("notice", len(self._log.events), notice)

    def _tell(self, kind: str, *fields: Any) -> None:
        self._node.tell(TOPIC, self._log.session, kind, *fields)
