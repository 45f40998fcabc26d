"""The agents' turn: everything between a user's message and waiting for the next."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Protocol

from antiphon.agents.app.definition import App
from antiphon.agents.draft import Draft
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import AgentSaid, Delta, Event, Failed, Trouble
from antiphon.agents.handoff import settle_calls
from antiphon.agents.log import Log
from antiphon.agents.models.protocol import Completion, Model, ModelRequest
from antiphon.agents.phrases import apology
from antiphon.agents.position import position
from antiphon.agents.prompt import request_for
from antiphon.agents.tasks import Tasks

logger = logging.getLogger(__name__)


class Speaker(Protocol):
    async def speak(self, draft: Draft) -> int:
        """Return how many characters were heard: at the draft's end, or at once when it is stopped.

        A speaker that cannot go on makes the draft fail.
        """


@dataclass(frozen=True)
class Cast:
    """An app's agents, with the models that play them."""

    app: App
    models: Mapping[str, Model]
    tasks: Tasks

    def request(self, events: Sequence[Event]) -> tuple[str, ModelRequest]:
        """The agent that is next after those events, and what its model would be asked."""
        agent = position(self.app, events).agent
        return agent, request_for(self.app, agent, events, datetime.now(UTC))

    def draft(self, events: Sequence[Event], spent_s: float = 0) -> Draft:
        name, request = self.request(events)
        agent = self.app.agents[name]
        return Draft.ask(name, self.models[agent.model], request, agent.limits.seconds - spent_s, self.tasks)


class Reply:
    """It is ended by `stop`, not by cancelling, so that what the user got always reaches the log."""

    def __init__(self, cast: Cast, log: Log, draft: Draft, speaker: Speaker | None) -> None:
        self._cast, self._log, self._draft, self._speaker = cast, log, draft, speaker
        self._shown = 0
        self._spent_s = 0.0

    @property
    def so_far(self) -> Delta | None:
        """The text that has been announced and is not yet in the log."""
        return Delta(self._draft.id, self._draft.text[: self._shown]) if self._shown else None

    def stop(self) -> None:
        self._draft.stop()

    async def run(self) -> None:
        try:
            await self._answer()
            return
        except AntiphonError as error:
            failure = Failed(code=error.code, message=error.message)
        except Exception:
            logger.exception("Session %s: a reply failed", self._log.session)
            failure = Failed(code="internal", message="The reply failed; the server's log has the cause.")
        stopped, self._shown = self._draft.stopped.done(), 0
        self._draft.stop()
        self._draft = Draft.fixed(self._draft.agent, apology(self._cast.app.language_code))
        logger.warning("Session %s: %s", self._log.session, failure.message)
        try:
            await self._log.append(failure)
        except AntiphonError:
            self._log.announce(Trouble(failure.code, failure.message))
        if self._speaker and not stopped:
            await self._speaker.speak(self._draft)

    async def _answer(self) -> None:
        app = self._cast.app
        while True:
            draft = self._draft
            heard = await self._deliver(draft)
            text, outcome = draft.text[:heard].rstrip(), draft.outcome
            completion = outcome if isinstance(outcome, Completion) and text == draft.text.rstrip() else None
            calls = completion.calls if completion else ()
            over_limit = position(app, self._log.events).steps >= app.agents[draft.agent].limits.steps

            events: list[Event] = []
            if self._shown:
                extra = completion.extra if completion and not calls else {}
                events.append(
                    AgentSaid(reply=draft.id, agent=draft.agent, text=text, interrupted=not completion, extra=extra)
                )
            if completion and calls and not over_limit:
                events += settle_calls(app, draft.agent, draft.id, completion)
            if events:
                await self._log.append(*events)
            self._shown = 0
            if isinstance(draft.outcome, Completion) and draft.outcome.usage:
                await self._log.add_usage(app.agents[draft.agent].model, draft.outcome.usage)

            if isinstance(outcome, AntiphonError):
                raise outcome
            if draft.stopped.done() or (text and not calls):
                return
            if not calls:
                raise AntiphonError("empty_reply", "The model's answer was empty.")
            if over_limit:
                raise AntiphonError("limit_exceeded", "Sequential tool calls limit exceeded")
            self._draft = self._cast.draft(self._log.events, self._spent_s)

    async def _deliver(self, draft: Draft) -> int:
        if not self._speaker:
            await self._show(draft)
            return self._shown
        async with asyncio.TaskGroup() as group:
            group.create_task(self._show(draft))
            return await self._speaker.speak(draft)

    async def _show(self, draft: Draft) -> None:
        loop = asyncio.get_running_loop()
        began = loop.time()
        async for text in draft.pieces():
            self._shown += len(text)
            self._log.announce(Delta(draft.id, text))
        self._spent_s += loop.time() - began
