"""The calls in progress on a server: at most one to a session, and no more than the server can carry."""

import asyncio
import collections
import contextlib
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Trouble
from antiphon.agents.session import Session
from antiphon.agents.tasks import Tasks
from antiphon.voice.call import Call
from antiphon.voice.engines import Engines
from antiphon.voice.line import Line
from antiphon.voice.minutes import metered
from antiphon.voice.recorder import recorded

log = logging.getLogger(__name__)


class Calls:
    def __init__(self, most: int, recording_of: Callable[[Session], AbstractContextManager[Path | None]]) -> None:
        """`recording_of` says where to record a call that begins now, if anywhere. It is left once that is written."""
        self.most, self._recording_of, self._reserved = most, recording_of, 0
        self._calls: dict[str, tuple[Line, asyncio.Task[None]]] = {}
        self._tasks = Tasks()
        self.draining = False
        self.refusals = collections.Counter[str]()
        """How many calls have been turned away, by the error's code."""
        self.on_change: Callable[[str], None] = lambda _: None
        """Is given the id of each session whose call has begun or ended."""

    def __len__(self) -> int:
        return len(self._calls)

    def __contains__(self, session_id: str) -> bool:
        return session_id in self._calls

    @property
    def has_room(self) -> bool:
        return not (self.draining or self._is_full)

    @property
    def _is_full(self) -> bool:
        return len(self._calls) + self._reserved >= self.most

    def check_room(self, session: Session | None = None) -> None:
        """For a new call. One that has passed this may still start once the server drains."""
        if self.draining and not (session and session.id in self._calls):
            self.refusals["draining"] += 1
            raise AntiphonError("server_full", "This server is shutting down, and takes no new calls. Try again.")
        self._check_lines(session)

    def _check_lines(self, session: Session | None = None) -> None:
        if self._is_full and not (session and session.id in self._calls):
            self.refusals["server_full"] += 1
            raise AntiphonError("server_full", f"All {self.most} lines are busy. Try again later.")

    @contextlib.contextmanager
    def reserved(self) -> Iterator[None]:
        """Keeps room for a call that is started as soon as this is left. Raises if there is none."""
        self._check_lines()
        self._reserved += 1
        try:
            yield
        finally:
            self._reserved -= 1

    def start(self, session: Session, line: Line, engines: Callable[[], Awaitable[Engines]]) -> asyncio.Task[None]:
        """Replaces the session's call, if it has one. The line is closed when the call is over, whatever the cause.

        The task ends once the log has what was heard.
        """
        if session.ended:
            raise AntiphonError("session_ended", "This session has ended.")
        self._check_lines(session)
        previous = self.hang_up(session)
        self._calls[session.id] = line, (task := self._tasks.start(self._run(session, line, engines, previous)))
        self.on_change(session.id)
        return task

    def hang_up(self, session: Session) -> asyncio.Task[None] | None:
        """Returns the task of the call that was in progress."""
        if session.id not in self._calls:
            return None
        line, task = self._calls[session.id]
        line.hang_up()
        return task

    async def close(self) -> None:
        calls = list(self._calls.values())
        for line, _ in calls:
            line.hang_up()
        if calls:
            await asyncio.wait([task for _, task in calls], timeout=5)
        await self._tasks.close()

    async def _talk(self, session: Session, line: Line, engines: Engines) -> None:
        with self._recording_of(session) as path:
            async with recorded(line, path) if path else contextlib.nullcontext(line) as used:
                with metered(session.log.tab), session.log.witness.on_call():
                    await Call(session, used, engines).run()

    async def _run(
        self,
        session: Session,
        line: Line,
        engines: Callable[[], Awaitable[Engines]],
        previous: asyncio.Task[None] | None,
    ) -> None:
        loaded, closed = asyncio.ensure_future(engines()), asyncio.ensure_future(line.closed.wait())
        try:
            if previous:
                await asyncio.wait([previous])
            await asyncio.wait([loaded, closed], return_when=asyncio.FIRST_COMPLETED)
            if not line.closed.is_set():
                await self._talk(session, line, loaded.result())
        except AntiphonError as error:
            log.warning("Session %s: %s", session.id, error)
            session.log.announce(Trouble(error.code, error.message))
        finally:
            line.hang_up()
            if self._calls[session.id][0] is line:
                del self._calls[session.id]
                self.on_change(session.id)
            loaded.cancel()
            await asyncio.gather(loaded, closed, return_exceptions=True)
