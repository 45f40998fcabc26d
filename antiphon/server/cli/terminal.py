"""How a conversation reads in a terminal."""

import json
import re

import click

from antiphon.agents import events

# A model's text must not be able to drive the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(text: str, *, err: bool = False) -> None:
    click.echo(_CONTROL.sub("", text), nl=False, err=err)


def line_for(event: events.Event | events.Notice) -> str:
    """Empty for what a person need not see."""
    match event:
        case events.UserSaid():
            return f"> {event.text}"
        case events.AgentSaid():
            return event.text
        case events.ToolChanged():
            return f"[{event.name}: {event.status}]"
        case events.ConfirmationAsked():
            whose = "your yes or no" if event.by == "user" else "an operator"
            return f"{event.text}\n[{event.tool} {_exactly(event.arguments)} waits for {whose}]"
        case events.HandedOff():
            return f"[{event.agent} takes over]"
        case events.Failed() | events.Trouble():
            return f"Error: {event.message}"
        case events.Ended():
            return "[The conversation has ended]"
    return ""


def _exactly(value: object) -> str:
    """What cannot be seen, or would reorder its neighbours, is written as its escape."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)
