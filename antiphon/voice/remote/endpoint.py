"""Requests to an audio endpoint, over connections that stay open."""

import asyncio
import logging
from typing import Any

import httpx2
from yarl import URL

from antiphon.agents.errors import AntiphonError
from antiphon.agents.fence import Fence
from antiphon.agents.fenced_http import fenced
from antiphon.agents.models.route import LOOPBACK
from antiphon.agents.tasks import Tasks

log = logging.getLogger(__name__)

_KEEP_ALIVE_S = 120
_ANSWER_S = 10
_MAX_BYTES = 16 * 2**20


class RefusedError(AntiphonError):
    """The endpoint is there, and found fault with the request."""


class AudioEndpoint:
    def __init__(self, base_url: str, api_key: str | None, fence: Fence | None = None) -> None:
        """Blocks while it loads certificates."""
        self._url, self._api_key = URL(base_url), api_key
        self._tasks = Tasks()
        options = fenced(
            fence,
            headers={"Authorization": f"Bearer {api_key.strip()}"} if api_key else {},
            timeout=None,  # `_exchange` has one for the whole request.
            limits=httpx2.Limits(keepalive_expiry=_KEEP_ALIVE_S),
            # A proxy named in the environment cannot reach this machine, and should not hear the call.
            trust_env=self._url.host not in LOOPBACK,
        )
        self._client = httpx2.AsyncClient(**options)

    async def post(self, path: str, **content: Any) -> bytes:
        """Cancelling leaves the request to finish: callers cancel often, and each would cost a connection."""
        return await self._tasks.finish(self._exchange(self._url.joinpath(path).with_query(self._url.query), content))

    async def close(self) -> None:
        await self._tasks.close()
        await self._client.aclose()

    async def _exchange(self, url: URL, content: dict[str, Any]) -> bytes:
        """Clients may see its errors, so they hold neither the address nor what the endpoint said."""
        try:
            async with asyncio.timeout(_ANSWER_S):
                try:
                    status, body = await self._send(url, content)
                except (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError):
                    status, body = await self._send(url, content)  # A kept connection had been closed.
        except TimeoutError:
            raise AntiphonError("speech_failed", f"The speech endpoint took more than {_ANSWER_S} s.") from None
        except httpx2.HTTPError as error:
            self._log(url, f"{type(error).__name__} {error}")
            raise AntiphonError("speech_failed", "The speech endpoint could not be reached, or hung up.") from None
        if status == 200:
            return body
        # What providers say of a wrong key quotes part of it.
        self._log(
            url, f"{status} {'The API key was refused.' if status in (401, 403) else body.decode(errors='replace')}"
        )
        kind = RefusedError if status in (400, 422) else AntiphonError
        raise kind("speech_failed", f"The speech endpoint answered {status}.")

    async def _send(self, url: URL, content: dict[str, Any]) -> tuple[int, bytes]:
        body = bytearray()
        async with self._client.stream("POST", str(url), **content) as response:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > _MAX_BYTES:
                    raise AntiphonError("speech_failed", "The speech endpoint's answer is too long.")
        return response.status_code, bytes(body)

    def _log(self, url: URL, cause: str) -> None:
        if self._api_key:
            cause = cause.replace(self._api_key.strip(), "[key]")
        log.warning("%s: %s", url.with_user(None).with_query(None), " ".join(cause[:300].split()))
