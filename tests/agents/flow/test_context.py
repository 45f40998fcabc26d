"""What an agent sees of the conversation."""

import asyncio

import pytest

from antiphon import Agent, ToolContext, tool
from antiphon.agents.flow.history import estimate_tokens
from tests.agents.scenes import calling, look, results, scene
from tests.apps import dialogue
from tests.client import eventually


@tool(read_only=True)
def identify(context: ToolContext):
    context.vars["customer"] = "Ann"
    return "PRIVATE"


@pytest.mark.parametrize("shared", [True, False])
async def test_the_dialogue_is_always_seen_and_others_calls_and_variables_only_when_shared(shared):
    agents = {
        "desk": Agent(dialogue=True, tools=[identify], handoffs=["loans"]),
        "loans": Agent(dialogue=True, tools=[look], context={"shared": shared}),
    }
    answers = [calling("identify"), "Hello.", calling("transfer_to_loans"), calling("look"), "Yes."]
    async with scene(*answers, agents=agents) as talk:
        await talk.say("Hi")
        await talk.say("A loan?")

    seen = str(talk.requests[-1].messages)
    assert [text in seen for text in ("Hello.", "found", "PRIVATE", "Ann")] == [True, True, shared, shared]


@pytest.mark.parametrize("limit", range(16))
async def test_no_history_limit_splits_a_call_from_its_result(limit):
    answers = [[calling("look")] * 3, [calling("look")] * 2, "Done."] * 3
    async with scene(*answers, holding=[look], clerk={"context": {"last_messages": limit}}, greeting="Hi.") as talk:
        for text in "ABC":
            await talk.say(text)

    before_any_call, last = dialogue(talk.requests[6]), dialogue(talk.requests[-1])
    assert len(before_any_call) == (20 if limit == 0 else 10 if limit >= 10 else 1)
    assert (last[-8], len(results(talk.requests[-1])) % 5) == (("user", "C"), 0)


async def test_a_request_stays_within_its_budget_of_tokens():
    async with scene(lambda _: "word " * 40, clerk={"context": {"tokens": 300}}) as talk:
        for number in range(10):
            await talk.say(f"Message {number}")

    assert estimate_tokens(talk.requests[-1].messages) <= 300
    assert [text for role, text in dialogue(talk.requests[-1]) if role == "user"][-2:] == ["Message 8", "Message 9"]


async def test_what_no_longer_fits_is_summarised_without_holding_up_a_reply(db):
    written = asyncio.Event()

    def answer(request):
        return [written, "The user is Ann."] if "Summarise" in request.messages[0]["content"] else "Right."

    settings = {"clerk": {"context": {"last_messages": 6, "summary": True}}, "db": db}
    async with scene(answer, **settings) as before:
        for text in ("I am Ann", "B", "C", "D"):
            assert await before.say(text) == ["Right."]
        written.set()
        await eventually(lambda: before.all("summarised"))

    async with scene(answer, resume=before, **settings) as talk:
        await talk.say("E")

    [summarised] = [request for request in before.requests if "Summarise" in request.messages[0]["content"]]
    assert "I am Ann" in summarised.messages[1]["content"]
    assert "The user is Ann." in talk.requests[0].messages[0]["content"]
    assert [text for role, text in dialogue(talk.requests[0]) if role == "user"] == ["C", "D", "E"]
