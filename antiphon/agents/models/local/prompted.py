"""Restates a request for a model whose chat template has no tools: they go in the prompt and in a schema.

Every answer is an object with one key, a tool's name or `reply`. As keys of one object, speaking and calling compete
evenly, and the first few tokens settle which it is, so a reply can still be streamed.
"""

import collections
import itertools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from antiphon.agents.models.protocol import Json, ModelRequest
from antiphon.agents.tools.builtin import TRANSFER

_FORM = 'Answer in JSON: {{"TOOL": {{arguments}}}} to use a tool, or {{"{reply}": "text"}} to talk to the user. Tools:'
_EXAMPLE = re.compile(r"^User: (.+)\n(?:Reply: (.+)|Call: ([\w-]+) (\{.*\}))$\n?", re.MULTILINE)
_EXAMPLES = re.compile(rf"^Examples:\n(?:{_EXAMPLE.pattern})+", re.MULTILINE)
# How the session words the result of a call that failed, and of one that was not approved.
_FAILED, _NOT_RUN = "Error:", "Not run"
_MOST_CALLS = 2


class Prompted:
    def __init__(self, request: ModelRequest) -> None:
        self._request = request
        self._tools: dict[str, Json] = {tool["function"]["name"]: tool["function"] for tool in request.tools}
        self._latest = list(itertools.takewhile(lambda each: each["role"] != "user", reversed(request.messages)))
        """What has followed the user's last message, newest first."""
        self.reply = "reply"
        """The key of an answer that is for the user."""
        while self.reply in self._tools:
            self.reply += "_"

    def request(self) -> ModelRequest:
        asked = self._request
        messages = _joined(self._messages(asked.messages))
        if not (self._tools or asked.output):
            return replace(asked, messages=messages)
        # At llama.cpp's default temperature, a choice between a few keys is often left to chance.
        sampling = {"temperature": 0, **asked.sampling}
        return ModelRequest(
            messages=messages, sampling=sampling, output=self._schema() if self._tools else asked.output
        )

    def _messages(self, messages: Sequence[Json]) -> Iterator[tuple[str, str]]:
        """Earlier answers look as the next must, which teaches the form and matches what is in the cache."""
        if self._tools:  # First, because the end of the instructions changes and only a prefix is cached.
            yield "system", "\n".join([_FORM.format(reply=self.reply), *map(_described, self._tools.values())])
        calls: dict[str, Json] = {}
        for message in messages:
            role, text = message["role"], message.get("content") or ""
            calls |= {call["id"]: call["function"] for call in message.get("tool_calls", ())}
            if role == "system":
                yield from self._instructions(text)
            elif role == "tool":
                yield from self._exchange(calls[message["tool_call_id"]], message)
            elif text:
                yield self._saying(text) if role == "assistant" else (role, text)

    def _instructions(self, text: str) -> Iterator[tuple[str, str]]:
        """A small model follows examples that are turns of the conversation, and ignores those in its instructions."""
        yield "system", _EXAMPLES.sub("", text).strip()
        for block in _EXAMPLES.finditer(text):
            for asked, said, name, arguments in _EXAMPLE.findall(block[0]):
                if said or name in self._tools:
                    yield "user", asked
                    yield self._saying(said) if said else _calling(name, arguments)

    def _exchange(self, call: Json, result: Json) -> Iterator[tuple[str, str]]:
        """A small model copies the calls that it sees and reads out the last result, so it is not shown them all."""
        name, text = call["name"], result["content"]
        if name.startswith(TRANSFER) and (name not in self._tools or result in self._latest):
            return
        if name in self._tools and not text.startswith(_NOT_RUN):
            yield _calling(name, call["arguments"])
        yield "user", f"<tool_response>\n{text}\n</tool_response>"

    def _saying(self, text: str) -> tuple[str, str]:
        return "assistant", json.dumps({self.reply: text}, ensure_ascii=False) if self._tools else text

    def _schema(self) -> Json:
        tools = {name: self._tools[name]["parameters"] for name in self._callable()}
        return _one_of({self.reply: {"type": "string", "minLength": 1}} | tools)

    def _callable(self) -> list[str]:
        """A small model repeats a call until it reaches the limit of steps, above all one that has failed."""
        latest = self._latest
        if latest and latest[0]["role"] == "tool" and latest[0]["content"].startswith(_FAILED):
            return []
        used = collections.Counter(call["function"]["name"] for each in latest for call in each.get("tool_calls", ()))
        return [name for name in self._tools if used[name] < (1 if name.startswith(TRANSFER) else _MOST_CALLS)]


def _calling(name: str, arguments: str) -> tuple[str, str]:
    return "assistant", f'{{"{name}": {arguments}}}'


def _joined(messages: Iterator[tuple[str, str]]) -> list[Json]:
    """Some templates refuse neighbours of one role."""
    return [
        {"role": role, "content": "\n".join(text for _, text in neighbours)}
        for role, neighbours in itertools.groupby(messages, key=lambda message: message[0])
    ]


def _one_of(values: Mapping[str, Json]) -> Json:
    """The schema of an object with just one of these keys. A value's references are to its own root, which moves."""
    moved = {
        name: json.loads(json.dumps(value).replace('"$ref": "#', f'"$ref": "#/$defs/{name}'))
        for name, value in values.items()
    }
    closed = {"type": "object", "additionalProperties": False}
    objects = [closed | {"properties": {name: value}, "required": [name]} for name, value in moved.items()]
    return {"anyOf": objects, "$defs": moved}


def _described(tool: Json) -> str:
    """A signature, since it takes a third of the tokens of the schema."""
    required, arguments = tool["parameters"].get("required", ()), []
    for name, schema in tool["parameters"].get("properties", {}).items():
        about = f" ({schema['description']})" if isinstance(schema, dict) and "description" in schema else ""
        arguments.append(f"{name}{'' if name in required else '?'}: {_kind(schema)}{about}")
    return f"- {tool['name']}({', '.join(arguments)}): {' '.join(tool.get('description', '').split())}"


def _kind(schema: Json | bool) -> str:
    match schema:
        case {"enum": choices}:
            return "|".join(map(str, choices))
        case {"anyOf": choices}:
            return "|".join(map(_kind, choices))
        case {"type": str(kind)}:
            return kind
    return "value"
