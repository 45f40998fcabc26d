"""A server that nobody has set up, and the browsers and programs that visit it."""

import contextlib
from dataclasses import dataclass

import aiohttp
import pytest
from argon2 import PasswordHasher

from antiphon import Server
from antiphon.server.accounts import passwords
from tests.background.conftest import no_worker  # noqa: F401

PASSWORD = "plum lantern orchard"
CONSOLE = {"Antiphon-Console": "1"}


@dataclass
class Visitor:
    http: aiohttp.ClientSession
    root: str
    headers: dict

    def request(self, method, path, body=None, headers=None, **options):
        options |= {"headers": self.headers | (headers or {}), "allow_redirects": False}
        return self.http.request(method, f"{self.root}/api/v1{path}", json=body, **options)

    async def __call__(self, method, path, body=None, status=None, **options):
        async with self.request(method, path, body, **options) as response:
            assert response.status == status if status else response.ok, await response.text()
            return await response.json() if response.content_type == "application/json" else None

    def at(self, root):
        """With the same cookies or key."""
        return Visitor(self.http, root, self.headers)

    async def follow(self, link, status=None, **fields):
        await self("POST", "/sign-in/link", {"token": link.rpartition("/")[2], "password": PASSWORD} | fields, status)
        return self

    async def sign_in(self, email, password=PASSWORD, status=None, **options):
        return await self("POST", "/sign-in", {"email": email, "password": password}, status, **options)


@dataclass
class Site:
    server: Server
    root: str
    stack: contextlib.AsyncExitStack

    def browser(self, root=None, headers=CONSOLE):
        http = aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True))
        self.stack.push_async_callback(http.close)
        return Visitor(http, root or self.root, headers)

    def program(self, key, root=None):
        return self.browser(root, {"Authorization": f"Bearer {key}"})

    async def set_up(self):
        return await self.browser().follow(await self.server.set_up_link(self.root), email="owner@example.com")

    async def join(self, admin, role, name=None):
        """A new user's browser, and their path in the API."""
        user = await admin("POST", "/users", {"email": f"{name or role}@example.com", "role": role})
        return await self.browser(admin.root).follow(user["link"]), f"/users/{user['id']}"

    async def key(self, admin, *scopes, name=None):
        made = await admin("POST", "/keys", {"name": name or "+".join(scopes), "scopes": scopes})
        return self.program(made["key"], admin.root)

    async def company(self, owner, name, **more):
        """Its first admin's browser."""
        made = await owner("POST", "/companies", {"name": name, "title": name, "admin": f"boss@{name}.example"} | more)
        return await self.browser(f"{self.root}/c/{name}").follow(made["link"])


@pytest.fixture
async def start(db, tmp_path, monkeypatch, no_worker):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(passwords, "_argon2", PasswordHasher(time_cost=1, memory_cost=8, parallelism=1))
    async with contextlib.AsyncExitStack() as stack:

        async def start(*apps, **options):
            own = await stack.enter_async_context(contextlib.AsyncExitStack())
            server = await own.enter_async_context(Server(apps, db=db, **{"api_key": ""} | options))
            return Site(server, await server.listen(port=0), own)

        yield start
