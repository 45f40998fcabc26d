"""Sessions on a scripted model, in which every prompt is checked as a strict provider would."""

import asyncio
import contextlib
import itertools
import json
import re

from antiphon import Agent, Server, ToolCall, tool
from antiphon.testing import ScriptedModel
from tests.apps import shop


def calling(name, /, **arguments):
    """Like some providers, it gives every call the same id."""
    return ToolCall(id="call_0", name=name, arguments=json.dumps(arguments))


def assert_valid(request):
    system, *messages = request.messages
    roles = [message["role"] for message in messages]
    assert system["role"] == "system"
    assert "tool" not in roles[: roles.index("user")]
    assert roles[-1] != "assistant"
    assert all(one != other or one == "tool" for one, other in itertools.pairwise(roles))
    awaited, ids = [], []
    for message in messages:
        if message["role"] == "tool":
            assert message["tool_call_id"] == awaited.pop(0)
        else:
            assert awaited == []
            awaited = [call["id"] for call in message.get("tool_calls", [])]
            ids += awaited
            assert all(re.fullmatch(r"[\w-]{1,64}", call["function"]["name"]) for call in message.get("tool_calls", []))
        assert message["content"] or awaited
    assert awaited == []
    assert len(set(ids)) == len(ids)


def results(request):
    return [message["content"] for message in request.messages if message["role"] == "tool"]


def offered(request):
    return {each["function"]["name"]: each["function"] for each in request.tools}


def brief(events):
    """What a client would see, as short strings."""
    shown = {
        "agent": lambda event: event.text,
        "tool": lambda event: f"{event.name} {event.status}",
        "confirmation": lambda event: f"? {event.text}",
        "handoff": lambda event: f"> {event.agent}",
        "error": lambda event: f"! {event.message}",
        "ended": lambda _: "ended",
    }
    return [shown[event.type](event) for event in events if event.type in shown]


class Scene:
    def __init__(self, session, model):
        self.session, self.model, self.requests = session, model, model.requests

    async def say(self, text):
        return brief([event async for event in self.session.send(text)])

    async def decide(self, approve, call=None, **options):
        return brief([event async for event in self.session.confirm(call or self.asked.call, approve, **options)])

    async def until(self, shown):
        async with asyncio.timeout(30):
            while shown not in brief(self.session.history):  # noqa: ASYNC110
                await asyncio.sleep(0.005)

    def all(self, kind):
        return [event for event in self.session.history if event.type == kind]

    @property
    def asked(self):
        return self.all("confirmation")[-1]


@contextlib.asynccontextmanager
async def scene(*answers, holding=(), clerk=None, user=None, db="sqlite://", resume=None, **settings):
    """By default one agent, `clerk`, that is in dialogue mode and is `holding` those tools and all in `tools`."""
    model = ScriptedModel(*answers)
    agent = Agent(**{"dialogue": True, "tools": [*holding, *settings.get("tools", ())]} | (clerk or {}))
    async with Server([shop(model, **{"agents": {"clerk": agent}} | settings)], db=db) as server:
        session = await server.session("shop", user=user, id=resume and resume.session.id)
        await session.wait()
        yield Scene(session, model)
    for request in model.requests:
        assert_valid(request)


def payments(seconds=0, **settings):
    """A tool `pay`, and the list of amounts that it has paid."""
    paid = []

    @tool(**settings)
    async def pay(amount: int):
        """Pay the bill."""
        paid.append(amount)
        await asyncio.sleep(seconds)
        return f"paid {amount}"

    return pay, paid


@tool(read_only=True)
async def look(seconds: float = 0):
    await asyncio.sleep(seconds)
    return "found"
