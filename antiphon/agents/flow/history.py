"""What an agent sees of the conversation, in pieces that no cut may split."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from antiphon.agents.app.definition import App
from antiphon.agents.app.models import EMBEDDED_MODEL, ModelSettings
from antiphon.agents.events import AgentSaid, Attachment, ConfirmationAsked, UserSaid
from antiphon.agents.flow.calls import Batch, Call, Phase
from antiphon.agents.flow.questions import worded
from antiphon.agents.flow.standing import Said, Standing
from antiphon.agents.models.protocol import Json

_EMBEDDED, _HOSTED_TOKENS = ModelSettings(local=EMBEDDED_MODEL), 128_000
_PENDING = {Phase.ASKED: "Not run yet: it is waiting for a person's approval."}
_STILL_RUNNING = "Still running. Do not call it again: you will be given the result."


@dataclass(frozen=True)
class Piece:
    at: float
    """Its place, as an event's `seq` or between two."""
    messages: Sequence[Json]
    spoken: bool = False

    @property
    def role(self) -> str:
        return str(self.messages[0]["role"])


def from_user(at: float, text: str, *, spoken: bool = False) -> Piece:
    return Piece(at, [{"role": "user", "content": text}], spoken)


def note_on(file: Attachment) -> str:
    return f"[Attached: {json.dumps(file.name, ensure_ascii=False)}, {file.type}, {file.size:,} bytes]"


def local_window(app: App, agent: str) -> int | None:
    """The context of the agent's model in tokens, if that is an embedded one."""
    model = app.models.get(app.agent(agent).model, _EMBEDDED)
    return model.context_tokens if isinstance(model, ModelSettings) and model.local else None


def with_files(text: str, files: Sequence[Attachment], standing: Standing, agent: str) -> str:
    """A session's texts share part of the agent's context, so that no file can make every later prompt too long."""
    parts = [text] if text else []
    for file in files:
        parts.append(note_on(file))
        if file.excerpt:
            settings, window = standing.app.agents[agent], local_window(standing.app, agent) or _HOSTED_TOKENS
            texts = sum(1 for each in standing.files.values() if each.excerpt)
            # A table of figures takes a token for every byte or two.
            room = min(window, settings.context.tokens or window) // 2 // texts
            shown = file.excerpt.encode()[:room].decode(errors="ignore")
            parts += ["<file>", shown if shown == file.excerpt else f"{shown}\n[The rest is cut.]", "</file>"]
    return "\n".join(parts)


def pieces_for(standing: Standing, agent: str, parent: Call | None, since: float) -> list[Piece]:
    """From that place on, in the order in which the model learnt of things, so a late result comes last and is told."""
    dialogue = standing.dialogue
    first = max(len(dialogue) - 1, 0)
    while first and not (dialogue[first].seq <= since and isinstance(dialogue[first], UserSaid)):
        first -= 1  # Nothing that comes before a user's message has a place after it.
    pieces = [piece for said in dialogue[first:] if (piece := _said(said, standing, agent))]
    shared, taken = standing.app.agents[agent].context.shared, set[str]()
    for batch in [each for each in standing.batches if not each.finished or each.finished + 1 > since]:
        if batch.request.step:  # Its result reaches an agent as the step's answer.
            continue
        own = batch.parent is parent and batch.request.agent == agent
        # A sub-agent sees the others' calls as they stood when it began.
        known = (
            batch.finished and batch.finished < (parent.started or 0) if parent else batch.finished or not batch.parent
        )
        # Whoever has the conversation is the one to tell a late result.
        to_tell = not (parent or batch.parent) and batch.overtaken and (batch.finished or 0) > standing.place.entered
        if own or to_tell or (shared and known):
            pieces.append(_calls(batch, taken))
    return sorted((piece for piece in pieces if piece.at >= since), key=lambda piece: piece.at)


def estimate_tokens(value: object) -> int:
    """A little high for English and Russian prose, and about right for JSON."""
    return len(json.dumps(value, ensure_ascii=False).encode()) * 2 // 7


def cut(pieces: Sequence[Piece], keep_from: float, messages: float | None, tokens: float | None) -> Sequence[Piece]:
    """The latest that fit. Those from `keep_from` on stay whatever their size, and what is left starts with a user."""
    count = size = 0
    start = len(pieces)
    for index in reversed(range(len(pieces))):
        piece = pieces[index]
        count, size = count + len(piece.messages), size + (0 if tokens is None else estimate_tokens(piece.messages))
        over = (messages is not None and count > messages) or (tokens is not None and size > tokens)
        if over and piece.at < keep_from and start < len(pieces):
            return pieces[start:]
        if piece.role == "user":
            start = index
    return pieces


def as_messages(pieces: Iterable[Piece]) -> list[Json]:
    """Neighbours of one role are joined, since some providers refuse them."""
    messages: list[Json] = []
    for piece in pieces:
        first, *results = piece.messages
        if messages and messages[-1]["role"] == first["role"]:
            texts = filter(None, (messages[-1]["content"], first["content"]))
            first = messages.pop() | first | {"content": (" " if piece.spoken else "\n").join(texts)}
        messages += [first, *results]
    return messages


def _said(event: Said, standing: Standing, agent: str) -> Piece | None:
    if isinstance(event, UserSaid):
        text = f"[Keys pressed: {event.text}]" if event.keyed else event.text
        return from_user(event.seq, with_files(text, event.files, standing, agent), spoken=event.spoken)
    if not isinstance(event, AgentSaid):
        text = worded(event, standing.app.language_code) if isinstance(event, ConfirmationAsked) else event.text
        return Piece(event.seq, [{"role": "assistant", "content": text}])
    at = event.seq if event.seen is None else event.seen + 0.5
    return Piece(at, [event.extra | {"role": "assistant", "content": event.text}]) if event.text else None


def _calls(batch: Batch, taken: set[str]) -> Piece:
    calls, results = [], []
    for call in batch.calls:
        request = call.request
        taken.add(call_id := request.id if request.model_id in taken else request.model_id)
        function = {"name": request.name, "arguments": json.dumps(request.arguments, ensure_ascii=False)}
        calls.append(request.extra | {"id": call_id, "type": "function", "function": function})
        result = call.outcome.result if call.outcome else _PENDING.get(call.phase, _STILL_RUNNING)
        results.append({"role": "tool", "tool_call_id": call_id, "content": result})
    request_message = batch.request.extra | {"role": "assistant", "content": None, "tool_calls": calls}
    return Piece((batch.finished or batch.request.seq) + 0.1, [request_message, *results])
