"""Builds each app's clients of the platforms, when they are first needed."""

from collections.abc import Callable
from typing import Any, TypeVar

from antiphon.agents.errors import AntiphonError
from antiphon.channels.messengers.amocrm.chats_api import ChatsApi
from antiphon.channels.messengers.amocrm.salesbot import Scenario
from antiphon.channels.messengers.messenger import Messenger
from antiphon.channels.messengers.telegram.bot import Bot
from antiphon.channels.messengers.whatsapp.number import Number
from antiphon.channels.served import Served

T = TypeVar("T")


class Platforms:
    """Each method raises with `bad_settings` if the app does not have that channel."""

    def __init__(self) -> None:
        self._built: dict[tuple[str, str], Any] = {}
        self._replaced: list[Any] = []
        """After a change of settings. A request may still be using one."""

    def messenger(self, served: Served, channel: str) -> Messenger:
        return self.telegram(served) if channel == "telegram" else self._of(served, "whatsapp", Number)

    def telegram(self, served: Served) -> Bot:
        return self._of(served, "telegram", Bot)

    def amocrm(self, served: Served) -> ChatsApi:
        return self._of(served, "amocrm", lambda settings: ChatsApi(settings, served.app.name))

    def salesbot(self, served: Served) -> Scenario:
        return self._of(served, "salesbot", Scenario)

    async def close(self) -> None:
        for each in (*self._built.values(), *self._replaced):
            await each.close()

    def _of(self, served: Served, channel: str, build: Callable[[Any], T]) -> T:
        if not (settings := getattr(served.app.channels, channel)):
            raise AntiphonError("bad_settings", f"The app no longer has the channel `{channel}`.")
        if (key := (served.app.name, channel)) in self._built and self._built[key].settings != settings:
            self._replaced.append(self._built.pop(key))
        if key not in self._built:
            self._built[key] = build(settings)
        built: T = self._built[key]
        return built
