"""The server: it puts apps, a database, models and channels together."""

import asyncio
import contextlib
import ipaddress
import os
import secrets
from collections.abc import AsyncIterator, Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from aiohttp import web
from pydantic_core import to_jsonable_python
from yarl import URL

from antiphon.agents import session as inner
from antiphon.agents.app.definition import App
from antiphon.agents.app.settings import is_http_url
from antiphon.agents.errors import AntiphonError
from antiphon.agents.tasks import Tasks
from antiphon.agents.tools.toolbox import Toolbox
from antiphon.channels.door import PrivateDoor
from antiphon.channels.http import refusal
from antiphon.channels.limits import Limits
from antiphon.channels.served import Served
from antiphon.channels.sockets import Sockets
from antiphon.server import probes
from antiphon.server.accounts.callers import Callers
from antiphon.server.accounts.entrance import link_at, set_up_token
from antiphon.server.api.bodies import Run
from antiphon.server.apps.drafts import SUFFIX
from antiphon.server.archive import Archive
from antiphon.server.billing.books import Books
from antiphon.server.companies.directory import Companies
from antiphon.server.conversation import Session
from antiphon.server.database.companies import DEFAULT
from antiphon.server.database.store import SqlStore
from antiphon.server.draining import drain
from antiphon.server.given import read_apps, read_config
from antiphon.server.host import Host
from antiphon.server.knowledge.libraries import Libraries
from antiphon.server.messengers.hub import bot_trouble
from antiphon.server.models import Models
from antiphon.server.monitoring import logs
from antiphon.server.monitoring.monitor import Monitor
from antiphon.server.nodes.holds import Holds
from antiphon.server.ports import Ports
from antiphon.server.queue.feeding import Queue
from antiphon.server.recordings import Recordings
from antiphon.server.retention import Retention
from antiphon.server.site import Site
from antiphon.server.speech import call_capacity
from antiphon.server.storage.keeping import Storage
from antiphon.server.telephones import Telephones
from antiphon.server.tools import open_toolbox
from antiphon.server.vault import Vault
from antiphon.server.watching.index import Index
from antiphon.server.watching.overhearing import Overhearing
from antiphon.server.watching.presence import Presence
from antiphon.voice.calls import Calls

_TOOLS_GRACE_S = 5


