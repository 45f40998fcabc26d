"""An agent's limits, counted from a user's message to the reply."""

import asyncio

from antiphon import AntiphonError, tool
from tests.agents.scenes import brief, calling, look, payments, scene
from tests.virtual_time import in_virtual_time


async def test_five_steps_are_allowed_and_the_count_starts_again_with_each_message():
    async with scene(*[calling("look")] * 11, "Found.", holding=[look]) as talk:
        first = await talk.say("Go")

        assert (first.count("look done"), first[-1]) == (5, "! Sequential tool calls limit exceeded")
        assert (await talk.say("Again"))[-1] == "Found."


async def test_repeats_of_one_tool_count_once_and_too_many_tools_run_none():
    pay, paid = payments()
    answers = [[calling("look")] * 3, [calling("look"), calling("pay", amount=1)]]
    async with scene(*answers, holding=[look, pay], clerk={"limits": {"tools_per_step": 1}}) as talk:
        shown = await talk.say("Go")

    assert (shown.count("look done"), shown[-1], paid) == (3, "! Unique tool calls limit exceeded", [])


@in_virtual_time
async def test_the_time_of_tools_counts_and_a_write_that_outlasts_it_is_still_told():
    pay, paid = payments(seconds=8)
    answers = [calling("look", seconds=4), calling("pay", amount=1), "It is paid."]
    async with scene(*answers, holding=[look, pay], clerk={"limits": {"seconds": 10}}) as talk:
        assert (await talk.say("Go"))[-1] == "! Total response timeout exceeded"
        assert round(asyncio.get_running_loop().time()) == 10
        await asyncio.sleep(5)

        assert (brief(talk.session.history)[-2:], paid) == (["pay done", "It is paid."], [1])


@in_virtual_time
async def test_waiting_for_a_person_does_not_count():
    pay, _ = payments(confirm="Pay?")
    async with scene(calling("pay", amount=1), "Paid.", holding=[pay], clerk={"limits": {"seconds": 5}}) as talk:
        await talk.say("Go")
        await asyncio.sleep(600)

        assert (await talk.decide(True))[-1] == "Paid."


@in_virtual_time
async def test_retries_are_not_steps():
    busy = AntiphonError("model_unavailable", "Busy.")
    async with scene(
        busy, busy, calling("look"), busy, "Found.", holding=[look], clerk={"limits": {"steps": 1}}
    ) as talk:
        assert (await talk.say("Go"))[-1] == "Found."


@in_virtual_time
async def test_an_app_can_word_a_limit_its_own_way_and_the_log_keeps_the_cause():
    async with scene(asyncio.Event(), phrases={"limit_exceeded": "That took too long."}) as talk:
        assert await talk.say("Go") == ["! That took too long."]

    assert talk.all("error")[0].cause == "Total response timeout exceeded"


async def test_a_flood_of_calls_is_refused_at_once():
    ran = []
    note = tool(name="note", read_only=True)(lambda: ran.append(1))
    async with scene([calling("note")] * 101, holding=[note]) as talk:
        assert (await talk.say("Go"), ran) == (["! The model made more than 100 tool calls at once."], [])
