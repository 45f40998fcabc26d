"""A model behind an OpenAI-compatible chat endpoint."""

import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable
from typing import Any

import httpx2
import openai
from yarl import URL

from antiphon.agents.errors import AntiphonError
from antiphon.agents.fence import Fence
from antiphon.agents.fenced_http import PrivateAddressError, fenced_openai
from antiphon.agents.models.chunks import Chunks
from antiphon.agents.models.protocol import Completion, Json, ModelRequest

log = logging.getLogger(__name__)

# The client's default of 5 s is shorter than a turn, which would put a TLS handshake before every reply.
_KEEP_ALIVE_S = 120
_CONNECT_S = 5
_SAMPLING = ("temperature", "top_p", "presence_penalty", "frequency_penalty", "max_tokens", "max_completion_tokens")
LOOPBACK = ("127.0.0.1", "::1", "localhost")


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
        self._api_key = api_key
        self._body: Json = {"model": model, "stream": True}
        self._extra_body = extra_body or {}
        self._max_tokens_parameter = max_tokens_parameter or "max_tokens"
        if URL(base_url).host == "api.openai.com":
            self._max_tokens_parameter = max_tokens_parameter or "max_completion_tokens"
            self._body["stream_options"] = {"include_usage": True}
        self._client = openai.AsyncOpenAI(
            base_url=base_url,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_CONNECT_S),
            **fenced_openai(
                fence,
                api_key,
                limits=httpx2.Limits(keepalive_expiry=_KEEP_ALIVE_S),
                # A proxy named in the environment cannot reach this machine, and should not see the conversation.
                trust_env=URL(base_url).host not in LOOPBACK,
            ),
        )

    async def stream(self, request: ModelRequest) -> AsyncIterator[str | Completion]:
        body = self._body | {"messages": list(request.messages)}
        if request.tools:
            body["tools"] = list(request.tools)
        for name, value in request.sampling.items():
            body[self._max_tokens_parameter if name == "max_tokens" else name] = value
        chunks = Chunks()
        try:
            async with await self._open_for(body | self._extra_body, request.output) as stream:
                async for chunk in stream:
                    text = chunks.add(chunk)
                    if chunks.begun:
                        yield text  # Even when empty, it shows that the model is at work.
        except openai.APIError as error:
            cause = self._without_key(str(error.__cause__ or error))
            log.warning("%s: %s", URL(str(error.request.url)).with_user(None), cause)
            raise self._explain(error, body) from None
        except (ValueError, AttributeError, TypeError) as error:
            raise AntiphonError("model_failed", "The model endpoint's answer is not a chat completion.") from error
        text, completion = chunks.finish()
        if text:
            yield text
        yield completion

    async def is_reachable(self) -> bool:
        """It costs no tokens, and leaves a connection open for the first reply. Any answer but a gateway's will do."""
        try:
            await self._client.get("/models/antiphon-ping", cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            return error.status_code not in (502, 503, 504)
        except openai.APIError:
            return False
        return True

    async def close(self) -> None:
        await self._client.close()

    async def _open_for(self, body: Json, output: Json | None) -> openai.AsyncStream[Any]:
        if output is not None:
            form = {"type": "json_schema", "json_schema": {"name": "answer", "schema": output}}
            # Providers differ in the schemas that they take, and the prompt asks for it as well.
            with contextlib.suppress(openai.BadRequestError, openai.UnprocessableEntityError):
                return await self._open({"response_format": form} | body)
        return await self._open(body)

    async def _open(self, body: Json) -> openai.AsyncStream[Any]:
        # `chat.completions.create` walks the whole history against its types and builds an object per token.
        def post() -> Awaitable[openai.AsyncStream[Any]]:
            stream = openai.AsyncStream[Any]
            return self._client.post("/chat/completions", body=body, cast_to=object, stream=True, stream_cls=stream)

        try:
            return await post()
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise
            return await post()  # A kept connection had been closed, as llama.cpp does after each stream.

    def _explain(self, error: openai.APIError, body: Json) -> AntiphonError:
        """Clients see this, so it holds neither the endpoint's address nor what it says about a key."""
        if isinstance(error.__cause__, PrivateAddressError):
            return AntiphonError("model_failed", f"The model endpoint cannot be used: {error.__cause__}.")
        if isinstance(error, openai.APIConnectionError):
            return AntiphonError("model_unavailable", "The model endpoint could not be reached, or hung up.")
        if isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
            return AntiphonError("model_failed", f"The model endpoint refused the API key ({error.status_code}).")
        said = error.body.get("message") if isinstance(error.body, dict) else None
        reason = f": {self._without_key(str(said))[:300]}" if said else "."
        if not isinstance(error, openai.APIStatusError):
            return AntiphonError("model_failed", f"The model failed in the middle of its answer{reason}")
        busy = isinstance(error, openai.RateLimitError | openai.InternalServerError) or error.status_code == 408
        named = [name for name in _SAMPLING if name in body and name in error.response.text]
        if named and not busy:
            setting = "max_tokens" if named[0] == self._max_tokens_parameter else named[0]
            return AntiphonError("model_failed", f"The model endpoint refused `sampling.{setting}`{reason}")
        message = f"The model endpoint answered {error.status_code}{reason}"
        return AntiphonError("model_unavailable" if busy else "model_failed", message)

    def _without_key(self, text: str) -> str:
        return text.replace(self._api_key, "[key]") if self._api_key else text
