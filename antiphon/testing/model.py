"""A model that answers from a script."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Sequence

from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Completion, ModelRequest, ToolCall

Part = str | ToolCall | Exception | asyncio.Event
Answer = Part | Sequence[Part]


class ScriptedModel:
    """Gives its answers in order, one to a request, or asks a function for each.

    An answer is one part or a list of parts. Text is streamed a word at a time, a `ToolCall` is made, an exception
    is raised, and an `asyncio.Event` is waited for. On a call a draft that is dropped uses up an answer too.
    """

    def __init__(self, *answers: Answer | Callable[[ModelRequest], Answer]) -> None:
        self.requests: list[ModelRequest] = []
        self._answers = list(answers)

    async def stream(self, request: ModelRequest) -> AsyncIterator[str | Completion]:
        self.requests.append(request)
        if not self._answers:
            raise AntiphonError("model_failed", f"The script has no answer for request {len(self.requests)}.")
        # A function stays in its place, and so answers all the remaining requests.
        answer = self._answers[0](request) if callable(self._answers[0]) else self._answers.pop(0)
        assert not callable(answer)
        calls = []
        for part in [answer] if isinstance(answer, Part) else answer:
            if isinstance(part, Exception):
                raise part
            if isinstance(part, asyncio.Event):
                await part.wait()
            elif isinstance(part, ToolCall):
                calls.append(part)
            else:
                for word in re.findall(r"\s*\S+|\s+", part):
                    await asyncio.sleep(0)
                    yield word
        yield Completion(calls=tuple(calls))