class Server:
    """Use it with `async with`, which opens the database and begins to load the models without waiting for them."""

    def __init__(
        self,
        apps: Iterable[App | str | Path],
        *,
        db: str = "sqlite:///antiphon.db",
        public_url: str | None = None,
        node_url: str | None = None,
        config: Mapping[str, Any] | str | Path | None = None,
        preload_speech: bool = True,
        api_key: str | None = None,
    ) -> None:
        """An app or `config` may be given as the path of its file. Raises `AntiphonError` for a mistake in any."""
        files = read_apps(apps)
        if public_url and not is_http_url(public_url):
            raise AntiphonError("bad_settings", "The public URL should start with https:// or http://.")
        self._public_url = URL(public_url).with_query(None).with_fragment(None) if public_url else None
        if node_url and not is_http_url(node_url):
            raise AntiphonError("bad_settings", "The node's URL should start with http:// or https://.")
        self._node_url = node_url
        self._db, self._config = db, (settings := read_config(config))
        logs.keep_out(settings)
        self._tasks, self._tool_tasks, sockets = Tasks(), Tasks(), Sockets()
        self._served: dict[str, Served] = {}
        self._archive = Archive(self._served, DEFAULT, Recordings(Path(settings.recordings, DEFAULT)))
        self._models, self._telephones = Models(self._tasks), Telephones(self._archive, settings, sockets, self._tasks)
        most, given = settings.limits.calls, [file.running for file in files.values()]
        self._calls = Calls(call_capacity(given) if most is None else most, self._recording_of)
        self._host = Host(
            config=settings,
            public_url=self._public_url,
            limits=Limits(settings.limits, [ipaddress.ip_network(each, False) for each in settings.proxies]),
            vault=Vault.from_environment(),
            books=Books(settings.currency),
            models=self._models,
            libraries=Libraries(),
            calls=self._calls,
            monitor=Monitor(self._calls, sockets),
            telephones=self._telephones,
            open_toolbox=self._open_toolbox,
            tasks=self._tasks,
            tool_tasks=self._tool_tasks,
            preload_speech=preload_speech,
        )
        self._companies = Companies(self._host, self._archive, files)
        self._home = self._companies.default
        api_key = (os.environ.get("ANTIPHON_API_KEY", "") if api_key is None else api_key).strip()
        operators = {name: operator.key for name, operator in settings.operators.items()}
        self._callers = Callers(api_key, operators, self._archive, self._tasks)
        self._site = Site(self._host, self._companies, self._callers, sockets)
        self._channels = self._site.channels
        self._sockets, self._ports = sockets, Ports()

    async def __aenter__(self) -> Self:
        if self._tasks.closed:
            raise RuntimeError("A server runs once; make another.")
        connections = self._config.limits.database_connections
        self._host.store = store = await SqlStore.open(self._db, self._host.vault, connections)
        self._host.index = Index(store)
        try:
            await store.node.join(store.engine.url)
            self._host.holds = Holds(store, self._tasks, self._calls.hang_up)
            await self._host.monitor.open(store)
            if self._config.storage:
                store.storage = await asyncio.to_thread(Storage, self._config.storage, store)
                self._tasks.start(store.storage.keep_sweeping())
            await self._host.books.open(store)
            await self._companies.open()
            await self._follow_other_nodes(store)
            await self._begin_chores()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        """Calls are hung up, and running tools get a few seconds. The rest is taken up when a session is resumed."""
        await self._ports.close()
        await self._hang_up()
        quiet = (company.quieten() for company in self._companies)
        await asyncio.gather(self._tasks.close(), self._tool_tasks.close(grace_s=_TOOLS_GRACE_S), *quiet)
        await self._tasks.close()  # What the last tools began.
        for company in self._companies:
            await company.close()
        await self._host.libraries.close()
        await self._models.close()
        store, self._host.store = self._host.store, None
        if store:
            await self._host.books.close()
            await self._host.index.close()
            await store.close()
        await self._host.monitor.close()  # Last, since it may wait for a collector.

    async def ready(self) -> None:
        """Wait for the models that load at the start and for the first indexing, or raise `AntiphonError`."""
        for loading in self._models.needed:
            await loading.result()

    async def drain(self) -> None:
        """Take no more calls, sockets or jobs, and return once nothing is in progress or `drain_s` has passed.

        Then leave `async with`, which hangs up whatever is left. Cancelling is safe, and does not undo it.
        """
        await drain(self._host, self._companies, self._sockets)

    async def session(self, app: str, *, user: Mapping[str, Any] | None = None, id: str | None = None) -> Session:  # noqa: A002
        """Begin a session for that user, or resume the one with that `id`."""
        self._check_running()
        served = self._archive.served(app)
        if id is None:
            session, token = await served.sessions.open("python", dict(user or {}))
        else:
            session, token = await served.sessions.resume(id, None), None
        await session.advance()
        return Session(served, session, token)

    async def run(self, app: str, input: Any = None, *, key: str | None = None) -> Run:  # noqa: A002
        """Queue a run, and return its state once it has ended or waits. The same `key` again gives the same run.

        Cancelling does not stop it.
        """
        self._check_running()
        session = await self._archive.session(await self._home.runs.request(app, to_jsonable_python(input), key))
        await session.log.until(lambda: session.ended or not session.log.standing.queued)
        await session.settle()
        return await self._home.runs.read(session.id)

    async def set_up_link(self, url: str | None = None) -> str | None:
        """A new one-time link that makes the console's first owner, or None once there is one.

        `url` is where the server's routes begin, and by default the public URL.
        """
        self._check_running()
        if not (root := url or self._public_url):
            raise AntiphonError("bad_settings", "A set-up link needs `url`, since the server has no public URL.")
        token = await self._archive.store.run(set_up_token)
        return token and link_at(root, token)

    def mount(self, app: web.Application, prefix: str = "") -> None:
        """Add the server's routes to an aiohttp application that has not started yet."""
        prefix = f"/{prefix.strip('/')}".rstrip("/")
        app.add_routes(probes.routes(prefix, self._host, self._archive))
        app.add_routes(self._site.routes(prefix))
        app.on_startup.append(self._open_doors)
        app.on_shutdown.append(self._hang_up)

    async def listen(self, *, host: str = "127.0.0.1", port: int = 8080) -> str:
        """Open a port until the server closes, and return its URL. Port 0 picks a free one."""
        app = web.Application()
        # A proxy may or may not take the public URL's path off a request.
        for prefix in {"", self._public_url.path.rstrip("/") if self._public_url else ""}:
            self.mount(app, prefix)
            app.router.add_get(f"{prefix}/", self._to_first_page)
        url = await self._ports.open(app, host, port)
        self._telephones.listen_at(host, URL(url).port)
        return url

    async def serve(self, *, host: str = "127.0.0.1", port: int = 8080) -> None:
        """Listen until cancelled."""
        await self.listen(host=host, port=port)
        await asyncio.Future()

    @contextlib.asynccontextmanager
    async def _private_socket(self, app: str, session_id: str | None) -> AsyncIterator[tuple[str, str, str]]:
        """An app's URL on loopback, a session's id, and a token for that URL alone, whatever the app's channels."""
        session, token = await self.session(app, id=session_id), secrets.token_urlsafe(32)
        door = PrivateDoor(self._served[app], session._session, token)

        async def connect(request: web.Request) -> web.StreamResponse:
            try:
                return await self._channels.websocket(request, door)
            except AntiphonError as error:
                return refusal(error)

        (site := web.Application()).router.add_get("/ws", connect)
        site.on_shutdown.append(self._hang_up)
        yield f"{await self._ports.open(site, '127.0.0.1', 0)}/", session.id, token

    def _check_running(self) -> None:
        if not self._archive.opened:
            raise RuntimeError("Use the server inside `async with`.")

    async def _open_doors(self, _: web.Application) -> None:
        apps = [served.app for served in self._served.values()]
        for app in apps:
            if trouble := bot_trouble(app, [other for other in apps if other is not app], self._public_url):
                raise AntiphonError("bad_settings", trouble)
        if await self._callers.any_key():
            self._prepare_for_runs()
        await self._telephones.start(company.archive for company in self._companies)
        if (store := self._host.store) and not self._host.listening:
            self._host.listening = True
            self._tasks.start(self._host.monitor.keep_timing_the_loop())
            if store.queue:
                store.queue.serve(lambda: store.run(Queue.exists))
            self._tasks.start(self._host.holds.keep_adopting(self._companies.take_up))
            for company in self._companies:
                await company.attend()

    def _prepare_for_runs(self) -> None:
        """So that the first one through the API is as quick as any."""
        self._start_queue()

    def _start_queue(self) -> None:
        if (store := self._archive.opened) and store.queue:
            store.queue.start()

    async def _follow_other_nodes(self, store: SqlStore) -> None:
        host = self._host
        host.presence, host.overhearing = Presence(store, self._calls, self._tasks), Overhearing(store.node)
        host.index.follow_other_nodes()
        host.libraries.follow_other_nodes(store.node)
        self._callers.keys.follow_other_nodes()
        await self._telephones.join(self._node_url)

    async def _begin_chores(self) -> None:
        store, settings = self._archive.store, {"concurrency": self._config.limits.runs}
        store.queue = Queue(store.engine, store.node, self._companies.do, settings, self._tasks)
        if await store.run(Queue.exists):
            self._start_queue()
        retention = Retention(store, self._config, lambda: [company.archive for company in self._companies])
        self._tasks.start(retention.keep_sweeping())
        for company in self._companies:
            await company.attend()

    async def _open_toolbox(self, app: App, closing: contextlib.AsyncExitStack) -> Toolbox:
        return await open_toolbox(app, closing, Toolbox)

    def _recording_of(self, session: inner.Session) -> contextlib.AbstractContextManager[Path | None]:
        return self._companies.named(session.log.company).archive.recordings.new_path(session)

    async def _hang_up(self, *_: object) -> None:
        self._host.stopping.set()
        self._telephones.switchboard.stop_dialling()
        await self._calls.close()
        await self._telephones.close()
        await self._channels.close()

    async def _to_first_page(self, _: web.Request) -> web.Response:
        for name, served in self._served.items():
            if served.app.channels.web and not name.endswith(SUFFIX):
                raise web.HTTPFound(f"apps/{name}/")
        raise web.HTTPFound("console/")
