"""Where a conversation stands, as a pure function of its app and its log."""

from collections.abc import Sequence
from dataclasses import dataclass

from antiphon.agents.app.definition import App
from antiphon.agents.events import AgentSaid, Event, HandedOff, ToolFinished, ToolsRequested, UserSaid


@dataclass(frozen=True)
class Position:
    agent: str
    """The agent that has the conversation."""
    steps: int
    """The rounds of tool calls since the user last spoke."""
    reply_owed: bool


def position(app: App, events: Sequence[Event]) -> Position:
    agent, steps, answered = app.first_agent, 0, False
    for event in events:
        match event:
            case UserSaid():
                if answered and not app.agents[agent].dialogue:
                    agent = app.first_agent
                steps, answered = 0, False
            case AgentSaid():
                answered = bool(event.text)
            case ToolsRequested():
                steps, answered = steps + 1, False
            case HandedOff():
                agent = event.agent
    return Position(agent, steps, bool(events) and isinstance(events[-1], UserSaid | ToolFinished | HandedOff))
