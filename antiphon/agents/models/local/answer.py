"""Reads the answer to a `Prompted` request as it streams, into text for the user or a tool call."""

import json
import uuid
from dataclasses import replace

from pydantic_core import from_json

from antiphon.agents.models.protocol import Completion, Json, ToolCall


class Answer:
    def __init__(self, reply: str) -> None:
        """`reply` is the key whose value is for the user."""
        self._reply = reply
        self._written = ""
        self._given = 0

    def add(self, piece: str) -> str:
        """Take a piece of the answer, and return the text in it that is for the user."""
        self._written = (self._written + piece).lstrip()
        # With a schema that llama.cpp cannot make a grammar of, the model is free to write plain text.
        text = self._object(whole=False).get(self._reply) if self._written.startswith("{") else self._written
        new = text[self._given :] if isinstance(text, str) else ""
        self._given += len(new)
        return new

    def finish(self, completion: Completion) -> Completion:
        """A call that was cut off is left out."""
        calls = tuple(
            ToolCall(id=f"call_{uuid.uuid4().hex[:24]}", name=name, arguments=json.dumps(value, ensure_ascii=False))
            for name, value in self._object(whole=True).items()
            if name != self._reply
        )
        return replace(completion, calls=calls)

    def _object(self, *, whole: bool) -> Json:
        try:
            value = from_json(self._written, allow_partial=False if whole else "trailing-strings")
        except ValueError:
            return {}
        return value if isinstance(value, dict) else {}
