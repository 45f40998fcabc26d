"""Lets what a server has in progress finish, while it takes on nothing new."""

import asyncio
import logging

from antiphon.channels.sockets import Sockets
from antiphon.server.companies.directory import Companies
from antiphon.server.host import Host

log = logging.getLogger(__name__)

_LOOK_S = 0.1


async def drain(host: Host, companies: Companies, sockets: Sockets) -> None:
    host.draining = host.calls.draining = sockets.draining = True
    if host.store:
        host.holds.adopting = False
    if queue := host.store and host.store.queue:
        queue.drain()
    try:
        async with asyncio.timeout(host.config.drain_s):
            await sockets.close_idle()
            while sockets.busy or _is_busy(host, companies):
                await asyncio.sleep(_LOOK_S)
                await sockets.close_idle()
            if queue:
                await queue.wind_up()
    except TimeoutError:
        log.warning("The drain has reached its %g s. Calls in progress: %d", host.config.drain_s, len(host.calls))


def _is_busy(host: Host, companies: Companies) -> bool:
    return (
        len(host.calls) > 0
        or host.telephones.busy
        or any(company.archive.recordings.busy for company in companies)
        or any(served.sessions.busy for company in companies for served in company.archive.apps.values())
    )
