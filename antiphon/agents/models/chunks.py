"""Folds the chunks of an OpenAI-compatible stream into one answer, whichever provider's dialect they are in."""

import json
import uuid
from dataclasses import dataclass, field

from antiphon.agents.errors import AntiphonError
from antiphon.agents.json_text import paired
from antiphon.agents.models.protocol import Completion, Json, ToolCall, Usage
from antiphon.agents.models.thinking import Thinking

NOT_A_COMPLETION = (ValueError, AttributeError, TypeError, LookupError)
"""What a chunk of another shape raises."""
_STANDARD_CALL_FIELDS = {"index", "id", "type", "function"}


@dataclass
class _PartialCall:
    index: int | None
    id: str
    name: str = ""
    arguments: str = ""
    extra: Json = field(default_factory=dict)

    def finished(self) -> ToolCall:
        return ToolCall(
            id=paired(self.id) or f"call_{uuid.uuid4().hex[:24]}",
            name=paired(self.name),
            arguments=paired(self.arguments).strip() or "{}",
            extra=_whole(self.extra),
        )


class Chunks:
    def __init__(self) -> None:
        self.begun = False
        """Whether the model has written anything, seen or not. A server may open its stream long before."""
        self._thinking = Thinking()
        self._calls: list[_PartialCall] = []
        self._reasoning_details: list[Json] = []
        self._usage: Usage | None = None
        self._finish_reason: str | None = None

    def add(self, chunk: Json) -> str:
        """Take one chunk and return the text in it that the user may see, which leaves out all reasoning."""
        if usage := chunk.get("usage"):
            self._usage = Usage(
                input_tokens=usage.get("prompt_tokens") or 0, output_tokens=usage.get("completion_tokens") or 0
            )
        if not chunk.get("choices"):
            return ""
        choice = chunk["choices"][0]
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        delta = choice.get("delta") or {}
        self.begun |= any(value for name, value in delta.items() if name != "role")
        self._reasoning_details += delta.get("reasoning_details") or []
        for piece in delta.get("tool_calls") or []:
            self._add_to_call(piece)
        return self._thinking.remove(delta.get("content") or "")

    def finish(self) -> tuple[str, Completion]:
        """The last of the text, and the rest of the answer."""
        if self._finish_reason is None:
            raise AntiphonError("model_failed", "The model's answer was cut off before its end.")
        # The last call before the token limit is incomplete, and the others may have counted on it.
        calls = () if self._finish_reason == "length" else tuple(call.finished() for call in self._calls)
        extra = _whole({"reasoning_details": self._reasoning_details}) if self._reasoning_details else {}
        return self._thinking.finish(), Completion(calls=calls, usage=self._usage, extra=extra)

    def _add_to_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        index, call_id, name = piece.get("index"), piece.get("id") or "", function.get("name") or ""
        if call_id:
            known = [
                call
                for call in self._calls
                if call.id == call_id and (index is None or not name or call.index in (index, None))
            ]
        elif index is not None:
            known = [call for call in self._calls if call.index == index]
        else:
            known = [] if name else self._calls
        if known:
            call = known[-1]
        else:
            self._calls.append(call := _PartialCall(index, call_id))
        call.name = call.name or name
        call.arguments += function.get("arguments") or ""
        call.extra |= {key: value for key, value in piece.items() if key not in _STANDARD_CALL_FIELDS and value}


def _whole(fields: Json) -> Json:
    """A piece of reasoning may end in half an emoji, which could not be stored."""
    return dict(json.loads(paired(json.dumps(fields, ensure_ascii=False))))
