"""The way to a chat endpoint: its connections, and its proxy or its fence.

This is aiohttp, where other clients are httpx2, since a streamed token costs a third as much through it.
"""

import asyncio
import base64
import contextlib
import ipaddress
import os
import socket
import urllib.request

import aiohttp
import httpx2
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.helpers import is_ip_address
from multidict import CIMultiDict
from yarl import URL

from antiphon.agents.fence import Fence

LOOPBACK = ("127.0.0.1", "::1", "localhost")
# The default of 15 s is shorter than many a turn, which would put a TLS handshake before the reply.
_KEEP_ALIVE_S = 120
_CONNECT_S = 5
_MOST_HEADER_BYTES = 100 * 1024
_FROM_VARIABLES = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class Route:
    def __init__(self, url: URL, api_key: str | None, fence: Fence | None) -> None:
        """Blocks while it loads certificates."""
        self._url = url.with_user(None)
        self._guard, self._trust = _Guard(fence) if fence else None, httpx2.create_ssl_context()
        # A proxy named in the environment cannot reach this machine, and should not see the conversation.
        self._proxy = None if fence or url.host in LOOPBACK else _proxy_for(url)
        key = (api_key or "none").strip()
        self._headers = CIMultiDict({"User-Agent": "antiphon", "Authorization": f"Bearer {key}"})
        self._headers.update({} if fence else _hosts_headers())
        if url.user or url.password:  # They take the key's place. Left in the address, they would have to be Latin-1.
            credentials = f"{url.user or ''}:{url.password or ''}".encode()
            self._headers["Authorization"] = f"Basic {base64.b64encode(credentials).decode()}"
        self._session: aiohttp.ClientSession | None = None

    async def request(self, method: str, path: str, body: aiohttp.Payload | None = None) -> aiohttp.ClientResponse:
        """Raises `aiohttp.ClientError`, which the fence's `PrivateAddressError` may have caused."""
        self._session = self._session or self._connect()
        url = self._url.joinpath(path).with_query(self._url.query)
        return await self._session.request(method, url, data=body, headers=self._headers)

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    def _connect(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                ssl=self._trust, limit=0, keepalive_timeout=_KEEP_ALIVE_S, resolver=self._guard, use_dns_cache=False
            ),
            timeout=aiohttp.ClientTimeout(connect=_CONNECT_S),
            proxy=self._proxy,
            max_field_size=_MOST_HEADER_BYTES,
            middlewares=[self._guard.check_address] if self._guard else [],
        )


class _Guard(AbstractResolver):
    def __init__(self, fence: Fence) -> None:
        self._fence = fence

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        return [
            ResolveResult(hostname=host, host=each, port=port, family=_family(each), proto=0, flags=0)
            for each in await asyncio.to_thread(self._fence.look_up, host, port)
        ]

    async def check_address(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """For each request and each redirect, since no resolver is asked about an address that is written out."""
        if is_ip_address(host := request.url.raw_host or ""):
            try:
                self._fence.admitted(host, [host], request.url.port or 0)
            except ValueError:  # Such as 127.1.
                raise aiohttp.InvalidURL(host) from None
        return await send(request)

    async def close(self) -> None:
        pass


def _family(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def _hosts_headers() -> dict[str, str]:
    """Those that OpenAI's own client would take from the environment."""
    named = {header: os.environ[name] for header, name in _FROM_VARIABLES.items() if name in os.environ}
    lines = (line.partition(":") for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n"))
    return named | {header.strip(): value.strip() for header, colon, value in lines if colon}


def _proxy_for(url: URL) -> str | None:
    """aiohttp's `trust_env` would ask a thread at each request, and knows no networks in NO_PROXY."""
    proxies = urllib.request.getproxies()
    if not (proxy := proxies.get(url.scheme) or proxies.get("all")):
        return None
    if any(_exempts(entry.strip(), url) for entry in proxies.get("no", "").lower().split(",") if entry.strip()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _exempts(entry: str, url: URL) -> bool:
    """An entry of NO_PROXY, in the forms that httpx2 takes for the other clients. urllib knows fewer."""
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(url.host or "") in ipaddress.ip_network(entry, strict=False)
    scheme, _, place = entry.rpartition("://")
    ending = place.removeprefix("*").removesuffix("/")
    names = url.host_subcomponent or "", f"{url.host_subcomponent}:{url.port}"
    return scheme in ("", "all", url.scheme) and (
        place == "*" or any(name == ending or name.endswith(f".{ending.removeprefix('.')}") for name in names)
    )
