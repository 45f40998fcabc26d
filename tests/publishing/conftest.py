"""A server with no app of its own, and an editor who works through its API."""

import contextlib

import aiohttp
import pytest

from antiphon import Server
from tests.conftest import Running
from tests.server.api_client import KEY, Api, api_of


class Editor(Api):
    async def create(self, definition, status=201, **body):
        return await self("POST", "/apps", status, json={"definition": definition} | body)

    async def publish(self, definition, status=200, **body):
        return await self("PUT", "/apps/shop", status, json={"definition": definition} | body)

    async def read(self):
        return await self("GET", "/apps/shop")

    def at(self, company):
        """The same, under another company's path."""
        running = self.running
        url = running.url.replace("/apps/", f"/c/{company}/apps/")
        return Editor(Running(running.server, url, running.http, running.stop), self.document)


@pytest.fixture
async def start(db, tmp_path, monkeypatch):
    """`await start(*apps)` starts a server, on which the console's apps may reach loopback."""
    monkeypatch.chdir(tmp_path)
    async with contextlib.AsyncExitStack() as stack:
        http = await stack.enter_async_context(aiohttp.ClientSession())

        async def start(*apps, allowed=None, **options):
            own, config = await stack.enter_async_context(contextlib.AsyncExitStack()), {"addresses": ["127.0.0.1"]}
            server = Server(apps, db=db, api_key=KEY, config={"console": config | (allowed or {})}, **options)
            root = await (await own.enter_async_context(server)).listen(port=0)
            api = await api_of(Running(server, f"{root}/apps/shop/", http, own.aclose))
            return Editor(api.running, api.document)

        yield start
