"""Stores what messengers deliver before it is acknowledged, and takes each chat's in order."""

import asyncio
import contextlib
import logging
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from antiphon.agents.errors import AntiphonError
from antiphon.agents.tasks import Tasks
from antiphon.channels.messengers.arrivals import Arrival, Bounce, ManagerMessage, Press
from antiphon.channels.messengers.client import LaterError
from antiphon.channels.served import Served
from antiphon.server.archive import Archive
from antiphon.server.database.chats import Waiting
from antiphon.server.messengers.chats import Chats
from antiphon.server.messengers.crm import Crm
from antiphon.server.messengers.gathering import Gathering
from antiphon.server.messengers.indicator import Typing
from antiphon.server.messengers.platforms import Platforms
from antiphon.server.messengers.presses import Presses
from antiphon.server.messengers.reading import Reader
from antiphon.server.messengers.salesbot import Salesbot
from antiphon.server.messengers.window import Window

log = logging.getLogger(__name__)

_SWEEP_S = 3600
_UNSERVED_S, _UNSERVED_FOR = 300, timedelta(days=7)
# A report on a message can overtake the answer that names it.
_REPORTS_EARLY_BY = timedelta(seconds=35)


class Inbox:
    def __init__(
        self,
        archive: Archive,
        chats: Chats,
        platforms: Platforms,
        window: Window,
        crm: Crm,
        file_bytes: int,
        tasks: Tasks,
    ) -> None:
        self._archive, self._rows, self._platforms = archive, chats.rows, platforms
        self._window, self._crm = window, crm
        reader, typing = Reader(file_bytes), Typing(tasks)
        self._gathering, self._presses = Gathering(chats, reader, typing), Presses(chats, typing)
        self._salesbot = Salesbot(chats, platforms, reader)

    async def store(self, app: str, channel: str, arrivals: Sequence[Arrival]) -> None:
        for thread in await self._rows.receive(app, channel, arrivals):
            self._gathering.stir(thread)

    async def take(self, thread: str, tries: int) -> None:
        """Raises `LaterError`."""
        while waiting := await self._rows.waiting(thread):
            first = waiting[0]
            if not (served := self._archive.apps.get(first.app)) or not getattr(served.app.channels, first.channel):
                if datetime.now(UTC) - first.at > _UNSERVED_FOR:
                    log.warning("A message to `%s` is dropped, as it has not been served for a week", first.app)
                    await self._rows.take(first)
                    continue
                raise LaterError(f"the app `{first.app}` is not served with the channel `{first.channel}`", _UNSERVED_S)
            try:
                await self._take(served, thread, first, tries)
            except AntiphonError as error:
                # Its session has ended or been deleted meanwhile, and the next try opens another.
                if error.code not in ("session_ended", "unknown_session"):
                    raise
                raise LaterError(error.message.rstrip("."), 0.01 * (1 + tries)) from None

    async def keep_sweeping(self) -> None:
        while True:
            with contextlib.suppress(AntiphonError):  # The store has logged it.
                await self._rows.forget_old_keys()
            await asyncio.sleep(_SWEEP_S)

    async def _take(self, served: Served, thread: str, waiting: Waiting, tries: int) -> None:
        if isinstance(waiting.arrival, ManagerMessage):
            return await self._crm.take(served, waiting)
        if waiting.channel == "salesbot":
            return await self._salesbot.take(served, thread, waiting)
        messenger = self._platforms.messenger(served, waiting.channel)
        if isinstance(waiting.arrival, Press):
            return await self._presses.take(served, messenger, thread, waiting)
        if not isinstance(bounce := waiting.arrival, Bounce):
            return await self._gathering.take(served, messenger, thread, waiting, tries)
        if found := await self._rows.sent(remote=bounce.remote):
            await self._window.bounce(served, messenger, found[0], bounce)
        elif (age := datetime.now(UTC) - waiting.at) < _REPORTS_EARLY_BY:
            return await asyncio.sleep(max(age.total_seconds(), 0.05))
        return await self._rows.take(waiting)
