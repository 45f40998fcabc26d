"""The routes of every company, each of which is led to the one that its request is for."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from antiphon.agents.errors import AntiphonError
from antiphon.channels import http
from antiphon.channels.routes import ChannelRoute, Channels
from antiphon.channels.served import Served
from antiphon.channels.sockets import Sockets
from antiphon.channels.webrtc.network import Network
from antiphon.server import console
from antiphon.server.accounts.callers import Callers
from antiphon.server.accounts.entrance import Entrance
from antiphon.server.api import routing
from antiphon.server.api.access import Caller
from antiphon.server.api.listing import operations_of
from antiphon.server.api.operations import Operation
from antiphon.server.apps.drafts import SUFFIX
from antiphon.server.background import webhook_triggers
from antiphon.server.companies import directory
from antiphon.server.companies.company import Company
from antiphon.server.companies.directory import Companies
from antiphon.server.host import Host
from antiphon.server.monitoring import scraping


class Site:
    def __init__(self, host: Host, companies: Companies, callers: Callers, sockets: Sockets) -> None:
        self._companies, self._callers, settings = companies, callers, host.config
        self._monitor, self._metrics_key = host.monitor, settings.metrics_key
        self._entrance = Entrance(companies.default.archive, timedelta(days=settings.sign_in.days))
        ice_servers = [each.model_dump(exclude_none=True) for each in settings.ice_servers]
        network = Network(ice_servers, settings.webrtc.public_address, settings.webrtc.port_range)
        hooks = [(carrier.channel, *route) for carrier in host.telephones.carriers for route in carrier.routes()]
        hooks += map(self._messenger_route, range(len(companies.default.messengers.routes)))
        self.channels = Channels(
            lambda request: companies.of(request).archive.apps, network, host.limits, sockets, hooks
        )

    def routes(self, prefix: str) -> list[web.RouteDef]:
        metrics = scraping.route(prefix, self._monitor, self._callers, self._metrics_key)
        routes = [*self._routes(prefix), *self._routes(prefix + directory.PATH)]
        current = (
            web.route(each.method, each.path, self._once_current(each.handler), **each.kwargs) for each in routes
        )
        return [metrics, *current]

    def _once_current(self, handler: Any) -> Handler:
        """What another node has just made is found here too, even before word of it has come."""

        async def handle(request: web.Request) -> web.StreamResponse:
            company, app = self._companies.may_know(request), request.match_info.get("app")
            if not company or (app and (app not in company.archive.apps or app.endswith(SUFFIX))):
                await self._companies.catch_up()
            elif request.match_info.keys() & {"app", "session"}:
                await self._companies.catch_up(company)
            response: web.StreamResponse = await handler(request)
            return response

        return handle

    def _routes(self, root: str) -> list[web.RouteDef]:
        declared = self._operations(self._companies.default)
        return [
            *self.channels.routes(root),
            *console.routes(root),
            web.post(root + webhook_triggers.PATH, self._trigger),
            *routing.routes(declared, lambda asked: self._operations(self._companies.of(asked)), self._identify, root),
        ]

    def _operations(self, company: Company) -> Sequence[Operation]:
        company.operations = company.operations or operations_of(
            company, self._companies, self._callers, self._entrance
        )
        return company.operations

    async def _identify(self, request: web.Request, operation: Operation) -> Caller:
        caller = await self._callers.identify(request, self._companies.of(request).name, operation)
        if operation.needs in ("review", "build", "host"):
            await self._companies.catch_up()
        return caller

    async def _trigger(self, request: web.Request) -> web.Response:
        try:
            return await self._companies.of(request).webhook_triggers.answer(request)
        except AntiphonError as error:
            return http.refusal(error)

    def _messenger_route(self, index: int) -> ChannelRoute:
        async def handle(request: web.Request, served: Served) -> web.StreamResponse:
            return await self._companies.named(served.company).messengers.routes[index][3](request, served)

        return (*self._companies.default.messengers.routes[index][:3], handle)
