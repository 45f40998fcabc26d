"""One session's events, in the store and in memory, and those who follow them."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from typing import TypeVar

from pydantic import JsonValue

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import AgentSaid, Delta, Ended, Event, Failed, Notice, UserSaid
from antiphon.agents.files.folder import Folder
from antiphon.agents.flow.standing import Standing
from antiphon.agents.hold import Hold, HoldLostError
from antiphon.agents.jobs import jobs_for
from antiphon.agents.meter import Meter, Tab
from antiphon.agents.store import SessionRecord, Store
from antiphon.agents.witness import Witness

Follower = Callable[[Event | Notice], None]
T = TypeVar("T")


class Log:
    def __init__(
        self,
        store: Store,
        company: str,
        record: SessionRecord,
        standing: Standing,
        events: Sequence[Event],
        meter: Meter,
    ) -> None:
        self._store, self.session, self.standing = store, record.id, standing
        self._record, self.channel, self.company = record, record.channel, company
        self._followers: list[Follower] = []
        self._writing = asyncio.Lock()
        self._grown: asyncio.Event | None = None
        """Made only when it is waited for, since most sessions in memory are idle."""
        self.erased = False
        self.folder = Folder(store, company, record.id)
        self.tab = Tab(meter, record.app, record.id)
        self.events: list[Event] = []
        self.messages: dict[str, UserSaid] = {}
        self.on_growth: Callable[[], None] = lambda: None
        self.on_others_writing: Callable[[Sequence[Event]], None] = lambda _: None
        self.hold = Hold()
        self.relayed: Delta | None = None
        """What another server has shown of a reply that it has yet to store."""
        self._extend(events)

    @property
    def witness(self) -> Witness:
        return self.tab.witness

    @property
    def is_followed(self) -> bool:
        return bool(self._followers)

    @contextlib.contextmanager
    def followed_by(self, follower: Follower) -> Iterator[None]:
        """The follower gets each event once it is stored, and each notice. It must not block."""
        self._followers.append(follower)
        try:
            yield
        finally:
            self._followers.remove(follower)

    def announce(self, item: Event | Notice) -> None:
        for follower in list(self._followers):
            follower(item)

    async def growth(self) -> None:
        self._grown = self._grown or asyncio.Event()
        await self._grown.wait()

    async def until(self, condition: Callable[[], object]) -> None:
        """Cancelling is safe."""
        while not condition():
            await self.growth()

    async def append(self, *events: Event) -> None:
        await self.commit(lambda: events)

    async def commit(self, decide: Callable[[], Sequence[Event]]) -> None:
        """Store all or none of what `decide` returns. Nothing else is stored in between, so what it saw still holds.

        Cancelling is not safe: the log in memory would lag the store.
        """
        async with self._writing:
            while events := decide():
                numbered = [
                    each.model_copy(update={"seq": seq}) for seq, each in enumerate(events, len(self.events) + 1)
                ]
                began = time.monotonic()
                if self.erased or await self._write(numbered):
                    seconds = time.monotonic() - began
                    self.tab.add_events(numbered)
                    self._extend(numbered)
                    self.witness.stored(numbered, seconds)
                    return

    async def catch_up(self) -> None:
        """With what another server has written."""
        async with self._writing:
            await self._read_on()

    async def catch_up_after(self, read: Callable[[], Awaitable[tuple[T, list[Event]]]]) -> T:
        """`read` gives a result of its own, and the events that follow those in memory."""
        async with self._writing:
            result, events = await read()
            self._take_in(events)
            return result

    async def once_at(self, seq: int, act: Callable[[], None]) -> None:
        """Act once that event is in memory. Calls keep their order."""
        async with self._writing:
            if seq > len(self.events):
                await self._read_on()
            act()

    async def saved(self, key: str) -> JsonValue:
        """From the app's key-value store."""
        return await self._store.read_saved(self.company, self._record.app, key)

    async def others_of_user(self, most: int) -> AsyncIterator[list[Event]]:
        """The logs of a signed-in user's latest other sessions of this app, newest first."""
        if (user := self._record.user.get("id")) in (None, ""):
            return
        app, company = self._record.app, self.company
        latest = await self._store.list_sessions(company, app=app, user=str(user), before=None, limit=most + 1)
        for other in [each for each in latest if each.id != self.session][:most]:
            yield await self._store.read(company, other.id)

    async def erase(self) -> None:
        """Delete the session from the store. What a tool that is still running adds is then kept only in memory."""
        async with self._writing:
            await self._store.delete_session(self.company, self.session)
            self.mark_erased()

    def mark_erased(self) -> None:
        self.erased, self.tab.session = True, ""

    async def _write(self, events: Sequence[Event]) -> bool:
        """False if another server has added something first, and what to store has to be decided again."""
        jobs = list(jobs_for(self._record, self.standing, events))
        try:
            await self._store.append(self.company, self.session, events, jobs, self.hold.fence())
        except HoldLostError:
            self.hold.lose()
            raise
        except AntiphonError as error:
            if error.code == "session_conflict":
                await self._read_on()
                if self.hold.shared and len(self.events) >= events[0].seq:
                    return False
            raise
        return True

    async def _read_on(self) -> None:
        self._take_in(await self._store.read(self.company, self.session, after=len(self.events)))

    def _take_in(self, events: Sequence[Event]) -> None:
        if events:
            self.on_others_writing(events)
            self._extend(events)

    def _extend(self, events: Sequence[Event]) -> None:
        for event in events:
            self.events.append(event)
            self.standing.apply(event)
            if isinstance(event, UserSaid):
                self.messages[event.id] = event
            elif self.relayed and isinstance(event, AgentSaid | Failed | Ended):
                self.relayed = None
            self.announce(event)
        if self._grown:
            self._grown.set()
            self._grown = None
        self.on_growth()
