"""Answers `/metrics`. Its figures are of all companies, so it takes the host's own keys and no company's."""

import hmac

from aiohttp import hdrs, web

from antiphon.agents.errors import AntiphonError
from antiphon.channels import http
from antiphon.server.accounts.callers import Callers
from antiphon.server.api.operations import Operation
from antiphon.server.database.companies import DEFAULT
from antiphon.server.monitoring.monitor import Monitor

_HEADERS = {hdrs.CONTENT_TYPE: "text/plain; version=0.0.4; charset=utf-8", hdrs.CACHE_CONTROL: "no-store"}


def route(prefix: str, monitor: Monitor, callers: Callers, metrics_key: str | None) -> web.RouteDef:
    own = (metrics_key or "").strip().encode()  # One that came from a file may end with a line break.

    async def scrape(request: web.Request) -> web.Response:
        try:
            if not (given := http.bearer(request)):
                raise AntiphonError("unauthorised", "Send the host's `metrics_key` as `Authorization: Bearer KEY`.")
            if not hmac.compare_digest(given.encode(errors="surrogateescape"), own):
                (await callers.identify(request, DEFAULT, operation)).require("host")
        except AntiphonError as error:
            return http.refusal(error)
        return web.Response(body=await monitor.exposition(), headers=_HEADERS)

    operation = Operation("GET", "/metrics", scrape, needs="host")
    return web.get(prefix + operation.path, scrape)
