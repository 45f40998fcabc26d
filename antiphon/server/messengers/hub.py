"""The server's messengers: their routes, their start and end, and their jobs in the queue."""

import asyncio
import functools
import logging
from collections.abc import Awaitable, Callable, Iterable, Iterator

from aiohttp import web
from yarl import URL

from antiphon.agents.app.definition import App
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Event, Receipt
from antiphon.agents.session import Session
from antiphon.agents.tasks import Tasks
from antiphon.channels.messengers.arrivals import Arrival
from antiphon.channels.messengers.client import LaterError, PlatformError
from antiphon.channels.messengers.telegram import receiving
from antiphon.channels.messengers.whatsapp import events as whatsapp
from antiphon.channels.routes import ChannelRoute
from antiphon.channels.served import Served
from antiphon.server.archive import Archive
from antiphon.server.database.chats import ChatRows
from antiphon.server.messengers import links
from antiphon.server.messengers.chats import Chats
from antiphon.server.messengers.crm import Crm
from antiphon.server.messengers.inbox import Inbox
from antiphon.server.messengers.outbox import Outbox
from antiphon.server.messengers.platforms import Platforms
from antiphon.server.messengers.posting import note_receipt
from antiphon.server.messengers.window import Window

log = logging.getLogger(__name__)

FIRST_PAUSE_S, _LONGEST_PAUSE_S = 1.0, 120
_MOST_TRIES = 720
"""They take about a day."""


class Messengers:
    def __init__(self, archive: Archive, file_bytes: int, tasks: Tasks) -> None:
        self._archive, self._tasks, self._started = archive, tasks, False
        self.chats = chats = Chats(ChatRows(lambda: archive.store, archive.company))
        self._platforms = platforms = Platforms()
        window, crm = Window(chats), Crm(chats, platforms)
        self._inbox = Inbox(archive, chats, platforms, window, crm, file_bytes, tasks)
        outbox = Outbox(chats, platforms, window)
        self.deliveries = {"tell": outbox.tell, "card": outbox.card, "copy": crm.copy}

    @functools.cached_property
    def routes(self) -> list[ChannelRoute]:
        platforms = self._platforms

        def hook(
            channel: str, read: Callable[[web.Request, Served], Awaitable[list[Arrival]]], tail: str = ""
        ) -> ChannelRoute:
            async def store(request: web.Request, served: Served) -> web.StreamResponse:
                await self._inbox.store(served.app.name, channel, await read(request, served))
                return web.json_response({})

            return channel, "POST", f"/{channel}{tail}", store

        return [
            hook("telegram", lambda request, served: receiving.read_webhook(request, platforms.telegram(served))),
            hook("whatsapp", whatsapp.read_webhook),
            ("whatsapp", "GET", "/whatsapp", whatsapp.challenge),
            *(
                hook("amocrm", lambda request, served: platforms.amocrm(served).read_webhook(request), tail)
                for tail in ("", "/{scope}")
            ),
            ("amocrm", "GET", links.PATH, links.follow),
            hook("salesbot", lambda request, served: platforms.salesbot(served).read_request(request)),
        ]

    def start(self, served: Served, tasks: Tasks) -> None:
        """Take that app's messages for as long as those tasks last."""
        channels, node = served.app.channels, self._archive.store.node
        if channels.has_messenger and not self._started:
            self._started = True
            self._tasks.start(node.alone(f"inbox/{served.company}", self._inbox.keep_sweeping))
        if channels.telegram:
            store = functools.partial(self._inbox.store, served.app.name, "telegram")
            webhook = f"{str(served.public_url or '').rstrip('/')}/apps/{served.app.name}/telegram"
            receive = functools.partial(receiving.keep_receiving, self._platforms.telegram(served), webhook, store)
            tasks.start(node.alone(f"telegram/{channels.telegram.bot_id}", receive))
        if channels.amocrm:
            tasks.start(self._connect(served))

    async def receive(self, thread: str, tries: int) -> float | None:
        """Returns in how many seconds to do it again, if at all."""
        try:
            await self._inbox.take(thread, tries)
        except LaterError as error:
            return _again_s("A messenger's message waits", error, tries)
        return None

    async def deliver(self, kind: str, served: Served, session: Session, event: Event, tries: int) -> float | None:
        """As `receive`."""
        try:
            await self.deliveries[kind](served, session, event)
            return None
        except LaterError as error:
            if tries < _MOST_TRIES:
                return _again_s(f"Session {session.id}: a message waits", error, tries)
            cause = str(error)
        except AntiphonError as error:
            if error.code != "bad_settings":
                raise
            cause = error.message
        log.warning("Session %s: a message is given up: %s", session.id, cause)
        if kind == "tell":
            await note_receipt(session, event, Receipt(about=event.seq, status="failed", cause=cause))
        return None

    async def close(self) -> None:
        """Call this once the tasks have been closed."""
        await self._platforms.close()

    async def _connect(self, served: Served) -> None:
        for tries in range(_MOST_TRIES):
            try:
                await self._platforms.amocrm(served).connect()
                return
            except PlatformError as error:
                await asyncio.sleep(_again_s(f"`{served.app.name}` is not connected to amoCRM", error, tries))


def whereabouts(app: App, root: str) -> Iterator[str]:
    """Lines for whoever starts the server. `root` is the app's URL."""
    name, channels = app.name, app.channels
    if channels.telegram:
        how = f"takes Telegram's messages at {root}telegram" if channels.telegram.webhook_secret else "polls Telegram"
        yield f"{name} {how}"
    if channels.whatsapp:
        yield f"Set the WhatsApp webhook of {name} to {root}whatsapp"
    if channels.amocrm:
        yield f"Register the amoCRM channel of {name} with the webhook {root}amocrm/:scope_id"
    if channels.salesbot:
        yield f"Give the Salesbot widget of {name} the address {root}salesbot"


def bot_trouble(app: App, others: Iterable[App], public_url: URL | None) -> str | None:
    """Why the app's Telegram bot could not work."""
    if not (telegram := app.channels.telegram):
        return None
    if telegram.webhook_secret and not public_url:
        return f"Telegram cannot post to `{app.name}`; give `--public-url`, or remove `webhook_secret` to poll."
    if any(other.channels.telegram and other.channels.telegram.token == telegram.token for other in others):
        return f"`{app.name}` and another app have one Telegram bot; each needs its own."
    return None


def _again_s(what: str, error: PlatformError, tries: int) -> float:
    again_s = float(getattr(error, "after_s", None) or min(FIRST_PAUSE_S * 2 ** min(tries, 16), _LONGEST_PAUSE_S))
    log.warning("%s: %s; it will be tried again in %g s", what, error, again_s)
    return again_s
