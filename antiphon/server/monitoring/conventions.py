"""A model's request and a tool's call as the attributes that OpenTelemetry's conventions for generative AI name."""

import json
from typing import Any

from yarl import URL

from antiphon.agents.events import Requested, ToolChanged
from antiphon.agents.meter import Asked
from antiphon.agents.models.attempts import Attempt
from antiphon.agents.models.protocol import Json

Attributes = dict[str, Any]


def of_request(asked: Asked, with_content: bool) -> Attributes:
    attempt, request = asked.attempt, asked.attempt.request
    read, written, estimated = attempt.tokens()
    url, reason = URL(attempt.base_url or ""), _finish_reason(asked)
    attributes = {
        "gen_ai.operation.name": "chat",
        # It names the dialect of the API, and `server.address` tells its providers apart.
        "gen_ai.provider.name": "openai" if attempt.base_url else "antiphon",
        "server.address": url.host,
        "server.port": url.port,
        "gen_ai.agent.name": asked.agent,
        "gen_ai.request.model": attempt.known_as,
        "gen_ai.request.stream": True,
        **{f"gen_ai.request.{name}": value for name, value in request.sampling.items()},
        "gen_ai.output.type": None if request.output is None else "json",
        "gen_ai.response.finish_reasons": reason and [reason],
        "gen_ai.response.time_to_first_chunk": attempt.first_output and attempt.first_output - attempt.began,
        "gen_ai.usage.input_tokens": read,
        "gen_ai.usage.output_tokens": written,
        "antiphon.usage.estimated": estimated,
        "antiphon.purpose": asked.purpose,
        "antiphon.fate": asked.fate,
    }
    if with_content:
        attributes["gen_ai.input.messages"] = _as_text([_message(each) for each in request.messages])
        attributes["gen_ai.output.messages"] = _as_text([_answer(attempt) | {"finish_reason": reason or asked.fate}])
    return {name: value for name, value in attributes.items() if value is not None}


def of_tool(request: Requested, with_content: bool) -> Attributes:
    """Bound values are left out, as they are for clients."""
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": request.name,
        "gen_ai.tool.call.id": request.id,
        "gen_ai.tool.type": "function",
    } | ({"gen_ai.tool.call.arguments": _as_text(request.arguments)} if with_content else {})


def of_outcome(outcome: ToolChanged, with_content: bool) -> Attributes:
    if with_content and outcome.status == "done":
        return {"gen_ai.tool.call.result": _as_text(outcome.result or outcome.value)}
    return {}


def _finish_reason(asked: Asked) -> str | None:
    completion = asked.attempt.completion
    if asked.fate == "failed":
        return "error"
    return "tool_call" if completion and completion.calls else "stop" if completion or asked.fate == "used" else None


def _message(message: Json) -> Json:
    if message.get("role") == "tool":
        part = {"type": "tool_call_response", "id": message.get("tool_call_id"), "response": message.get("content")}
        return {"role": "tool", "parts": [part]}
    calls = [{"id": each.get("id"), **each["function"]} for each in message.get("tool_calls") or ()]
    return {"role": message.get("role"), "parts": _parts(message.get("content"), calls)}


def _answer(attempt: Attempt) -> Json:
    calls = attempt.completion.calls if attempt.completion else ()
    made = [{"id": each.id, "name": each.name, "arguments": each.arguments} for each in calls]
    return {"role": "assistant", "parts": _parts("".join(map(str, attempt.pieces)), made)}


def _parts(text: object, calls: list[Json]) -> list[Json]:
    return [*[{"type": "text", "content": text}] * bool(text), *({"type": "tool_call"} | each for each in calls)]


def _as_text(value: object) -> str:
    """JSON can carry half an emoji, for which protobuf would drop the attribute."""
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace").decode()
