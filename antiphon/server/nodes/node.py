"""This server among the others on its database: whether it is alive, what it tells them, and what it alone does."""

import asyncio
import contextlib
import hashlib
import json
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterator, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from antiphon.agents.errors import AntiphonError
from antiphon.agents.tasks import Tasks

if TYPE_CHECKING:
    import psycopg

log = logging.getLogger(__name__)

MOST_BYTES = 7900
"""Of one message as JSON. PostgreSQL's limit is 8,000."""
BEAT_S = 2.0
SILENCE_S = 15
"""After this long without a beat, PostgreSQL closes a node's connection, and the node counts as gone."""
RETURN_S = 10
"""How long the nodes have to come back once PostgreSQL has restarted or failed over."""
_CHANNEL = "antiphon"
_RECONNECT_S = 0.5
_ANSWER_S, _NO_ANSWER = SILENCE_S - 3 * BEAT_S, "it did not answer"
_MICROSECONDS = 1_000_000


class Node:
    """Until it has joined, as on SQLite, it is the only one: nobody hears it, and every chore is its own."""

    def __init__(self) -> None:
        self.id = 0
        """The time at which it joined by the database's clock, in microseconds. It is the key of its advisory lock."""
        self._handlers: defaultdict[str, list[Callable[..., object]]] = defaultdict(list)
        self._after_gap: list[Callable[[], object]] = []
        self._outgoing: list[str] = []
        self._wanted: dict[int, asyncio.Event] = {}
        self._leading: set[asyncio.Task[None]] = set()
        self._settles_at = 0.0
        self._stirred, self._connected, self._tasks = asyncio.Event(), asyncio.Event(), Tasks()

    @property
    def is_cut_off(self) -> bool:
        return bool(self.id) and not self._connected.is_set()

    @property
    def is_settled(self) -> bool:
        """Otherwise, what cut this node off may be why another seems to have gone."""
        return not self.is_cut_off and time.monotonic() >= self._settles_at

    async def join(self, url: sa.URL) -> None:
        if url.get_backend_name() != "postgresql":
            return
        address = url.set(drivername="postgresql").render_as_string(hide_password=False)
        first: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._tasks.start(self._keep_connected(address, first))
        await first

    async def leave(self) -> None:
        """The others may then take whatever it held."""
        await self._tasks.close()

    def tell(self, topic: str, *fields: Any) -> None:
        """To the other nodes, in order. One that is cut off misses it, so say what to read again, not what it holds."""
        if self._connected.is_set():
            if len(message := json.dumps([topic, *fields], separators=(",", ":"))) > MOST_BYTES:
                raise ValueError(f"A message on `{topic}` has {len(message)} bytes.")
            self._outgoing.append(message)
            self._stirred.set()

    def listen(self, topic: str, handler: Callable[..., object]) -> None:
        """It is given each message's fields, and must not block."""
        self._handlers[topic].append(handler)

    def after_gap(self, handler: Callable[[], object]) -> None:
        """It is called when this node or another has been cut off, and so messages may have been lost."""
        self._after_gap.append(handler)

    async def alone(self, name: str, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Do work that only one node may do at a time, and return once it has ended here.

        It is cancelled if this node is cut off, and begins again wherever there is a node that wants it.
        """
        if not self.id:
            return await work()
        key = -1 - int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])
        while key in self._wanted:  # noqa: ASYNC110
            await asyncio.sleep(_RECONNECT_S)
        self._wanted[key] = granted = asyncio.Event()
        try:
            while True:
                self._stirred.set()
                await granted.wait()
                if granted.is_set() and await self._lead(work):
                    return None
        finally:
            del self._wanted[key]
            self._stirred.set()

    async def _lead(self, work: Callable[[], Coroutine[Any, Any, None]]) -> bool:
        self._leading.add(task := asyncio.create_task(work()))
        try:
            await asyncio.wait([task])
        finally:
            self._leading.discard(task)
            task.cancel()
            await asyncio.wait([task])
        return not task.cancelled() and task.result() is None

    async def _keep_connected(self, address: str, first: asyncio.Future[None]) -> None:
        import psycopg  # SQLite has no use for it, and on PostgreSQL the engine has loaded it.

        while True:
            try:
                async with await self._connect(address) as ear, await self._connect(address) as mouth:
                    await ear.execute(f"LISTEN {_CHANNEL}")
                    self._settles_at = time.monotonic() + RETURN_S if first.done() else 0
                    await self._announce_life(mouth)
                    if first.done():
                        log.warning("This node has reached the database again")
                        self.tell("")
                        self._hear("")
                    else:
                        first.set_result(None)
                    async with asyncio.TaskGroup() as both:
                        both.create_task(self._keep_hearing(ear))
                        both.create_task(self._keep_telling(mouth))
            except* (psycopg.Error, TimeoutError) as errors:
                cause = str(errors.exceptions[0]).partition("\n")[0] or _NO_ANSWER
                if not first.done():
                    message = f"The database cannot coordinate nodes, which takes PostgreSQL 14 or later: {cause}"
                    first.set_exception(AntiphonError("storage_failed", message))
                self._stand_down(cause)
            finally:
                self._stand_down()
            await asyncio.sleep(_RECONNECT_S)

    async def _announce_life(self, mouth: "psycopg.AsyncConnection") -> None:
        while not self.id:
            now = f"SELECT (extract(epoch FROM clock_timestamp()) * {_MICROSECONDS})::bigint AS id"
            self.id = next(
                iter(await self._ask(mouth, f"SELECT id FROM ({now}) now WHERE pg_try_advisory_lock(id)")), 0
            )
        await self._ask(mouth, "SELECT pg_advisory_lock(%s)", self.id)
        self._connected.set()

    def _stand_down(self, cause: str = "") -> None:
        if cause and self._connected.is_set():
            log.error("This node is cut off from the database: %s", cause)
        self._connected.clear()
        self._outgoing.clear()
        for granted in self._wanted.values():
            granted.clear()
        for task in self._leading:
            task.cancel()

    async def _keep_hearing(self, ear: "psycopg.AsyncConnection") -> None:
        while True:
            async for notification in ear.notifies(timeout=BEAT_S):
                try:
                    sender, *messages = json.loads(notification.payload)
                    for message in messages if sender != self.id else ():
                        self._hear(*message)
                except (ValueError, TypeError, RecursionError):
                    log.warning("A notification on `%s` is not a node's, and is ignored", _CHANNEL)
            await self._ask(ear, "SELECT 1")

    def _hear(self, topic: str, *fields: Any) -> None:
        for handler in self._handlers.get(topic, ()) if topic else self._after_gap:
            try:
                handler(*fields)
            except Exception:
                log.exception("A message from another node on `%s` failed", topic)

    async def _keep_telling(self, mouth: "psycopg.AsyncConnection") -> None:
        """Apart from the writes that it tells of, since PostgreSQL commits transactions that notify one at a time."""
        loop, locked, beat_at, known = asyncio.get_running_loop(), set[int](), 0.0, list[asyncio.Event]()
        while True:
            self._stirred.clear()
            outgoing, self._outgoing = self._outgoing, []
            for batch in _batches(outgoing):
                await self._ask(mouth, "SELECT pg_notify(%s, %s)", _CHANNEL, f"[{self.id},{batch}]")
            if loop.time() >= beat_at or known != list(self._wanted.values()):
                beat_at, known = loop.time() + BEAT_S, list(self._wanted.values())
                await self._settle_locks(mouth, locked)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout_at(beat_at):
                    await self._stirred.wait()

    async def _settle_locks(self, mouth: "psycopg.AsyncConnection", locked: set[int]) -> None:
        each = "SELECT key FROM unnest(%s::bigint[]) key WHERE"
        if spare := locked - self._wanted.keys():
            locked -= set(await self._ask(mouth, f"{each} pg_advisory_unlock(key)", list(spare)))
        locked |= set(await self._ask(mouth, f"{each} pg_try_advisory_lock(key)", list(self._wanted.keys() - locked)))
        for key in locked & self._wanted.keys() if self._connected.is_set() else ():
            self._wanted[key].set()

    async def _connect(self, address: str) -> "psycopg.AsyncConnection":
        import psycopg

        async with asyncio.timeout(SILENCE_S):
            connection = await psycopg.AsyncConnection.connect(address, autocommit=True)
        try:
            await self._ask(connection, "SELECT set_config('idle_session_timeout', %s, false)", f"{SILENCE_S}s")
        except BaseException:
            await connection.close()
            raise
        return connection

    async def _ask(self, connection: "psycopg.AsyncConnection", query: str, *values: Any) -> list[Any]:
        """It gives up before PostgreSQL would, so that a node has dropped its chores before another takes them."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + _ANSWER_S
        # psycopg spends up to 10 s on cancelling a query, before it lets the timeout be raised.
        late = loop.call_at(deadline, self._stand_down, _NO_ANSWER)
        try:
            async with asyncio.timeout_at(deadline):
                return [row[0] for row in await (await connection.execute(query.encode(), values or None)).fetchall()]
        finally:
            late.cancel()


def is_gone(node: sa.ColumnElement[int]) -> sa.ColumnElement[bool]:
    """Of a node's id, on PostgreSQL. A restart of the database frees every lock, and so proves nothing at first."""
    restarted = sa.func.pg_postmaster_start_time()
    joined_since = node > sa.extract("epoch", restarted) * _MICROSECONDS
    has_had_time = sa.func.clock_timestamp() - restarted > timedelta(seconds=RETURN_S)
    return sa.and_(sa.or_(joined_since, has_had_time), sa.func.pg_try_advisory_xact_lock_shared(node))


def _batches(messages: Sequence[str]) -> Iterator[str]:
    batch = ""
    for message in messages:
        if len(batch) + len(message) > MOST_BYTES:
            yield batch
            batch = ""
        batch += f",{message}" if batch else message
    if batch:
        yield batch
