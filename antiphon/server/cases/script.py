"""Puts a case's scripted answers in the place of all of an app's models."""

import json
import uuid
from collections.abc import AsyncIterator, Iterator, Sequence

from antiphon.agents.app.definition import App
from antiphon.agents.app.settings import Mistake
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Completion, ModelRequest, ToolCall
from antiphon.server.cases.definition import Answer


class Script:
    def __init__(self) -> None:
        self.begin_turn(())

    def begin_turn(self, answers: Sequence[Answer]) -> None:
        self._answers, self._asked = answers, 0

    @property
    def ran_out(self) -> bool:
        return self._asked > len(self._answers)

    def faults(self) -> Iterator[Mistake]:
        if self.ran_out:
            yield ("model",), f"the model was asked for answer {len(self._answers) + 1} of this turn; add it to `model`"
        elif self._asked < len(self._answers):
            yield ("model", self._asked), "expected the model to be asked for this answer, but the turn ended first"

    def playing(self, app: App) -> App:
        """Summaries are off: they are made between turns, and would take answers that are meant for the next."""
        agents = {
            name: agent.model_copy(update={"context": agent.context.model_copy(update={"summary": False})})
            for name, agent in app.agents.items()
        }
        return app.model_copy(update={"models": dict.fromkeys(app.models or ["default"], self), "agents": agents})

    async def stream(self, request: ModelRequest) -> AsyncIterator[str | Completion]:
        self._asked += 1
        if self.ran_out:
            raise AntiphonError("model_failed", "The script has no more answers.")
        answer = self._answers[self._asked - 1]
        yield answer.text
        calls = [ToolCall(id=uuid.uuid4().hex, name=c.name, arguments=json.dumps(c.arguments)) for c in answer.tool]
        yield Completion(calls=tuple(calls))
