"""Answers `/healthz` and `/readyz`."""

from aiohttp import web

from antiphon.server.archive import Archive
from antiphon.server.host import Host


def routes(prefix: str, host: Host, archive: Archive) -> list[web.RouteDef]:
    async def readiness(_: web.Request) -> web.Response:
        pending = _pending(host)
        ready = archive.opened is not None and not pending
        _try_again(host)
        return web.json_response({"ready": ready, "pending": pending}, status=200 if ready else 503)

    return [web.get(f"{prefix}/healthz", _health), web.get(f"{prefix}/readyz", readiness)]


async def _health(_: web.Request) -> web.Response:
    return web.json_response({"status": "up"})


def _pending(host: Host) -> dict[str, str]:
    pending = {each.name: each.state for each in host.models.needed if each.state != "ready"}
    if any(each.state == "loading" for each in host.models.awaited):
        pending["the console's apps"] = "loading"
    pending |= host.telephones.pending()
    if host.draining:
        pending["server"] = "draining"
    if host.store and host.store.node.is_cut_off:
        pending["database"] = "unreachable"
    if host.store and host.store.queue and host.store.queue.pending:
        pending["queue"] = "starting"
    return pending


def _try_again(host: Host) -> None:
    """A server that is not ready gets no other traffic, so nothing else would."""
    if host.store and host.store.queue and host.store.queue.pending:
        host.store.queue.start()
    for loading in host.models.needed:
        loading.start()
