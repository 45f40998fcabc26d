"""A session as a program that embeds the server sees it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable

from antiphon.agents import session as inner
from antiphon.agents.events import Event, Idle, Notice
from antiphon.channels.served import Served
from antiphon.voice.line import Line


class Session:
    """Get one from `Server.session`."""

    def __init__(self, served: Served, session: inner.Session, token: str | None) -> None:
        self._served, self._session = served, session
        self.id = session.id
        self.token = token
        """What a WebSocket client needs, with `id`, to carry on. None in a resumed session: only its hash is stored."""

    @property
    def history(self) -> list[Event]:
        """The stored events, oldest first."""
        return list(self._session.log.events)

    def send(self, text: str, *, id: str | None = None) -> AsyncIterator[Event | Notice]:  # noqa: A002
        """Yield the stored message, then all that follows until the agent waits for the user.

        A message whose `id` is known is yielded again and not answered again. Leaving the loop does not stop the reply.
        """
        return self._follow(lambda: self._session.accept(text, id))

    def confirm(self, call: str, approve: bool, *, operator: str | None = None) -> AsyncIterator[Event | Notice]:
        """Decide a confirmation, as the user or as the named operator, and yield as `send` does."""
        if not isinstance(approve, bool):
            raise TypeError("`approve` should be True or False.")
        return self._follow(lambda: self._session.confirm(call, approve, operator))

    async def follow(self) -> AsyncIterator[Event | Notice]:
        """Yield all that happens from the start of the loop, such as a tool's late result, until the session ends."""
        arrivals: asyncio.Queue[Event | Notice] = asyncio.Queue()
        with self._session.log.followed_by(arrivals.put_nowait):
            while not (self._session.ended and arrivals.empty()):
                yield await arrivals.get()

    async def wait(self) -> None:
        """Return once the agent waits for a person: after a flow's opening steps, or what a restart left to do."""
        arrivals: asyncio.Queue[Event | Notice] = asyncio.Queue()
        with self._session.log.followed_by(arrivals.put_nowait):
            while not self._session.idle and not isinstance(await arrivals.get(), Idle):
                pass

    async def interrupt(self) -> None:
        """Stop the reply in progress, and return once what the user got of it is stored."""
        await self._session.interrupt()

    async def set_mode(self, mode: str) -> None:
        """Put the session in one of the app's `modes`."""
        await self._session.set_mode(mode)

    async def call(self, line: Line) -> None:
        """Talk over that line until it is hung up. Cancelling hangs up."""
        await self._served.engines()
        self._served.calls.check_room(self._session)
        over = self._served.call(self._session, line)
        try:
            await asyncio.wait([over])
        finally:
            line.hang_up()

    async def _follow(self, begin: Callable[[], Awaitable[Event]]) -> AsyncIterator[Event | Notice]:
        arrivals: asyncio.Queue[Event | Notice] = asyncio.Queue()
        with self._session.log.followed_by(arrivals.put_nowait):
            first = await begin()
            while not arrivals.empty() and arrivals.get_nowait() is not first:
                pass
            following = not (arrivals.empty() and self._session.idle)
            yield first
            while following and not isinstance(item := await arrivals.get(), Idle):
                yield item
