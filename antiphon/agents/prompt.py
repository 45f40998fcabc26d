"""The request that an agent's model gets, as a pure function of the app, the log and the date."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from antiphon.agents.app.definition import App
from antiphon.agents.events import AgentSaid, Event, ToolFinished, ToolsRequested, UserSaid
from antiphon.agents.handoff import handoff_tools
from antiphon.agents.models.protocol import Json, ModelRequest


def request_for(app: App, agent: str, events: Sequence[Event], now: datetime) -> ModelRequest:
    return ModelRequest(
        messages=[{"role": "system", "content": _system_prompt(app, agent, now)}, *_history(events)],
        tools=handoff_tools(app, agent),
        sampling=app.agents[agent].sampling.model_dump(exclude_none=True),
    )


def _system_prompt(app: App, name: str, now: datetime) -> str:
    """It has the date but not the time, because a prefix that stays the same is cached by the model's server."""
    agent, today = app.agents[name], now.astimezone(ZoneInfo(app.timezone))
    parts = [
        agent.role and f"Your role: {agent.role}",
        agent.goal and f"Your goal: {agent.goal}",
        agent.instructions,
        f"Today is {today:%A}, {today.day} {today:%B %Y}.",
    ]
    return "\n".join(part.strip() for part in parts if part)


def _history(events: Sequence[Event]) -> list[Json]:
    """Neighbours of one role are joined and empty replies left out, since some providers refuse both."""
    messages: list[Json] = []

    def add(role: str, text: str, fields: Json, separator: str = "\n") -> None:
        if not messages or messages[-1]["role"] != role:
            messages.append({"role": role, "content": None})
        last = messages[-1]
        last |= fields | {"content": separator.join(filter(None, (last["content"], text))) or None}

    for event in events:
        match event:
            case UserSaid():
                add("user", event.text, {}, " " if event.spoken else "\n")
            case AgentSaid() if event.text:
                add("assistant", event.text, event.extra)
            case ToolsRequested():
                calls = [
                    call.extra
                    | {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                    for call in event.calls
                ]
                add("assistant", "", event.extra | {"tool_calls": calls})
            case ToolFinished():
                messages.append({"role": "tool", "tool_call_id": event.call, "content": event.result})
    return messages
