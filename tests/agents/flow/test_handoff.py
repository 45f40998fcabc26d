"""Agents pass the conversation on, and ask each other."""

import asyncio

import pytest

from antiphon import Agent
from tests.agents.scenes import brief, calling, look, offered, payments, results, scene
from tests.virtual_time import in_virtual_time


def pair(**desk):
    return {
        "desk": Agent(dialogue=True, handoffs="*", **desk),
        "loans": Agent(goal="Lend money", dialogue=True, handoffs="*"),
    }


async def test_the_model_chooses_by_goals_and_the_new_agent_keeps_the_conversation():
    async with scene(calling("transfer_to_loans"), "How much?", "Fine.", agents=pair()) as talk:
        assert await talk.say("A loan") + await talk.say("Ten") == ["> loans", "How much?", "Fine."]

    assert "Lend money" in offered(talk.requests[0])["transfer_to_loans"]["description"]
    assert [event.agent for event in talk.all("agent")] == ["loans", "loans"]


@pytest.mark.parametrize("order", [1, -1])
@in_virtual_time
async def test_a_handoff_and_a_slow_tool_in_one_step_both_take_effect(order):
    pay, paid = payments(seconds=5)
    calls = [calling("transfer_to_loans"), calling("pay", amount=3)][::order]
    async with scene(calls, "Paid, and here.", agents=pair(tools=[pay])) as talk:
        assert await talk.say("Go") == ["> loans", "pay running", "pay done", "Paid, and here."]

    assert (paid, [event.agent for event in talk.all("agent")]) == ([3], ["loans"])
    assert "paid 3" in results(talk.requests[1])


async def test_agents_cannot_pass_a_user_round_for_ever():
    async with scene(lambda request: calling(next(iter(offered(request)))), agents=pair()) as talk:
        assert await talk.say("Go") == ["> loans", "> desk", "! Sequential tool calls limit exceeded"]

    assert "answer it yourself" in results(talk.requests[-1])[-1]


def team(*tools, **boss):
    expert = Agent(goal="Know bills", tools=[*tools, "ask_user"], handoffs=["boss"])
    return {"boss": Agent(dialogue=True, tools=["expert"], **boss), "expert": expert}


async def test_a_sub_agent_answers_its_parent_and_never_speaks_or_hands_off():
    answers = [calling("expert", task="Find it"), ["Looking.", calling("look")], "It is 5.", "Five."]
    async with scene(*answers, agents=team(look)) as talk:
        assert await talk.say("Hi") == ["expert running", "look running", "look done", "expert done", "Five."]

    assert list(offered(talk.requests[1])) == ["look"]
    assert talk.requests[1].messages[-1]["content"].endswith("Find it")
    assert results(talk.requests[-1])[-1] == "It is 5."


async def test_a_sub_agents_confirmation_reaches_the_user_and_survives_a_restart(db):
    pay, paid = payments(confirm="Pay {{ args.amount }}?")
    async with scene(calling("expert", task="Pay"), calling("pay", amount=5), agents=team(pay), db=db) as before:
        assert await before.say("Hi") == ["expert running", "? Pay 5?"]

    async with scene("Paid it.", "All paid.", agents=team(pay), db=db, resume=before) as talk:
        assert await talk.say("Yes") == ["pay running", "pay done", "expert done", "All paid."]

    assert paid == [5]


@in_virtual_time
async def test_a_sub_agent_shares_its_parents_deadline():
    async with scene(calling("expert", task="Think"), asyncio.Event(), agents=team(limits={"seconds": 3})) as talk:
        assert "! Total response timeout exceeded" in await talk.say("Hi")
        await asyncio.sleep(0.1)

        assert "expert failed" in brief(talk.session.history)
        assert asyncio.get_running_loop().time() < 4


async def test_a_sub_agent_over_its_limit_fails_only_its_own_call():
    def answer(request):
        return calling("look") if "look" in offered(request) else "It could not."

    async with scene(calling("expert", task="Loop"), answer, agents=team(look)) as talk:
        assert (await talk.say("Hi"))[-2:] == ["expert failed", "It could not."]

    assert results(talk.requests[-1])[-1] == "Error: Sequential tool calls limit exceeded"


async def test_sub_agents_nest_three_deep():
    agents = {name: Agent(tools=[below] if below else []) for name, below in zip("abcd", [*"bcd", None], strict=True)}
    answers = [*(calling(name, task="Ask") for name in "bcd"), "d", "c", "b", "a"]
    async with scene(*answers, agents=agents) as talk:
        assert (await talk.say("Hi"))[3:] == ["d done", "c done", "b done", "a"]


async def test_an_agent_does_not_answer_again_a_message_that_it_passed_on():
    agents = {"desk": Agent(dialogue=True, handoffs=["bills"]), "bills": Agent(next="desk")}
    async with scene(calling("transfer_to_bills"), "Paid.", "Bye.", agents=agents) as talk:
        assert await talk.say("Pay") + await talk.say("Thanks") == ["> bills", "Paid.", "Bye."]


@pytest.mark.parametrize("how", ["deadline", "interrupt", "end"])
@in_virtual_time
async def test_a_sub_agent_starts_nothing_once_its_parent_has_been_stopped(how):
    pay, paid = payments()
    answers = [calling("expert", task="Pay"), calling("look", seconds=3), calling("pay", amount=5)]
    async with scene(*answers, agents=team(look, pay, limits={"seconds": 2 if how == "deadline" else 60})) as talk:
        asking = asyncio.create_task(talk.say("Hi"))
        await asyncio.sleep(1)
        if how != "deadline":
            await (talk.session.interrupt() if how == "interrupt" else talk.session._session.end("hung_up"))
        await asking
        await asyncio.sleep(10)

        assert (brief(talk.session.history)[-2:], paid) == (["look done", "expert failed"], [])
