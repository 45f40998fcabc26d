"""A model behind an OpenAI-compatible chat endpoint."""

import asyncio
import contextlib
import io
import json
import logging
import re
from collections.abc import AsyncIterator

import aiohttp
import httpx2
from yarl import URL

from antiphon.agents.errors import AntiphonError
from antiphon.agents.fence import Fence, PrivateAddressError
from antiphon.agents.models.chunks import NOT_A_COMPLETION, Chunks
from antiphon.agents.models.protocol import Completion, Json, ModelRequest
from antiphon.agents.models.route import Route

log = logging.getLogger(__name__)

_SAMPLING = ("temperature", "top_p", "presence_penalty", "frequency_penalty", "max_tokens", "max_completion_tokens")
_MOST_CHUNK_BYTES, _MOST_REFUSAL_BYTES = 16 * 2**20, 64 * 1024
_LAST_BYTES_S = 0.1
_ADDRESS = re.compile(r"\b\w+://\S+")
"""In aiohttp's errors, one may hold a proxy's password or a key in its query."""
_ANY = httpx2.Request("POST", "")
_MOST_UNPACED, _PAUSE_S = 20, 0.1
_writing: set[aiohttp.ClientResponse] = set()
"""The answers whose first words have come, and whose last have not."""


class Endpoint:
    def __init__(
        self,
        base_url: str,
        model: str,
        *,
        api_key: str | None = None,
        max_tokens_parameter: str | None = None,
        extra_body: Json | None = None,
        fence: Fence | None = None,
    ) -> None:
        """Blocks while it loads certificates. The caller of `stream` sets the deadline for an answer."""
        self._api_key, self._url = api_key, URL(base_url)
        self._body: Json = {"model": model, "stream": True}
        self._extra_body = extra_body or {}
        self._max_tokens_parameter = max_tokens_parameter or "max_tokens"
        if self._url.host == "api.openai.com":
            self._max_tokens_parameter = max_tokens_parameter or "max_completion_tokens"
            self._body["stream_options"] = {"include_usage": True}
        self._route = Route(self._url, api_key, fence)

    async def stream(self, request: ModelRequest) -> AsyncIterator[str | Completion]:
        body = self._body | {"messages": list(request.messages)}
        if request.tools:
            body["tools"] = list(request.tools)
        for name, value in request.sampling.items():
            body[self._max_tokens_parameter if name == "max_tokens" else name] = value
        chunks, response = Chunks(), None
        try:
            async with await self._open_for(body | self._extra_body, request.output) as response:
                if response.status >= 300:
                    raise self._refusal(response.status, await _start_of(response), body)
                async for event in _events_in(response):
                    if event.data.startswith("[DONE]"):
                        await _let_end(response)
                        break
                    if error := (chunk := json.loads(event.data or "{}")).get("error"):
                        self._log(str(error))
                        reason = self._reason(error)
                        raise AntiphonError("model_failed", f"The model failed in the middle of its answer{reason}")
                    if (text := chunks.add(chunk)).strip():
                        _writing.add(response)
                    if chunks.begun:
                        yield text  # Even when empty, it shows that the model is at work.
            text, completion = chunks.finish()
        except aiohttp.ClientError as error:
            self._log(f"{type(error).__name__} {_ADDRESS.sub('[address]', str(error))}")
            if isinstance(error.__cause__, PrivateAddressError):
                raise AntiphonError("model_failed", f"The model endpoint cannot be used: {error.__cause__}.") from None
            raise AntiphonError("model_unavailable", "The model endpoint could not be reached, or hung up.") from None
        except (*NOT_A_COMPLETION, httpx2.SSEError) as error:
            raise AntiphonError("model_failed", "The model endpoint's answer is not a chat completion.") from error
        finally:
            _writing.discard(response)
        if text:
            yield text
        yield completion

    async def is_reachable(self) -> bool:
        """It costs no tokens, and leaves a connection open for the first reply. Any answer but a gateway's will do."""
        try:
            async with await self._route.request("GET", "models/antiphon-ping") as response:
                await _start_of(response)
        except aiohttp.ClientError:
            return False
        return response.status not in (502, 503, 504)

    async def close(self) -> None:
        await self._route.close()

    async def _open_for(self, body: Json, output: Json | None) -> aiohttp.ClientResponse:
        if output is not None:
            form = {"type": "json_schema", "json_schema": {"name": "answer", "schema": output}}
            # Providers differ in the schemas that they take, and the prompt asks for it as well.
            if (response := await self._open({"response_format": form} | body)).status not in (400, 422):
                return response
            response.release()
        return await self._open(body)

    async def _open(self, body: Json) -> aiohttp.ClientResponse:
        async def post() -> aiohttp.ClientResponse:
            payload = aiohttp.BytesIOPayload(io.BytesIO(content), content_type="application/json", disposition=None)
            return await self._route.request("POST", "chat/completions", payload)

        content = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        try:
            return await post()
        except aiohttp.ClientConnectionError as error:
            unconnected = isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
            if unconnected or isinstance(error.__cause__, PrivateAddressError):
                raise
            return await post()  # A kept connection had been closed, as llama.cpp does after each stream.

    def _refusal(self, status: int, text: str, body: Json) -> AntiphonError:
        """Clients see this, so it holds neither the endpoint's address nor what it says about a key."""
        self._log(f"{status} {text}")
        if status in (401, 403):
            return AntiphonError("model_failed", f"The model endpoint refused the API key ({status}).")
        reason = "."
        with contextlib.suppress(ValueError, AttributeError, RecursionError):
            reason = self._reason((said := json.loads(text)).get("error", said))
        busy = status in (408, 429) or status >= 500
        if not busy and (named := [name for name in _SAMPLING if name in body and name in text]):
            setting = "max_tokens" if named[0] == self._max_tokens_parameter else named[0]
            return AntiphonError("model_failed", f"The model endpoint refused `sampling.{setting}`{reason}")
        message = f"The model endpoint answered {status}{reason}"
        return AntiphonError("model_unavailable" if busy else "model_failed", message)

    def _reason(self, error: object) -> str:
        said = error.get("message") if isinstance(error, dict) else None
        return f": {self._without_key(str(said))[:300]}" if said else "."

    def _log(self, cause: str) -> None:
        log.warning("%s: %s", self._url.with_user(None).with_query(None), self._without_key(cause)[:1000])

    def _without_key(self, text: str) -> str:
        return text.replace(self._api_key.strip(), "[key]") if self._api_key else text


