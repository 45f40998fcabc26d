"""The request that an agent's model gets, as a pure function of the standing, the tools on offer and the date."""

import itertools
import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from antiphon.agents.app.fixed_steps import Ask, Say
from antiphon.agents.app.steps import Agent
from antiphon.agents.events import AgentSaid, HandedBack, StepFinished, UserSaid
from antiphon.agents.files.content import PICTURES
from antiphon.agents.flow.calls import Call
from antiphon.agents.flow.history import (
    Piece,
    as_messages,
    cut,
    estimate_tokens,
    from_user,
    note_on,
    pieces_for,
    with_files,
)
from antiphon.agents.flow.standing import Standing
from antiphon.agents.knowledge.library import Question
from antiphon.agents.knowledge.lookup import Incomplete, Lookup, room_for_passages
from antiphon.agents.models.protocol import Json, ModelRequest
from antiphon.agents.pseudonyms.background import request_in
from antiphon.agents.templates import as_text, render

_NOTHING_ASKED = "Go on."
_EARLIER_MESSAGES = 12
_FIRST_REACH, _WIDENING = 64, 4


class Prompt:
    """For the agent at the current step, or for a sub-agent in the call `parent`."""

    def __init__(self, standing: Standing, name: str, parent: Call | None, tools: Sequence[Json], now: datetime):
        self._standing, self._name, self._parent, self._tools = standing, name, parent, tools
        self._agent, self._summary = standing.app.agents[name], standing.summaries.get(name)
        self._system = {"role": "system", "content": self._instructions(now)}

    def request(self) -> ModelRequest:
        request = request_in(
            self._standing,
            [self._system, *as_messages(self._latest())],
            tools=self._tools,
            sampling=self._agent.sampling.model_dump(exclude_none=True),
            output=self._agent.output,
            _pictures={note_on(file): file.id for file in self._standing.attached if file.type in PICTURES},
        )
        lookup = self._lookup(request)
        return Incomplete(**vars(request), lookup=lookup) if lookup else request

    def due_for_summary(self) -> Sequence[Piece]:
        """The oldest pieces, once the history nears its limit. The summary is then ready before they are cut."""
        pieces, message = self._unsummarised(), self._standing.place.message
        began = message.seq if message else 0
        if len(self._cut(pieces, began, 0.75)) == len(pieces):
            return ()
        return pieces[: len(pieces) - len(self._cut(pieces, began, 0.4))]

    def _lookup(self, request: ModelRequest) -> Lookup | None:
        standing, agent, message = self._standing, self._agent, self._standing.place.message
        if not (bases := tuple(name for name in agent.knowledge if name in standing.app.knowledge)):
            return None
        text, dialogue = message.text if message else "", list[Json]()
        if self._parent:
            text = as_text(self._parent.request.arguments["task"])
        elif agent.query and not agent.dialogue:
            text = render(agent.query, standing.scope)
        if message and not self._parent and agent.reads_message:
            earlier = (
                {"role": "user" if isinstance(said, UserSaid) else "assistant", "content": said.text}
                for said in reversed(standing.dialogue)
                if isinstance(said, UserSaid | AgentSaid) and said.seq < message.seq
            )
            dialogue = list(itertools.islice(earlier, _EARLIER_MESSAGES))[::-1]
        room = room_for_passages(standing.app, self._name, estimate_tokens([request.messages, request.tools]))
        question = Question(text, dialogue, request)
        return Lookup(bases, question, room, bool(standing.app.pseudonymise)) if text.strip() else None

    def _latest(self) -> Sequence[Piece]:
        """Those that fit. It looks back only until one does not, so that a long session's turn costs no more."""
        for since in self._horizons():
            pieces, began = self._with_query(self._unsummarised(since))
            if len(kept := self._cut(pieces, began, 1)) < len(pieces):
                return kept
        return self._cut(*self._with_query(self._unsummarised()), 1)

    def _horizons(self) -> Iterator[int]:
        """Messages of the user's, further and further back, that came before all that the agent is now asked."""
        context, dialogue, place = self._agent.context, self._standing.dialogue, self._standing.place
        if not (place.message and (context.last_messages or context.tokens)):
            return
        asked = min(place.message.seq, place.entered, (self._parent and self._parent.started) or place.entered)
        reach = context.last_messages or _FIRST_REACH
        for back, said in enumerate(reversed(dialogue)):
            if self._summary and said.seq <= self._summary.through:
                return
            if back > reach and said.seq < asked and isinstance(said, UserSaid):
                yield said.seq
                reach = back * _WIDENING

    def _unsummarised(self, since: float = -1) -> list[Piece]:
        through = self._summary.through if self._summary else -1
        pieces = pieces_for(self._standing, self._name, self._parent, max(since, through))
        return [piece for piece in pieces if piece.at > through]

    def _cut(self, pieces: Sequence[Piece], began: float, share: float) -> Sequence[Piece]:
        context = self._agent.context
        kept = room_for_passages(self._standing.app, self._name) if self._agent.knowledge else 0
        tokens = (
            (context.tokens - kept - estimate_tokens([self._system, self._tools])) * share if context.tokens else None
        )
        return cut(pieces, began, context.last_messages * share if context.last_messages else None, tokens)

    def _with_query(self, pieces: list[Piece]) -> tuple[list[Piece], float]:
        """The pieces with what the agent is asked, and the place of that."""
        place, agent, message = self._standing.place, self._agent, self._standing.place.message
        began: float = message.seq if message else 0
        if self._parent:
            began = self._parent.started or 0
            pieces.append(from_user(began, f"Your task: {self._parent.request.arguments['task']}"))
        elif agent.query and not agent.dialogue:
            asked, query = began, render(agent.query, self._standing.scope).strip() or _NOTHING_ASKED
            began = place.entered + 0.2
            if not any(asked < piece.at < began for piece in pieces):  # Once answered, it is part of the dialogue.
                pieces = [piece for piece in pieces if piece.at != asked]
                query = with_files(query, message.files if message else (), self._standing, self._name)
            pieces.append(from_user(began, query))
        pieces.sort(key=lambda piece: piece.at)
        opening = list(itertools.takewhile(lambda piece: piece.role != "user", pieces))
        if len(opening) == len(pieces) or any(len(piece.messages) > 1 for piece in opening):
            pieces.insert(0, from_user(-1, _NOTHING_ASKED))  # Providers want a user before any tool call.
        if pieces[-1].messages[-1]["role"] == "assistant":  # Another step has spoken, and a model would carry that on.
            pieces.append(from_user(pieces[-1].at, (message and message.text.strip()) or _NOTHING_ASKED))
        return pieces, began

    def _is_in_dialogue(self, finished: StepFinished) -> bool:
        step = self._standing.app.step(finished.step)
        spoken = step.speaks and not step.dialogue if isinstance(step, Agent) else isinstance(step, Say | Ask)
        return spoken and finished.status != "failed"

    def _instructions(self, now: datetime) -> str:
        """It has the date but not the time, and what changes comes last: the model's server caches a prefix."""
        standing, agent = self._standing, self._agent
        today, previous = now.astimezone(ZoneInfo(standing.app.timezone)), standing.place.previous
        role, goal, instructions = (
            render(text, standing.scope) for text in (agent.role, agent.goal, agent.instructions)
        )
        passed_on = previous and standing.place.led_to == self._name and not self._is_in_dialogue(previous)
        told = previous and passed_on and previous.output != "" and (agent.dialogue or not agent.query)
        parts = [
            role and f"Your role: {role}",
            goal and f"Your goal: {goal}",
            instructions,
            self._parent and "Another agent has given you a task. Your answer goes to it, not to the user.",
            agent.output is not None and f"Answer with only JSON that fits this schema: {json.dumps(agent.output)}",
            f"Today is {today:%A}, {today.day} {today:%B %Y}.",
            told and previous and f"The result of the step `{previous.step}`: {as_text(previous.output)}",
            agent.context.shared and standing.vars and f"Variables: {as_text(standing.vars)}",
            standing.handback and _about(standing.handback),
            self._summary and f"A summary of the earlier conversation: {self._summary.text}",
        ]
        return "\n".join(part.strip() for part in parts if isinstance(part, str) and part)


def _about(handback: HandedBack) -> str:
    if not handback.operator:
        return "A person was asked to take over, but nobody was free. Carry on yourself."
    return f"A person has had this conversation, and has handed it back. {handback.note}"
