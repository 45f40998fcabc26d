"""Handoffs, which the model sees as the tools `transfer_to_<agent>`."""

import dataclasses
import json

from antiphon.agents.app.definition import App
from antiphon.agents.events import Event, HandedOff, ToolFinished, ToolsRequested
from antiphon.agents.models.protocol import Completion, Json

_PREFIX = "transfer_to_"


def handoff_tools(app: App, agent: str) -> list[Json]:
    return [
        {
            "type": "function",
            "function": {
                "name": _PREFIX + other,
                "description": f"Pass the conversation to the agent `{other}`. {app.agents[other].goal}".strip(),
                "parameters": {"type": "object", "properties": {}},
            },
        }
        for other in app.handoffs_of(agent)
    ]


def settle_calls(app: App, agent: str, reply: str, completion: Completion) -> list[Event]:
    """The request, a result for each of its calls, and the handoff if there is one."""
    targets = {_PREFIX + other: other for other in app.handoffs_of(agent)}
    calls, results = [], []
    handoffs: list[Event] = []
    for call in completion.calls:
        fault = _fault_in(call.arguments)
        # Some servers parse the arguments in the history, and would refuse every later request.
        calls.append(dataclasses.replace(call, arguments="{}") if fault else call)
        if call.name not in targets:
            fault = f"there is no tool `{call.name}`"
        elif handoffs:
            fault = "the conversation has already been passed on"
        if fault:
            results.append(ToolFinished(call=call.id, status="failed", result=f"Error: {fault}."))
        else:
            result = f"You are now `{targets[call.name]}`. Answer the user's last message."
            results.append(ToolFinished(call=call.id, status="done", result=result))
            handoffs.append(HandedOff(agent=targets[call.name]))
    return [ToolsRequested(reply=reply, agent=agent, calls=tuple(calls), extra=completion.extra), *results, *handoffs]


def _fault_in(arguments: str) -> str | None:
    try:
        return None if isinstance(json.loads(arguments), dict) else "the arguments should be a JSON object"
    except (ValueError, RecursionError) as error:
        return f"the arguments are not valid JSON ({error})"