def _events_in(response: aiohttp.ClientResponse) -> httpx2.EventSource:
    """By httpx2's parser, and whatever type the endpoint gave its answer."""
    kind, content = {"Content-Type": "text/event-stream"}, _bytes_of(response)
    return httpx2.EventSource(httpx2.Response(200, headers=kind, content=content, request=_ANY), _MOST_CHUNK_BYTES)


async def _bytes_of(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    """While many answers stream, each is read a few tokens at a time, which leaves the loop free for first words."""
    async for data in response.content.iter_any():
        yield data
        is_paced = response in _writing and len(_writing) > _MOST_UNPACED
        if is_paced and response.connection and (transport := response.connection.transport):
            transport.pause_reading()
            try:
                await asyncio.sleep(_PAUSE_S)
            finally:
                transport.resume_reading()


async def _start_of(response: aiohttp.ClientResponse) -> str:
    try:
        start = await response.content.readexactly(_MOST_REFUSAL_BYTES)
    except asyncio.IncompleteReadError as whole:
        start = whole.partial
    return start.decode(errors="replace")


async def _let_end(response: aiohttp.ClientResponse) -> None:
    """Its connection serves the next request only if it has."""
    with contextlib.suppress(TimeoutError, aiohttp.ClientError):
        async with asyncio.timeout(_LAST_BYTES_S):
            await response.content.wait_eof()
