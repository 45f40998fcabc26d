"""The server: it puts apps, a database, models and channels together."""

import asyncio
import contextlib
import dataclasses
import functools
import ipaddress
import os
import secrets
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from aiohttp import web
from pydantic import ValidationError
from pydantic_core import to_jsonable_python
from yarl import URL

from antiphon.agents.app.definition import App
from antiphon.agents.app.environment import read_variables, resolve
from antiphon.agents.app.file import load_app, load_settings
from antiphon.agents.app.settings import is_http_url
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.resilience import Resilient
from antiphon.agents.sessions import Sessions
from antiphon.agents.tasks import Tasks
from antiphon.agents.tools.notary import KEY_BYTES, Notary
from antiphon.agents.tools.toolbox import Toolbox
from antiphon.channels.door import PrivateDoor
from antiphon.channels.http import refusal
from antiphon.channels.limits import Limits
from antiphon.channels.routes import Channels
from antiphon.channels.served import Served
from antiphon.channels.sockets import Sockets
from antiphon.channels.webrtc.network import Network
from antiphon.server import console
from antiphon.server.api import operations
from antiphon.server.api.bodies import Run
from antiphon.server.api.calls import CallsApi
from antiphon.server.api.keys import Keys
from antiphon.server.api.knowledge import KnowledgeApi
from antiphon.server.api.operators import OperatorsApi
from antiphon.server.api.runs import RunsApi
from antiphon.server.api.sessions import SessionsApi
from antiphon.server.archive import Archive
from antiphon.server.background.dispatch import Dispatch, expects_jobs
from antiphon.server.background.runs import Runs
from antiphon.server.background.triggers import Triggers
from antiphon.server.config import ServerConfig
from antiphon.server.conversation import Session
from antiphon.server.database.store import SqlStore
from antiphon.server.expiry import keep_expiring
from antiphon.server.knowledge.libraries import Libraries
from antiphon.server.knowledge.veil import Veil
from antiphon.server.messengers.hub import Messengers
from antiphon.server.models import Models
from antiphon.server.queue.feeding import Queue
from antiphon.server.recordings import Recordings
from antiphon.server.speech import call_capacity
from antiphon.server.telephones import Telephones
from antiphon.server.tools import open_toolbox
from antiphon.voice.calls import Calls

COMPANY = "default"
_TOOLS_GRACE_S = 5


