"""The routes under `/apps/{name}/`, each open only if the app lists its channel."""

from collections.abc import Awaitable, Callable, Mapping

from aiohttp import hdrs, web

from antiphon.agents.errors import AntiphonError
from antiphon.channels import page
from antiphon.channels.served import Served, refusal
from antiphon.channels.sockets import Sockets
from antiphon.channels.twilio.calls import TwilioCalls
from antiphon.channels.webrtc.network import Network
from antiphon.channels.webrtc.peers import Peers
from antiphon.channels.websocket.connection import connect

_Handler = Callable[[web.Request, Served], Awaitable[web.StreamResponse]]


class Channels:
    def __init__(self, apps: Mapping[str, Served], network: Network) -> None:
        self._apps, self._ice_servers = apps, network.ice_servers
        self._sockets = Sockets()
        self._peers = Peers(network)
        self._twilio = TwilioCalls(self._sockets)

    def routes(self, prefix: str) -> list[web.RouteDef]:
        table: list[tuple[str, str, str, _Handler]] = [
            ("web", "GET", "", self._to_page),
            ("web", "GET", "/", self._page),
            ("web", "GET", f"/assets/{{asset:{page.ASSET_NAME}}}", self._asset),
            ("web", "GET", "/ws", self._websocket),
            ("web", "POST", "/webrtc", self._webrtc),
            ("web", "OPTIONS", "/webrtc", self._webrtc),
            ("twilio", "POST", "/twilio/voice", self._twilio.answer),
            ("twilio", "GET", "/twilio/stream", self._twilio.stream),
        ]
        return [
            web.route(method, f"{prefix}/apps/{{app}}{path}", self._for_channel(channel, handler))
            for channel, method, path, handler in table
        ]

    async def close(self) -> None:
        await self._sockets.close()
        await self._peers.close()

    def _for_channel(self, channel: str, handler: _Handler) -> Callable[[web.Request], Awaitable[web.StreamResponse]]:
        async def handle(request: web.Request) -> web.StreamResponse:
            served = self._apps.get(name := request.match_info["app"])
            try:
                if not served or getattr(served.app.channels, channel) is None:
                    raise AntiphonError("unknown_app", f"There is no app `{name}` with the channel `{channel}`.")
                return await handler(request, served)
            except AntiphonError as error:
                return refusal(error)

        return handle

    async def _to_page(self, _: web.Request, served: Served) -> web.StreamResponse:
        raise web.HTTPFound(f"{served.app.name}/")

    async def _page(self, *_: object) -> web.StreamResponse:
        return page.page()

    async def _asset(self, request: web.Request, _: Served) -> web.StreamResponse:
        return page.asset(request.match_info["asset"])

    async def _websocket(self, request: web.Request, served: Served) -> web.StreamResponse:
        return await connect(request, served, self._sockets, self._ice_servers)

    async def _webrtc(self, request: web.Request, served: Served) -> web.StreamResponse:
        served.check_origin(request)
        try:
            response = await self._peers.answer(request, served) if request.method == "POST" else web.Response()
        except AntiphonError as error:
            response = refusal(error)
        if origin := request.headers.get(hdrs.ORIGIN):
            response.headers[hdrs.ACCESS_CONTROL_ALLOW_ORIGIN] = origin
            response.headers[hdrs.ACCESS_CONTROL_ALLOW_HEADERS] = "Content-Type"
        return response
