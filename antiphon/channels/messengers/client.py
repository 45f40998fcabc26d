"""Requests to a platform, with failures sorted by whether the request can have had an effect."""

import asyncio
import contextlib
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import aiohttp
from aiohttp.abc import ResolveResult
from yarl import URL

from antiphon.agents.fence import Fence, PrivateAddressError
from antiphon.agents.models.protocol import Json
from antiphon.agents.models.route import LOOPBACK
from antiphon.channels import http

Leaving = Callable[[], Awaitable[None]]
"""Awaited once there is a connection, just before the request's first byte is sent."""

_CONNECT_S, _ANSWER_S = 10, 30
_MAX_ANSWER_BYTES = 8_000_000


class PlatformError(Exception):
    """Its text names the cause, and holds no secret."""


class LaterError(PlatformError):
    """The request had no effect, and may succeed later."""

    def __init__(self, cause: str, after_s: float | None = None) -> None:
        super().__init__(cause)
        self.after_s = after_s


class RefusedError(PlatformError):
    """The request had no effect, and never will."""


class ClosedError(RefusedError):
    """The user has to write first."""


class LostError(PlatformError):
    """The request may have had its effect."""


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes
    retry_after: float | None

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def fields(self) -> Json:
        """Empty for a gateway's page."""
        return fields_of(self.body)


def fields_of(body: bytes) -> Json:
    """Empty unless it is a JSON object. Half an emoji, as in a name that was cut short, could not be stored."""
    with contextlib.suppress(ValueError, RecursionError):
        mended = json.dumps(json.loads(body), ensure_ascii=False).encode(errors="replace")
        if isinstance(fields := json.loads(mended), dict):
            return fields
    return {}


class _FencedConnector(aiohttp.TCPConnector):
    def __init__(self, fence: Fence) -> None:
        super().__init__()
        self._fence = fence

    async def _resolve_host(self, host: str, port: int, traces: Any = None) -> list[ResolveResult]:
        """A resolver of our own would not be asked about an address that is written in numbers."""
        found = await super()._resolve_host(host, port, traces)
        admitted = self._fence.admitted(host, (each["host"] for each in found), port)
        return [each for each in found if each["host"] in admitted]


class Client:
    """On aiohttp, since httpx logs each URL and Telegram's hold the token. It follows no redirect."""

    def __init__(self, platform: str, base: str, *secrets: str, fence: Fence | None = None) -> None:
        self.base, self._platform, self._secrets = URL(base), platform, secrets
        self._fence = fence
        self._session: aiohttp.ClientSession | None = None

    async def request(
        self,
        method: str,
        url: URL,
        leaving: Leaving | None = None,
        *,
        seconds: float = _ANSWER_S,
        most: int = _MAX_ANSWER_BYTES,
        **options: Any,
    ) -> Answer:
        """Without `leaving` it is one that can safely be made again. Raises `too_large` past `most` bytes."""
        left = False

        async def connected() -> None:
            nonlocal left
            if leaving:
                await leaving()
                left = True

        try:
            async with (
                asyncio.timeout(seconds),
                self._opened().request(
                    method, url, allow_redirects=False, trace_request_ctx={"connected": connected}, **options
                ) as response,
            ):
                http.check_size(response.content_length or 0, most, "A file")
                body = bytearray()
                async for chunk in response.content.iter_any():
                    body += chunk
                    http.check_size(len(body), most, "A file")
        except (aiohttp.ClientError, OSError, ValueError) as error:  # Their own texts hold the URL.
            if isinstance(error.__cause__, PrivateAddressError):
                raise LaterError(f"{self._platform} could not be reached: {error.__cause__}") from None
            if left:
                raise LostError(f"{self._platform}'s answer was lost ({type(error).__name__})") from None
            raise LaterError(f"{self._platform} could not be reached ({type(error).__name__})") from None
        wait = response.headers.get(aiohttp.hdrs.RETRY_AFTER, "")
        return Answer(response.status, bytes(body), float(wait) if wait.isdecimal() else None)

    def cause(self, answer: Answer, words: object = None) -> str:
        text = f"{self._platform} answered {answer.status}" + (f": {words}" if words else "")
        for secret in self._secrets:
            text = text.replace(secret, "********")
        return " ".join(text.split())[:300].encode(errors="replace").decode().replace("\0", "")

    def failure(self, answer: Answer, words: object = None) -> PlatformError:
        """A wrong key is put right, and what waits is then still sent."""
        if answer.status in (401, 408, 429) or answer.status >= 500:
            return LaterError(self.cause(answer, words), answer.retry_after)
        return RefusedError(self.cause(answer, words))

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    def _opened(self) -> aiohttp.ClientSession:
        if not self._session:
            trace = aiohttp.TraceConfig()
            trace.on_connection_create_end.append(_connected)
            trace.on_connection_reuseconn.append(_connected)
            self._session = aiohttp.ClientSession(
                timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_S),
                cookie_jar=aiohttp.DummyCookieJar(),
                trace_configs=[trace],
                connector=_FencedConnector(self._fence) if self._fence else None,
                trust_env=not self._fence and self.base.host not in LOOPBACK,
            )
        return self._session


async def _connected(_: aiohttp.ClientSession, context: SimpleNamespace, __: object) -> None:
    await context.trace_request_ctx["connected"]()
