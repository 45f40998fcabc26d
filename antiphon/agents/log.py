"""One session's events, in the store and in memory, and those who follow them."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Event, Notice, UserSaid
from antiphon.agents.models.protocol import Usage
from antiphon.agents.store import Store

Follower = Callable[[Event | Notice], None]


class Log:
    def __init__(self, store: Store, company: str, session: str, events: Sequence[Event]) -> None:
        self._store, self._company, self.session = store, company, session
        self._followers: list[Follower] = []
        self.events: list[Event] = []
        self.messages: dict[str, UserSaid] = {}
        self._extend(events)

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

    async def append(self, *events: Event) -> None:
        """Store all or none. Calls must not overlap."""
        numbered = [event.model_copy(update={"seq": seq}) for seq, event in enumerate(events, len(self.events) + 1)]
        try:
            await self._store.append(self._company, self.session, numbered)
        except AntiphonError as error:
            if error.code == "session_conflict":
                self._extend(await self._store.read(self._company, self.session, after=len(self.events)))
            raise
        self._extend(numbered)

    async def add_usage(self, model: str, usage: Usage) -> None:
        await self._store.add_usage(self._company, self.session, model, usage)

    def _extend(self, events: Sequence[Event]) -> None:
        for event in events:
            self.events.append(event)
            if isinstance(event, UserSaid):
                self.messages[event.id] = event
            self.announce(event)
