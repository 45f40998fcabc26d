"""Answers that no user sees: those of silent agents, sub-agents, the judge of confirmations and the summariser."""

import asyncio
import dataclasses

from pydantic import JsonValue

from antiphon.agents.cast import Cast
from antiphon.agents.draft import Draft
from antiphon.agents.errors import AntiphonError
from antiphon.agents.json_text import read_json, unfenced
from antiphon.agents.models.protocol import Completion, Json
from antiphon.agents.schemas import fault_in


async def think(cast: Cast, draft: Draft) -> tuple[JsonValue, Completion]:
    """The draft's text, or its value if the request has a schema. Cancelling is safe."""
    completion, request = await _finished(draft), draft.sent
    assert request
    if request.output is None:
        if not (draft.text.strip() or completion.calls):
            raise AntiphonError("empty_reply", "The model's answer was empty.")
        return draft.text.strip(), completion
    value, fault = _read(draft.text, request.output)
    if fault:
        correction = [
            {"role": "assistant", "content": draft.text.strip() or "null"},
            {"role": "user", "content": f"That does not fit the schema: {fault}. Answer again with only the JSON."},
        ]
        again = dataclasses.replace(request, messages=[*request.messages, *correction])
        draft = cast.draft(draft.agent, again, draft.deadline - asyncio.get_running_loop().time(), draft.report)
        await _finished(draft)
        value, fault = _read(draft.text, request.output)
    if fault:
        # The fault quotes the answer, which is not for the user.
        raise AntiphonError(
            "bad_output", f"The answer of `{draft.agent}` did not fit its schema, twice."
        ) from ValueError(fault)
    return value, Completion()


async def _finished(draft: Draft) -> Completion:
    draft.adopt()
    try:
        async for _ in draft.pieces():
            pass
    except asyncio.CancelledError:
        draft.stop()
        raise
    if not isinstance(draft.outcome, Completion):
        raise draft.outcome or AntiphonError("model_failed", "The model's answer was stopped.")
    return draft.outcome


def _read(text: str, schema: Json) -> tuple[JsonValue, str | None]:
    try:
        value = read_json(unfenced(text))
    except ValueError as error:
        return None, f"it is not JSON ({error})"
    return value, fault_in(value, schema)
