"""Embeddings from an OpenAI-compatible endpoint."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence

import httpx2
import numpy as np
import openai
from yarl import URL

from antiphon.agents.errors import AntiphonError
from antiphon.agents.fence import Fence
from antiphon.agents.fenced_http import PrivateAddressError, fenced
from antiphon.agents.knowledge.index import Vector
from antiphon.agents.models.route import LOOPBACK

Outgoing = Callable[[Sequence[str]], Awaitable[Sequence[str]]]
"""What becomes of passages before they leave this host."""

_KEEP_ALIVE_S = 120
_CONNECT_S, _ANSWER_S = 5, 120
_RETRIES = 3
_OWN_HEADERS = {"host", "accept", "accept-encoding", "authorization", "connection", "content-length", "content-type"}


class EndpointEmbedder:
    at_once = 32

    def __init__(
        self,
        base_url: str,
        model: str,
        api_key: str | None,
        outgoing: Outgoing | None = None,
        fence: Fence | None = None,
    ) -> None:
        """Blocks while it loads certificates."""
        # The same model at a new address gives the same vectors, but not for texts that are changed on the way.
        self.identity = f"{model}, pseudonymised" if outgoing else model
        self._model, self._api_key, self._outgoing = model, api_key, outgoing
        self._client = _client_for(base_url, api_key, fence)

    async def questions(self, texts: Sequence[str]) -> Vector:
        return await self._embed(texts, retries=0)

    async def passages(self, texts: Sequence[str]) -> Vector:
        """Raises with `model_failed` if it is these texts that were refused, and else with `model_unavailable`."""
        return await self._embed(await self._outgoing(texts) if self._outgoing else texts, retries=_RETRIES)

    async def close(self) -> None:
        await self._client.close()

    async def _embed(self, texts: Sequence[str], retries: int) -> Vector:
        body = {"model": self._model, "input": list(texts)}
        try:
            response = await self._client.post(
                "/embeddings", body=body, cast_to=httpx2.Response, options={"max_retries": retries}
            )
            return await asyncio.to_thread(_vectors, response.content, len(texts))
        except openai.APIError as error:
            raise self._explain(error) from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise AntiphonError("model_unavailable", "The embeddings endpoint's answer holds no embeddings.") from None

    def _explain(self, error: openai.APIError) -> AntiphonError:
        if isinstance(error.__cause__, PrivateAddressError):
            return AntiphonError("model_unavailable", f"The embeddings endpoint cannot be used: {error.__cause__}.")
        if not isinstance(error, openai.APIStatusError):
            return AntiphonError("model_unavailable", "The embeddings endpoint could not be reached, or hung up.")
        if (status := error.status_code) in (401, 403):
            return AntiphonError("model_unavailable", f"The embeddings endpoint refused the API key ({status}).")
        said = str(error.body.get("message") or "") if isinstance(error.body, dict) else ""
        reason = f": {(said.replace(self._api_key, '[key]') if self._api_key else said)[:300]}" if said else "."
        message = f"The embeddings endpoint answered {status}{reason}"
        return AntiphonError("model_failed" if status in (400, 413, 422) else "model_unavailable", message)


def _client_for(base_url: str, api_key: str | None, fence: Fence | None) -> openai.AsyncOpenAI:
    key = api_key or "none"  # With none at all, it would send OPENAI_API_KEY.
    limits, proxied = httpx2.Limits(keepalive_expiry=_KEEP_ALIVE_S), URL(base_url).host not in LOOPBACK
    hooks = {"request": [_keep_own_headers] if fence else []}
    return openai.AsyncOpenAI(
        base_url=base_url,
        api_key=key,
        timeout=httpx2.Timeout(_ANSWER_S, connect=_CONNECT_S),
        default_headers={"Authorization": f"Bearer {key}"} if fence else None,
        http_client=openai.DefaultAsyncHttpx2Client(
            event_hooks=hooks, **fenced(fence, limits=limits, trust_env=proxied)
        ),
    )


async def _keep_own_headers(request: httpx2.Request) -> None:
    """OpenAI's client adds the host's from OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and their like, for any endpoint."""
    for name in request.headers.keys() - _OWN_HEADERS:
        del request.headers[name]
    request.headers["User-Agent"] = "antiphon"


def _vectors(answer: bytes, count: int) -> Vector:
    data = sorted(json.loads(answer)["data"], key=lambda each: each.get("index") or 0)
    vectors = np.array([each["embedding"] for each in data], np.float32)
    if vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all():
        raise ValueError
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12), np.float32)
