"""The widget's scripts, and the routes under `/apps/{name}/`, each open only if the app lists its channel."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from aiohttp import hdrs, web

from antiphon.agents.errors import AntiphonError
from antiphon.agents.session import Session
from antiphon.channels import http, page, transfers
from antiphon.channels.door import Door
from antiphon.channels.limits import Limits
from antiphon.channels.served import Served
from antiphon.channels.sockets import Sockets
from antiphon.channels.telephone.carrier import Handler
from antiphon.channels.webrtc.network import Network
from antiphon.channels.websocket.connection import connect

if TYPE_CHECKING:
    from antiphon.channels.webrtc.peers import Peers

_Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
_WebHandler = Callable[[web.Request, Door], Awaitable[web.StreamResponse]]
ChannelRoute = tuple[str, str, str, Handler]
"""Its channel, its method, its path under the app's, and its handler."""

_USER_TOKEN = "Antiphon-User-Token"
_FILES = "/sessions/{session}/files"


class Channels:
    def __init__(
        self,
        apps_for: Callable[[web.Request], Mapping[str, Served]],
        network: Network,
        limits: Limits,
        sockets: Sockets,
        others: Sequence[ChannelRoute],
    ) -> None:
        self._apps_for, self._network, self._limits = apps_for, network, limits
        self._sockets, self._others = sockets, others
        self._peers: Peers | None = None

    def routes(self, prefix: str) -> list[web.RouteDef]:
        for_other_sites: list[tuple[str, str, _WebHandler]] = [
            ("POST", "/webrtc", self._answer_offer),
            ("POST", _FILES, _upload),
            ("GET", f"{_FILES}/{{file}}", _download),
        ]
        table = [
            ("GET", "", self._web(_to_page)),
            ("GET", "/", self._web(page.page)),
            ("GET", page.ASSET_PATH, self._web(page.asset)),
            ("GET", "/about", _readable_anywhere(self._web(page.about))),
            ("GET", "/ws", self._web(self.websocket)),
            *((method, path, self._web(_with_cors(handler))) for method, path, handler in for_other_sites),
            *(("OPTIONS", path, self._web(_with_cors(_preflight))) for _, path, _ in for_other_sites),
            *((method, path, self._for_channel(channel, handler)) for channel, method, path, handler in self._others),
        ]
        return [
            web.get(prefix + page.SCRIPT_PATH, page.script),
            web.get(prefix + page.ASSET_PATH, page.asset),
            *(web.route(method, f"{prefix}/apps/{{app}}{path}", handler) for method, path, handler in table),
        ]

    async def websocket(self, request: web.Request, door: Door) -> web.StreamResponse:
        return await connect(request, door, self._sockets, self._network.ice_servers)

    async def close(self) -> None:
        await self._sockets.close()
        if self._peers:
            await self._peers.close()

    async def _answer_offer(self, request: web.Request, door: Door) -> web.StreamResponse:
        if not self._peers:  # aiortc is large, and many a server never needs it.
            module = await asyncio.to_thread(importlib.import_module, "antiphon.channels.webrtc.peers")
            self._peers = self._peers or module.Peers(self._network)
        return await self._peers.answer(request, door)

    def _web(self, handler: _WebHandler) -> _Handler:
        return self._for_channel("web", lambda request, served: handler(request, Door(served, self._limits)))

    def _for_channel(self, channel: str, handler: Handler) -> _Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            try:
                served = self._apps_for(request).get(name := request.match_info["app"])
                if not served or getattr(served.app.channels, channel) is None:
                    raise AntiphonError("unknown_app", f"There is no app `{name}` with the channel `{channel}`.")
                return await handler(request, served)
            except AntiphonError as error:
                return http.refusal(error)

        return handle


async def _to_page(_: web.Request, door: Door) -> web.StreamResponse:
    raise web.HTTPFound(f"{door.served.app.name}/")


async def _upload(request: web.Request, door: Door) -> web.StreamResponse:
    if not door.settings.uploads:
        raise AntiphonError("forbidden", "This app takes no files.")
    with door.limits.connection(request):
        session, most = await _own_session(request, door), door.limits.file_bytes
        http.check_size(size := most if request.content_length is None else request.content_length, most, "A file")
        door.limits.count_upload(request, size)
        return web.json_response((await transfers.receive(request, session, most)).model_dump(), status=201)


async def _download(request: web.Request, door: Door) -> web.StreamResponse:
    with door.limits.connection(request):
        return await transfers.send(request, (await _own_session(request, door)).log.folder, _cors(request))


async def _own_session(request: web.Request, door: Door) -> Session:
    return await door.resume(request.match_info["session"], http.bearer(request), request.headers.get(_USER_TOKEN))


async def _preflight(*_: object) -> web.StreamResponse:
    allowed = f"Authorization, Content-Type, {_USER_TOKEN}"
    return web.Response(headers={hdrs.ACCESS_CONTROL_ALLOW_HEADERS: allowed, hdrs.ACCESS_CONTROL_MAX_AGE: "600"})


def _cors(request: web.Request) -> dict[str, str]:
    origin = request.headers.get(hdrs.ORIGIN)
    return {hdrs.ACCESS_CONTROL_ALLOW_ORIGIN: origin, hdrs.VARY: hdrs.ORIGIN} if origin else {}


def _with_cors(handler: _WebHandler) -> _WebHandler:
    async def handle(request: web.Request, door: Door) -> web.StreamResponse:
        door.check_origin(request)
        try:
            response = await handler(request, door)
        except AntiphonError as error:
            response = http.refusal(error)
        response.headers.update(_cors(request))
        return response

    return handle


def _readable_anywhere(handler: _Handler) -> _Handler:
    """A browser hides why a WebSocket was refused, so this is how a site's owner learns it."""

    async def handle(request: web.Request) -> web.StreamResponse:
        response = await handler(request)
        response.headers.update(_cors(request))
        return response

    return handle
