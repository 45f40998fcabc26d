"""This node's sessions as the other nodes concern them: it passes on what they say, and takes up what they leave."""

import asyncio
import contextlib
import weakref
from collections.abc import Awaitable, Callable
from typing import Any

from antiphon.agents.errors import AntiphonError
from antiphon.agents.hold import Hold
from antiphon.agents.session import Session
from antiphon.agents.tasks import Tasks
from antiphon.server.database import holders
from antiphon.server.database.store import TOPIC, SqlStore
from antiphon.server.nodes.hold import LOOK_S, SharedHold, Surroundings

SWEEP_S = 5.0


class Holds:
    def __init__(self, store: SqlStore, tasks: Tasks, hang_up: Callable[[Session], object]) -> None:
        self._store, self._tasks, self._around = store, tasks, Surroundings(store, tasks, hang_up)
        self._live: weakref.WeakValueDictionary[str, SharedHold] = weakref.WeakValueDictionary()
        self.adopting = True
        if store.node.id:
            store.node.listen(TOPIC, self._hear)
            store.node.after_gap(self._read_all)
            tasks.start(self._keep_reviewing())
            tasks.start(self._keep_comparing())

    def hold_for(self, session: Session, mine: bool) -> Hold:
        if not self._store.node.id:
            return Hold()
        self._live[session.id] = hold = SharedHold(session, self._around, mine=mine)
        return hold

    async def keep_adopting(self, take_up: Callable[[str, str, str], Awaitable[None]]) -> None:
        """`take_up` is given the company, app and id of each session whose node has gone in the midst of its work.

        So it is of one that this node had released, if a crash of the database has undone that.
        """
        while self._store.node.id:
            await asyncio.sleep(SWEEP_S)
            with contextlib.suppress(AntiphonError):  # The store has logged it.
                found = await self._store.run(lambda db: holders.untended(db, self._store.node.id))
                for company, app, session in found if self.adopting else ():
                    if self._live.get(session) not in self._around.kept:
                        with contextlib.suppress(AntiphonError):
                            await take_up(company, app, session)

    def _hear(self, session: str, kind: str, *fields: Any) -> None:
        if (hold := self._live.get(session)) and not self._tasks.closed:
            hold.hear(kind, *fields)

    def _read_all(self) -> None:
        for session in list(self._live):
            self._hear(session, "changed")

    async def _keep_comparing(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_S)
            with contextlib.suppress(AntiphonError):  # The store has logged it.
                if self._around.kept:
                    self._compare(await self._store.run(lambda db: holders.lengths(db, self._store.node.id)))

    def _compare(self, lengths: dict[str, int]) -> None:
        for hold in list(self._around.kept):
            hold.compare(lengths)

    async def _keep_reviewing(self) -> None:
        """For a release that failed, and for whatever ended with no word to its hold."""
        while True:
            await asyncio.sleep(LOOK_S)
            self._review()

    def _review(self) -> None:
        """Apart, or the loop's variable would keep the last session in memory."""
        for hold in list(self._around.kept):
            hold.review()
