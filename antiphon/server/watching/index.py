"""Keeps the digests in step with the logs, a little behind them so that no reply waits for it, and searches them."""

import asyncio
import contextlib
import functools
import itertools
from collections.abc import Collection, Sequence

import sqlalchemy as sa

from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.agents.store import SessionRecord
from antiphon.agents.tasks import Tasks
from antiphon.server.database import digests
from antiphon.server.database.digests import Digest, Place, Wanted
from antiphon.server.database.reader import Reader
from antiphon.server.database.store import TOPIC, SqlStore
from antiphon.server.watching import wording
from antiphon.server.watching.digesting import digest_of, line_of

_BATCH = 50
_EVERY_S = 10
_PATIENCE_S = 1
_LEFT_S = 600
"""How often one node looks for what a node that died had yet to take in."""
_ASKED = "index"
# While it fills in, it rests this many times as long as it works, since it shares the interpreter with calls.
_REST = 2


class Index:
    """Of every company. What a server had not taken in when it stopped is found at the next start."""

    def __init__(self, store: SqlStore) -> None:
        self._store, self._reader = store, Reader(store.engine.url)
        self._grown: set[str] = set()
        self._writing, self._asked, self._filled = asyncio.Lock(), asyncio.Event(), asyncio.Event()
        self._tasks, self._behind = Tasks(), asyncio.Event()
        store.followers.add(self._note)
        self._tasks.start(self._fill_in())
        self._tasks.start(self._keep_up())
        self._grown_elsewhere: dict[str, None] = {}
        """The latest last."""

    def follow_other_nodes(self) -> None:
        if (node := self._store.node).id:
            node.listen(TOPIC, self._hear)
            node.listen(_ASKED, lambda: self._tasks.closed or self._tasks.start(self._catch_up()))
            self._tasks.start(node.alone(_ASKED, self._keep_finding_left))

    @property
    def is_filling(self) -> bool:
        return not self._filled.is_set()

    async def close(self) -> None:
        await self._tasks.close()
        if self._store.node.id and not self._store.node.is_cut_off:  # There may be no next start.
            with contextlib.suppress(AntiphonError, TimeoutError):
                async with asyncio.timeout(_PATIENCE_S):
                    await self._catch_up()
        await self._reader.close()

    async def find(self, wanted: Wanted, before: Place | None, limit: int) -> list[tuple[SessionRecord, Digest]]:
        """Latest first, and with all that this server has stored so far, unless it `is_filling`.

        Of other nodes' sessions it takes in the latest itself, and asks for the rest, which the next search has.
        """
        if not self._asked.is_set():
            self._asked.set()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE_S):
                    await self._filled.wait()
        if len(self._grown_elsewhere) == _BATCH:
            self._store.node.tell(_ASKED)
        self._grown.update(self._grown_elsewhere)
        self._grown_elsewhere.clear()
        await self._tasks.finish(self._catch_up())
        found: list[tuple[SessionRecord, Digest]] = []
        while len(found) < limit:
            search = functools.partial(digests.find_digests, wanted=wanted, before=before, limit=limit - len(found))
            more, before = await self._reader.run(search)
            found += more
            if not before:
                break
        return found

    async def matches(self, company: str, sessions: Sequence[str], terms: Sequence[str]) -> list[Json | None]:
        """For each session, the first of the lines that hold the most of those terms."""

        def best(db: sa.Connection, session: str) -> Json | None:
            lines = [line for event in digests.read_lines(db, company, session) if (line := line_of(event))]
            scores = [sum(term in words for term in terms) for words in (wording.words_of([e["text"]]) for e in lines)]
            if not any(scores):
                return None
            line = lines[scores.index(max(scores))]
            return line | {"text": wording.excerpt(line["text"], terms)}

        return await self._reader.run(lambda db: [best(db, session) for session in sessions])

    def _note(self, session: str) -> None:
        self._grown.add(session)
        self._behind.set()

    def _hear(self, session: str, kind: str, *_: object) -> None:
        if kind == "changed":
            (grown := self._grown_elsewhere).pop(session, None)
            grown[session] = None
            if len(grown) > _BATCH:
                del grown[next(iter(grown))]

    async def _keep_finding_left(self) -> None:
        while True:
            await asyncio.sleep(_LEFT_S)
            with contextlib.suppress(AntiphonError):  # It has been logged.
                await self._take_in_slowly(await self._lagging())

    async def _keep_up(self) -> None:
        while await self._behind.wait():
            await asyncio.sleep(_EVERY_S)
            with contextlib.suppress(AntiphonError):  # It has been logged, and is tried again.
                await self._catch_up()
            if not self._grown:
                self._behind.clear()

    async def _catch_up(self) -> None:
        async with self._writing:
            waiting = iter(list(self._grown))
            while batch := list(itertools.islice(waiting, _BATCH)):
                self._grown.difference_update(batch)
                try:
                    await self._take_in(batch)
                except BaseException:
                    self._grown.update(batch)
                    raise

    async def _fill_in(self) -> None:
        with contextlib.suppress(TimeoutError):  # A server that has just started has better things to do.
            async with asyncio.timeout(_EVERY_S):
                await self._asked.wait()
        while self.is_filling:
            try:
                await self._take_in_slowly(await self._lagging())
                self._filled.set()
            except AntiphonError:
                await asyncio.sleep(_EVERY_S)

    async def _lagging(self) -> list[str]:
        """Newest first."""
        found, before = await self._reader.run(functools.partial(digests.find_lagging, before=None))
        while before:
            more, before = await self._reader.run(functools.partial(digests.find_lagging, before=before))
            found += more
        return await asyncio.to_thread(lambda: [session for _, session in sorted(found, reverse=True)])

    async def _take_in_slowly(self, sessions: Sequence[str]) -> None:
        loop, rest = asyncio.get_running_loop(), 0.0
        for start in range(0, len(sessions), _BATCH):
            await asyncio.sleep(rest)
            async with self._writing:
                began = loop.time()
                await self._take_in(sessions[start : start + _BATCH])
            rest = (loop.time() - began) * _REST

    async def _take_in(self, sessions: Collection[str]) -> None:
        def read(db: sa.Connection) -> list[tuple[SessionRecord, Digest, str]]:
            return [(lag.record, *digest_of(lag)) for lag in digests.read_lags(db, sessions)]

        if changes := await self._reader.run(read):
            await self._store.run(lambda db: digests.write_digests(db, changes))
