"""Runs one app, and changes it without dropping a conversation or what the change leaves as it was."""

import asyncio
import contextlib
import dataclasses
import functools
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from yarl import URL

from antiphon.agents.app.definition import App
from antiphon.agents.cast import Cast
from antiphon.agents.models.resilience import Resilient
from antiphon.agents.sessions import Sessions
from antiphon.agents.tasks import Tasks
from antiphon.agents.tools.toolbox import Toolbox
from antiphon.channels.served import Served
from antiphon.server.archive import Archive
from antiphon.server.billing.books import Account
from antiphon.server.confinement.preparing import Prepared
from antiphon.server.host import Host
from antiphon.server.knowledge.libraries import AppLibrary
from antiphon.server.monitoring import logs

_SPARE_S = 60


@dataclass(eq=False)
class _Part:
    """Something that an app holds open for as long as the settings in `key` stay the same."""

    key: object
    value: Any = None
    closing: contextlib.AsyncExitStack = field(default_factory=contextlib.AsyncExitStack)
    tasks: Tasks = field(default_factory=Tasks)

    async def close(self) -> None:
        await self.tasks.close()
        await self.closing.aclose()


class Deployment:
    def __init__(self, host: Host, archive: Archive, public_url: URL | None, attend: Callable[[Served, Tasks], None]):
        """`attend` starts the app's chores and listeners, which are stopped and started again at each change."""
        self._host, self._archive, self._public_url, self._attend = host, archive, public_url, attend
        self._parts: dict[str, _Part] = {}
        self._retiring: set[_Part] = set()
        self._attending = Tasks()
        self._withdrawn = False
        self.prepared: Prepared | None = None
        self.served: Served | None = None

    @property
    def toolbox(self) -> Toolbox | None:
        return self._parts["tools"].value if self._parts else None

    @property
    def library(self) -> AppLibrary:
        library: AppLibrary = self._parts["knowledge"].value if self._parts else AppLibrary({})
        return library

    @contextlib.asynccontextmanager
    async def changing_to(self, prepared: Prepared, library: AppLibrary | None = None) -> AsyncIterator[None]:
        """It is built first, and goes live if the block succeeds. With `library`, it opens none of its own."""
        app, parts = prepared.running, dict[str, _Part]()
        logs.keep_out(app, prepared.variables)
        try:
            cast = await self._cast(app, parts, library)
            archive = self._archive
            version = await archive.store.save_app(archive.company, app.name, stored := prepared.stored())
            yield
        except BaseException:
            for part in set(parts.values()) - set(self._parts.values()):
                await part.close()
            raise
        earlier, stale = self.served, set(self._parts.values()) - set(parts.values())
        meter = Account(self._host.books, archive.company)
        hooks = self._host.holds.hold_for, self._host.monitor.witness
        sessions = earlier.sessions if earlier else Sessions(archive.store, archive.company, app.name, meter, *hooks)
        self._parts, self.prepared = parts, prepared
        sessions.run_on(cast, version, stored, prepared.variables_for)
        self.served = archive.apps[app.name] = self._served(cast, sessions)
        for part in stale:
            self._retire(part, earlier.app if earlier else app)
        await self.attend()

    async def attend(self) -> None:
        earlier, self._attending = self._attending, Tasks()
        await earlier.close()
        if self.served and not self._host.tasks.closed:
            self._attend(self.served, self._attending)

    async def withdraw(self) -> None:
        """Take it off the air for good. Its conversations that are in progress end."""
        self._withdrawn = True
        if served := self.served:
            self.served = None
            del self._archive.apps[served.app.name]
            await self._attending.close()
            await served.sessions.end_live()
            for part in self._parts.values():
                self._retire(part, served.app)
            self._parts = {}

    async def quieten(self) -> None:
        await asyncio.gather(self._attending.close(), *(part.tasks.close() for part in self._parts.values()))

    async def close(self) -> None:
        """Call this once the server's tasks have been closed."""
        await self._attending.close()
        for part in (*self._parts.values(), *self._retiring):
            await part.close()

    @property
    def is_spent(self) -> bool:
        return self._withdrawn and not (self._parts or self._retiring)

    async def _cast(self, app: App, parts: dict[str, _Part], library: AppLibrary | None) -> Cast:
        host, archive = self._host, self._archive

        async def part(name: str, key: object, build: Callable[[_Part], Awaitable[Any]]) -> Any:
            kept = self._parts.get(name)
            parts[name] = own = kept if kept and kept.key == key else _Part(key)
            own.value = own.value if own is kept else await build(own)
            return own.value

        async def models(own: _Part) -> Cast:
            read_file = functools.partial(archive.store.read_file, archive.company)
            return await host.models.cast(app, toolbox, host.tool_tasks, archive.notary, read_file, own.closing)

        async def knowledge(own: _Part) -> AppLibrary:
            if library or not app.knowledge:
                return library or AppLibrary({})
            veil = await host.models.veil(app, archive.notary)
            opened, indexing = await host.libraries.open(
                archive.company, app, archive.store, veil, own.tasks, own.closing
            )
            host.models.expect(*indexing)
            return opened

        toolbox = await part("tools", (app.all_tools, app.phone), lambda own: host.open_toolbox(app, own.closing))
        cast: Cast = await part("models", object(), models)
        own_library = await part("knowledge", (app.knowledge, app.language, app.pseudonymise, library), knowledge)
        return dataclasses.replace(cast, library=own_library) if app.knowledge else cast

    def _served(self, cast: Cast, sessions: Sessions) -> Served:
        app, host = cast.app, self._host
        speech = host.models.speech(app, self._parts["models"].tasks, at_once=app.expects_calls and host.preload_speech)
        model = cast.models.get(app.agent(app.first_agent).model, Resilient([]))
        assert isinstance(model, Resilient)
        return Served(
            company=self._archive.company,
            app=app,
            sessions=sessions,
            calls=host.calls,
            engines=speech.for_client,
            model=model,
            public_url=self._public_url,
        )

    def _retire(self, part: _Part, app: App) -> None:
        """Once the replies and the tools that may be using it are over."""
        limits = [agent.limits.seconds for agent in app.agents.values()]
        longest = max([*limits, *(2 * tool.timeout_s for tool in app.all_tools.values())], default=0)

        async def close_later() -> None:
            await part.tasks.close()
            await asyncio.sleep(longest + _SPARE_S)
            await part.close()
            self._retiring.discard(part)

        self._retiring.add(part)
        self._host.tasks.start(close_later())
