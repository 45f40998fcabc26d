"""Stands between an app and its models: nothing passes until it has been hidden, and answers come back restored."""

import asyncio
import dataclasses
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Completion, Json, ModelRequest, ToolCall
from antiphon.agents.models.resilience import Ask
from antiphon.agents.pseudonyms.detector import Detector, Text, Work
from antiphon.agents.pseudonyms.hiding import hide_request, hide_text
from antiphon.agents.pseudonyms.names import Names
from antiphon.agents.pseudonyms.placeholders import Placeholders, Restorer
from antiphon.agents.pseudonyms.structured import restored
from antiphon.agents.tasks import Tasks
from antiphon.agents.weights.preparation import prepare

log = logging.getLogger(__name__)
T = TypeVar("T")

_SLICE_S = 0.005
_STRAY = "Error: nothing was done, because {} stands for nothing. Copy placeholders exactly, or ask for the detail."
# One thread, so the caches need no locks.
_thread = ThreadPoolExecutor(1, "pseudonyms")


async def load_names(source: str) -> Names:
    folder = await prepare("antiphon.agents.pseudonyms.files:prepare", source)
    return await asyncio.wrap_future(_thread.submit(Names, folder))


async def run(work: Work[T]) -> T:
    """In slices, between which others have their turn. Cancelling is safe, and the sentences read stay cached."""

    def advance() -> list[T]:
        until = time.monotonic() + _SLICE_S
        try:
            while time.monotonic() < until:
                next(work)
        except StopIteration as finished:
            return [finished.value]
        return []

    while not (result := await asyncio.wrap_future(_thread.submit(advance))):
        pass
    return result[0]


class Pseudonymiser:
    def __init__(self, detector: Callable[[], Awaitable[Detector]], key: bytes, tasks: Tasks, *, russian: bool) -> None:
        """`detector` raises `AntiphonError` until it has loaded, and so then does everything here."""
        self._detector, self._key, self._tasks, self._russian = detector, key, tasks, russian

    async def hide(self, texts: Sequence[str]) -> list[str]:
        """With the placeholders that models get. Each text is read alone, so its neighbours do not change it."""
        detector = await self._detector()
        return [await run(hide_text(text, detector, Placeholders(self._key))) for text in texts]

    async def hidden(self, request: ModelRequest) -> tuple[ModelRequest, Placeholders]:
        placeholders = Placeholders(self._key)
        work = hide_request(request, await self._detector(), placeholders, russian=self._russian)
        return await run(work), placeholders

    async def stream(self, request: ModelRequest, ask: Ask) -> AsyncIterator[str | Completion]:
        """A model that puts a stray placeholder in a call or a structured answer is told so, and asked once more."""
        hidden, placeholders = await self.hidden(request)
        said = ""
        for _ in range(2):
            restorer, completion, written = Restorer(placeholders), Completion(), []
            gap = " " * bool(said)
            async for part in ask(hidden):
                if isinstance(part, Completion):
                    completion = part
                    continue
                written.append(part)
                text = restorer.add(part) if request.output is None else ""
                if text:
                    text, gap = gap + text, ""
                said += text
                yield text  # Even when empty, it shows that the model is at work.
            answer, strays = "".join(written), list[str]()
            if request.output is None:
                said += (rest := restorer.finish())
                yield rest
            else:
                rest, strays = restored(answer, request.output, placeholders)
            if restorer.strays:
                log.warning("A model wrote %d placeholders that stand for nothing", len(restorer.strays))
            calls = [_restored_call(call, request.tools, placeholders, strays) for call in completion.calls]
            if not strays:
                if request.output is not None:
                    yield rest
                elif said and not self._tasks.closed:  # It is part of the next request, and no one is waiting now.
                    self._tasks.start(run((await self._detector()).find([Text(said.lstrip())], {})))
                yield dataclasses.replace(completion, calls=tuple(calls))
                return
            messages = [*hidden.messages, *_correction(answer, completion, strays[0])]
            hidden = dataclasses.replace(hidden, messages=messages)
        raise AntiphonError("bad_output", "The model used a placeholder that stands for nothing, twice.")


def _restored_call(call: ToolCall, tools: Sequence[Json], placeholders: Placeholders, strays: list[str]) -> ToolCall:
    schemas = (tool["function"].get("parameters", {}) for tool in tools if tool["function"]["name"] == call.name)
    arguments, lost = restored(call.arguments, next(schemas, {}), placeholders)
    strays += lost
    return dataclasses.replace(call, arguments=arguments)


def _correction(answer: str, completion: Completion, stray: str) -> list[Json]:
    fault, said = _STRAY.format(stray[:60]), completion.extra | {"role": "assistant", "content": answer or None}
    if not completion.calls:
        return [said, {"role": "user", "content": f"{fault} Answer again with only the JSON."}]
    calls, results = [], []
    for index, call in enumerate(completion.calls):
        function, name = {"name": call.name, "arguments": call.arguments}, f"stray{index:04}"
        calls.append(call.extra | {"id": name, "type": "function", "function": function})
        results.append({"role": "tool", "tool_call_id": name, "content": fault})
    return [said | {"tool_calls": calls}, *results]