class Server:
    """Use it with `async with`, which opens the database and begins to load the models without waiting for them."""

    def __init__(
        self,
        apps: Iterable[App | str | Path],
        *,
        db: str = "sqlite:///antiphon.db",
        public_url: str | None = None,
        config: Mapping[str, Any] | str | Path | None = None,
        preload_speech: bool = True,
        api_key: str | None = None,
    ) -> None:
        """An app or `config` may be given as the path of its file. Raises `AntiphonError` for a mistake in any."""
        self._apps: dict[str, tuple[App, App, dict[str, str]]] = {}
        for each in apps:
            written = each if isinstance(each, App) else load_app(each)
            if written.name in self._apps:
                raise AntiphonError("bad_settings", f"Two apps are named `{written.name}`; rename one.")
            variables = read_variables(written._folder)
            with _mistakes_named():
                running = resolve(written, written._folder, variables)
            running._folder = written._folder
            self._apps[written.name] = written, running, variables
        if public_url and not is_http_url(public_url):
            raise AntiphonError("bad_settings", "The public URL should start with https:// or http://.")
        self._public_url = URL(public_url).with_query(None).with_fragment(None) if public_url else None
        self._db, self._config, self._preload_speech = db, _read_config(config), preload_speech
        self._served: dict[str, Served] = {}
        self._tasks, self._tool_tasks = Tasks(), Tasks()
        self._connections = contextlib.AsyncExitStack()
        self._models = Models(self._tasks)
        settings = self._config
        self._archive = Archive(self._served, COMPANY, recordings := Recordings(Path(settings.recordings, COMPANY)))
        most = settings.limits.calls
        self._calls = Calls(
            call_capacity(app for _, app, _ in self._apps.values()) if most is None else most, recordings.new_path
        )
        self._telephones = phones = Telephones(self._archive, settings, sockets := Sockets(), self._tasks)
        ice_servers = [each.model_dump(exclude_none=True) for each in settings.ice_servers]
        network = Network(ice_servers, settings.webrtc.public_address, settings.webrtc.port_range)
        limits = Limits(settings.limits, [ipaddress.ip_network(each, False) for each in settings.proxies])
        self._messengers = Messengers(self._archive, limits.file_bytes, self._tasks)
        hooks = [(each.channel, *route) for each in phones.carriers for route in each.routes()]
        self._channels = Channels(self._served, network, limits, sockets, hooks + self._messengers.routes())
        self._api = SessionsApi(self._archive, limits.file_bytes).operations()
        self._api += CallsApi(self._archive, phones.switchboard, phones.carriers).operations()
        api_key = (os.environ.get("ANTIPHON_API_KEY", "") if api_key is None else api_key).strip()
        self._keys = keys = Keys(api_key, {name: operator.key for name, operator in settings.operators.items()})
        self._runs = runs = Runs(self._archive)
        self._api += RunsApi(self._archive, runs, keys).operations() + OperatorsApi(self._archive, keys).operations()
        self._libraries = Libraries(COMPANY, self._tasks, self._connections)
        self._api += KnowledgeApi(self._archive, self._libraries).operations()
        self._triggers = Triggers(self._archive, runs, self._tasks)
        self._runners: list[web.AppRunner] = []

    async def __aenter__(self) -> Self:
        if self._tasks.closed:
            raise RuntimeError("A server runs once; make another.")
        self._archive.opened = store = await SqlStore.open(self._db)
        read_file = functools.partial(store.read_file, COMPANY)
        try:
            self._archive.notary = notary = Notary(await store.signing_key(COMPANY, secrets.token_bytes(KEY_BYTES)))
            for name, (written, app, variables) in self._apps.items():
                cast = await self._models.cast(app, await self._open_toolbox(app), self._tool_tasks, notary, read_file)
                if app.knowledge:
                    library, indexing = await self._libraries.open(app, store, await self._veil(app, notary))
                    cast = dataclasses.replace(cast, library=library)
                    self._models.needed += indexing
                sessions = await Sessions.of(written, cast, store, COMPANY, variables)
                speech = self._models.speech(app, at_once=app.expects_calls and self._preload_speech)
                model = cast.models.get(app.agent(app.first_agent).model, Resilient([]))
                assert isinstance(model, Resilient)
                self._served[name] = Served(
                    app=app,
                    sessions=sessions,
                    calls=self._calls,
                    engines=speech.for_client,
                    model=model,
                    public_url=self._public_url,
                )
            await self._begin_chores()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        """Calls are hung up, and running tools get a few seconds. The rest is taken up when a session is resumed."""
        for runner in self._runners:
            await runner.cleanup()
        await self._hang_up()
        await asyncio.gather(self._tasks.close(), self._tool_tasks.close(grace_s=_TOOLS_GRACE_S))
        await self._tasks.close()  # What the last tools began.
        await self._connections.aclose()
        await self._messengers.close()
        await self._models.close()
        if self._archive.opened:
            await self._archive.opened.close()
        self._served.clear()
        self._archive.opened = None

    async def ready(self) -> None:
        """Wait for the models that load at the start and for the first indexing, or raise `AntiphonError`."""
        for loading in self._models.needed:
            await loading.result()

    async def session(self, app: str, *, user: Mapping[str, Any] | None = None, id: str | None = None) -> Session:  # noqa: A002
        """Begin a session for that user, or resume the one with that `id`."""
        if not self._archive.opened:
            raise RuntimeError("Use the server inside `async with`.")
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
        if not self._archive.opened:
            raise RuntimeError("Use the server inside `async with`.")
        session = await self._archive.session(await self._runs.request(app, to_jsonable_python(input), key))
        await session.log.until(lambda: session.ended or not session.log.standing.queued)
        await session.settle()
        return await self._runs.read(session.id)

    def mount(self, app: web.Application, prefix: str = "") -> None:
        """Add the server's routes to an aiohttp application that has not started yet."""
        prefix = f"/{prefix.strip('/')}".rstrip("/")
        app.add_routes([web.get(f"{prefix}/healthz", self._health), web.get(f"{prefix}/readyz", self._readiness)])
        app.add_routes(self._channels.routes(prefix) + self._triggers.routes(prefix))
        app.add_routes(operations.routes(self._api, self._keys, prefix))
        app.add_routes(console.routes(prefix))
        app.on_startup.append(self._open_doors)
        app.on_shutdown.append(self._hang_up)

    async def listen(self, *, host: str = "127.0.0.1", port: int = 8080) -> str:
        """Open a port until the server closes, and return its URL. Port 0 picks a free one."""
        app = web.Application()
        # A proxy may or may not take the public URL's path off a request.
        for prefix in {"", self._public_url.path.rstrip("/") if self._public_url else ""}:
            self.mount(app, prefix)
            app.router.add_get(f"{prefix}/", self._to_first_page)
        return await self._listen(app, host, port)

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
        yield f"{await self._listen(site, '127.0.0.1', 0)}/", session.id, token

    async def _listen(self, app: web.Application, host: str, port: int) -> str:
        self._runners.append(runner := web.AppRunner(app, access_log=None, shutdown_timeout=2))
        await runner.setup()
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise AntiphonError("bad_settings", f"Cannot listen on {host}:{port}: {cause}.") from None
        return str(URL.build(scheme="http", host=host or "localhost", port=runner.addresses[0][1]))

    async def _open_doors(self, _: web.Application) -> None:
        self._messengers.start()
        self._prepare_for_runs()
        await self._telephones.start()
        self._triggers.start()

    def _prepare_for_runs(self) -> None:
        """So that the first one through the API is as quick as any."""
        if self._keys.any:
            self._start_queue()

    def _start_queue(self) -> None:
        if (store := self._archive.opened) and store.queue:
            store.queue.start()

    async def _begin_chores(self) -> None:
        store, apps = self._archive.store, {name: served.app for name, served in self._served.items()}
        dispatch = Dispatch(self._archive, self._runs, self._telephones, self._messengers, self._models.loaded)
        self._connections.push_async_callback(dispatch.close)
        settings = {"concurrency": self._config.limits.runs}
        store.queue = Queue(store.engine, COMPANY, dispatch.do, settings, self._tasks)
        if any(map(expects_jobs, apps.values())) or await store.run(Queue.exists):
            self._start_queue()
        recording = any(served.app.recording for served in self._served.values())
        self._tasks.start(self._archive.recordings.keep_sweeping(recording=recording))
        for served in self._served.values():
            self._tasks.start(keep_expiring(self._archive, served))

    async def _veil(self, app: App, notary: Notary) -> Veil | None:
        pseudonymiser = await self._models.pseudonymiser(app, notary)
        return Veil(pseudonymiser, list(self._models.needed)) if pseudonymiser else None

    async def _open_toolbox(self, app: App) -> Toolbox:
        return await open_toolbox(app, self._connections, Toolbox)

    async def _hang_up(self, *_: object) -> None:
        self._telephones.switchboard.stop_dialling()
        await self._calls.close()
        await self._telephones.close()
        await self._channels.close()

    async def _health(self, _: web.Request) -> web.Response:
        return web.json_response({"status": "up"})

    async def _readiness(self, _: web.Request) -> web.Response:
        pending = {each.name: each.state for each in self._models.needed if each.state != "ready"}
        pending |= self._telephones.pending()
        if (store := self._archive.opened) and store.queue and store.queue.pending:
            pending["queue"] = "starting"
            store.queue.start()
        for loading in self._models.needed:
            loading.start()  # A server that is not ready gets no other traffic, so nothing else would retry.
        ready = self._archive.opened is not None and not pending
        return web.json_response({"ready": ready, "pending": pending}, status=200 if ready else 503)

    async def _to_first_page(self, _: web.Request) -> web.Response:
        for name, served in self._served.items():
            if served.app.channels.web:
                raise web.HTTPFound(f"apps/{name}/")
        raise web.HTTPNotFound


def _read_config(config: Mapping[str, Any] | str | Path | None) -> ServerConfig:
    if isinstance(config, str | Path):
        written, folder = load_settings(ServerConfig, Path(config)), Path(config).parent
    else:
        with _mistakes_named():
            written, folder = ServerConfig.model_validate(dict(config or {})), Path()
    with _mistakes_named():
        resolved = resolve(written, folder, read_variables(folder))
    return resolved.model_copy(update={"recordings": str((folder / resolved.recordings).absolute())})


@contextlib.contextmanager
def _mistakes_named() -> Iterator[None]:
    try:
        yield
    except ValidationError as mistakes:
        lines = [f"{'.'.join(map(str, error['loc']))}: {error['msg']}" for error in mistakes.errors()]
        raise AntiphonError("bad_settings", "\n".join(lines)) from None
