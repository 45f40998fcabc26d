"""The embedded model as the server sees it: a child process that is started, asked, and replaced if it dies."""

import asyncio
import contextlib
import json
import signal
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass, replace
from typing import cast

from antiphon.agents.child import Child
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.endpoint import Endpoint
from antiphon.agents.models.local.answer import Answer
from antiphon.agents.models.local.prompted import Prompted
from antiphon.agents.models.protocol import Completion, Json, ModelRequest
from antiphon.agents.weights.preparation import prepare

FILES = "antiphon.agents.models.local.files:gguf_file"

_SERVING = "antiphon.agents.models.local.serving"
# Every token walks all the weights, so fewer pages are quicker. OpenMP's waiting is left alone: its threads sleep
# within milliseconds of the last token, and making them sleep at every barrier costs a quarter of the speed.
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
_LOAD_S = 600
# A process's sockets close before its memory is freed and its end is reported.
_EXIT_S = 2
_PROMPT_TOO_LONG = "exceeds the available context size"
# llama.cpp notices at once that a request was cancelled only if it has something to send, such as progress.
_REPORTS = {"return_progress": True, "stream_options": {"include_usage": True}}


@dataclass(frozen=True)
class _Loaded:
    child: Child
    endpoint: Endpoint
    has_tools: bool
    """Whether its chat template does."""

    async def close(self) -> None:
        await self.child.stop()
        await self.endpoint.close()


class LocalModel:
    """Answers one request at a time; the others wait their turn."""

    def __init__(self, source: str, *, context_tokens: int = 4096) -> None:
        self._source = source
        self._context_tokens = context_tokens
        self._loading: asyncio.Task[_Loaded] | None = None
        self._closed = False

    async def start(self) -> None:
        """Return once the model answers. Cancelling stops the work, and after that or a failure it may be repeated."""
        try:
            await self._loaded()
        except asyncio.CancelledError:
            await self._stop_loading()
            raise

    async def warm(self, request: ModelRequest) -> None:
        """Read a conversation's opening into the prompt cache. Cancelling keeps what has been read."""
        async for _ in self.stream(replace(request, sampling={"max_tokens": 1})):
            pass

    async def stream(self, request: ModelRequest) -> AsyncIterator[str | Completion]:
        loaded = await self._loaded()
        answer = None
        if not loaded.has_tools:
            prompted = Prompted(request)
            request, answer = prompted.request(), Answer(prompted.reply) if request.tools else None
        pieces = cast(AsyncGenerator[str | Completion], loaded.endpoint.stream(request))
        try:
            async with contextlib.aclosing(pieces):
                async for piece in pieces:
                    if not answer:
                        yield piece
                    else:
                        yield answer.add(piece) if isinstance(piece, str) else answer.finish(piece)
        except AntiphonError as error:
            raise await self._explain(error, loaded.child) from None

    async def close(self) -> None:
        self._closed = True
        await self._stop_loading()
        if loaded := self._last_loaded():
            await loaded.close()

    async def _loaded(self) -> _Loaded:
        """Loading outlasts a cancelled caller, or dropped drafts could keep the model from ever coming back."""
        if self._closed:
            raise AntiphonError("model_unavailable", "The embedded model has been closed.")
        last = self._last_loaded()
        if last and last.child.process.returncode is None:
            return last
        if self._loading is None or self._loading.done():
            self._loading = asyncio.create_task(self._load(last))
        loading = self._loading
        await asyncio.wait([loading])
        if loading.cancelled():
            raise AntiphonError("model_unavailable", "The embedded model was stopped while it was loading.")
        return loading.result()

    def _last_loaded(self) -> _Loaded | None:
        task = self._loading
        return task.result() if task and task.done() and not task.cancelled() and not task.exception() else None

    async def _stop_loading(self) -> None:
        if self._loading and self._loading.cancel():
            await asyncio.wait([self._loading])

    async def _load(self, dead: _Loaded | None) -> _Loaded:
        if dead:
            await dead.close()
        path = await prepare(FILES, self._source)
        child = await Child.start(_SERVING, str(path), str(self._context_tokens), environment=_HUGE_PAGES)
        try:
            said = await _first_words(child)
            if "error" in said:
                file = "" if str(path) == self._source else f" from {path}"
                raise AntiphonError("bad_settings", f"`{self._source}` could not be loaded{file}: {said['error']}")
            url, key = f"{said['url']}/v1", said["key"]
            endpoint = await asyncio.to_thread(Endpoint, url, "local", api_key=key, extra_body=_REPORTS)
        except BaseException:
            await child.stop()
            raise
        return _Loaded(child, endpoint, said["tools"])

    async def _explain(self, error: AntiphonError, child: Child) -> AntiphonError:
        if _PROMPT_TOO_LONG in error.message:
            message = f"The conversation is longer than the embedded model's context of {self._context_tokens} tokens."
            return AntiphonError("model_failed", message)
        if error.code == "model_unavailable":
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_EXIT_S):
                    await child.process.wait()
        if (status := child.process.returncode) is None:
            return error
        message = f"The embedded model's process ended ({_ending(status)}); the next request starts it again."
        return AntiphonError("model_unavailable", message)


async def _first_words(child: Child) -> Json:
    try:
        async with asyncio.timeout(_LOAD_S):
            if line := await child.stdout.readline():
                return dict(json.loads(line))
            return {"error": f"llama.cpp's process ended ({_ending(await child.process.wait())})"}
    except TimeoutError:
        return {"error": f"llama.cpp was not ready after {_LOAD_S} s"}


def _ending(status: int) -> str:
    if status == -signal.SIGKILL:
        return "killed, perhaps for lack of memory"
    return str(signal.strsignal(-status)).lower() if status < 0 else f"exit status {status}"
