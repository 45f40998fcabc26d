"""A web server on loopback that notes each request, and gives one answer to all."""

import contextlib
from types import SimpleNamespace

from aiohttp import web
from aiohttp.test_utils import RawTestServer


@contextlib.asynccontextmanager
async def listening(json=None, **answer):
    requests = []

    async def note(request):
        requests.append(request)
        return web.json_response(json or {}, **answer)

    async with RawTestServer(note) as server:
        address = f"127.0.0.1:{server.port}"
        yield SimpleNamespace(port=server.port, address=address, url=f"http://{address}", requests=requests)
