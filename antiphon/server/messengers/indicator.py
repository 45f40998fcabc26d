"""Shows a user that a reply is on its way, for as long as one is."""

import asyncio
import contextlib

from antiphon.agents.session import Session
from antiphon.agents.tasks import Tasks
from antiphon.channels.messengers.arrivals import Message, Press
from antiphon.channels.messengers.client import PlatformError
from antiphon.channels.messengers.messenger import Messenger


class Typing:
    def __init__(self, tasks: Tasks) -> None:
        self._tasks, self._shown = tasks, dict[str, asyncio.Task[None]]()

    def show(self, messenger: Messenger, thread: str, session: Session, message: Message | Press) -> None:
        async def keep_showing() -> None:
            try:
                while not (session.parked or session.log.standing.takeover):
                    with contextlib.suppress(PlatformError):
                        await messenger.show_typing(message)
                    await asyncio.sleep(messenger.typing_s)
            finally:
                if self._shown.get(thread) is task:
                    del self._shown[thread]

        if earlier := self._shown.get(thread):
            earlier.cancel()
        self._shown[thread] = task = self._tasks.start(keep_showing())
