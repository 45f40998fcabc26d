"""What a model writes: its stream, its thinking, its calls and its answers in JSON."""

import json
import re

from antiphon import AntiphonError
from antiphon.agents import unspoken
from antiphon.agents.models.chunks import NOT_A_COMPLETION, Chunks
from antiphon.agents.models.local.answer import Answer
from antiphon.agents.models.local.prompted import Prompted
from antiphon.agents.models.protocol import Completion, ModelRequest
from antiphon.agents.models.thinking import Thinking
from antiphon.agents.schemas import fault_in, normalised
from antiphon.agents.tools import requests
from antiphon.agents.tools.protocol import ToolError
from bench.fuzzing.mutation import pieces_of
from bench.fuzzing.trial import Target

_PROPERTIES = {
    "id": {"type": "string", "pattern": "^[0-9]+$"},
    "sum": {"multipleOf": 0.01},
    "tags": {"uniqueItems": True},
}
_SCHEMA = {"type": "object", "properties": _PROPERTIES}
_ARGUMENTS = '{"id": "12", "sum": 5.0, "tags": ["a", {"b": null}]}'


def _chunks(text: str) -> None:
    chunks = Chunks()
    try:
        stream = list(json.loads(text)["stream"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return  # The client library reads the JSON.
    assert all(isinstance(chunks.add(chunk), str) for chunk in stream)
    _, completion = chunks.finish()
    assert all(isinstance(each, str) for call in completion.calls for each in (call.id, call.name, call.arguments))
    json.dumps(
        [(each.id, each.name, each.arguments, each.extra) for each in completion.calls], ensure_ascii=False
    ).encode()


def _thinking(text: str) -> None:
    thinking = Thinking()
    shown = "".join(map(thinking.remove, pieces_of(text))) + thinking.finish()
    assert shown == re.sub(r"(?s)<think>.*?(</think>|\Z)", "", text)


def _prompted_answer(text: str) -> None:
    """The user is given the reply's text, however it streams."""
    answer = Answer("reply")
    said = "".join(map(answer.add, pieces_of(text)))
    if not answer.finish(Completion()).calls and (whole := answer._object(whole=True).get("reply")):
        assert said == whole or not isinstance(whole, str) or text.count('"reply"') > 1


def _examples(text: str) -> None:
    tool = {"function": {"name": "find", "parameters": _SCHEMA}}
    Prompted(ModelRequest(messages=[{"role": "system", "content": text}], tools=[tool])).request()


def _arguments(text: str) -> None:
    if not fault_in(arguments := requests._parse(text), _SCHEMA):
        json.dumps(normalised(arguments, _PROPERTIES), allow_nan=False, ensure_ascii=False).encode()


def _output(text: str) -> None:
    value, fault = unspoken._read(text, _SCHEMA)
    json.dumps(fault or value, allow_nan=False, ensure_ascii=False).encode()


def _delta(finish_reason: str | None = None, **delta: object) -> dict[str, object]:
    return {"choices": [{"delta": delta, "finish_reason": finish_reason}]}


_STREAM = [
    _delta(role="assistant", content="<think>a</think>Hello", reasoning_details=[{"text": "a"}]),
    _delta(tool_calls=[{"index": 0, "id": "a", "function": {"name": "find", "arguments": '{"id"'}, "more": 1}]),
    _delta("tool_calls", tool_calls=[{"index": 0, "function": {"arguments": ": 1}"}}]),
    {"usage": {"prompt_tokens": 10, "completion_tokens": 2}},
]
TARGETS = [
    Target("models' chunks", _chunks, [json.dumps({"stream": _STREAM})], (AntiphonError, *NOT_A_COMPLETION)),
    Target("thinking", _thinking, ["<think>a < b</think>So <b>it</b> is<think>", "1 <thin 2 </think>"]),
    # The embedded model's context bounds its answer.
    Target(
        "prompted answers",
        _prompted_answer,
        ['{"reply": "A \\"b\\"\\n\\ud83d\\ude00"}', '{"find": {"id": 1}}', "Hi"],
        longest=8000,
    ),
    Target(
        "examples in instructions",
        _examples,
        ['Be brief.\nExamples:\nUser: a\nReply: b\nUser: c\nCall: find {"id": 1}\n'],
    ),
    Target("tools' arguments", _arguments, [_ARGUMENTS], (ToolError,)),
    Target("answers in JSON", _output, [_ARGUMENTS, f"```json\n{_ARGUMENTS}\n```"]),
]
