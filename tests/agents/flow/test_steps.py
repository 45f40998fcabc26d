"""A flow moves through its agents and fixed steps."""

import asyncio

import pytest

from antiphon import Agent
from antiphon.testing import ScriptedModel
from tests.agents.scenes import brief, calling, look, offered, results, scene
from tests.apps import dialogue, shop
from tests.virtual_time import in_virtual_time

GOODBYE = {"bye": {"say": "Goodbye.", "next": "done"}, "done": {"end": True}}
TOPIC = {"type": "object", "properties": {"topic": {"enum": ["hats", "shoes"]}}, "required": ["topic"]}


async def test_an_agent_without_dialogue_handles_one_message_and_the_flow_moves_on():
    async with scene("Until six.", agents={"clerk": Agent(next="bye")}, steps=GOODBYE) as talk:
        assert await talk.say("Open?") == ["Until six.", "Goodbye.", "ended"]
        assert "finish" not in offered(talk.requests[0])


async def test_a_dialogue_lasts_until_finish_and_passes_on_its_result():
    steps = GOODBYE | {"bye": {"say": "Goodbye, {{ previous }}.", "next": "done"}}
    async with scene("Name?", calling("finish", result="Ann"), clerk={"next": "bye"}, steps=steps) as talk:
        assert await talk.say("Hi") == ["Name?"]
        assert await talk.say("Ann") == ["Goodbye, Ann.", "ended"]


async def test_finish_beside_another_call_waits_for_its_result():
    answers = [[calling("look"), calling("finish")], calling("finish")]
    async with scene(*answers, holding=[look], clerk={"next": "bye"}, steps=GOODBYE) as talk:
        assert await talk.say("Hi") == ["look running", "look done", "Goodbye.", "ended"]
        assert "call `finish` alone" in results(talk.requests[1])[1]


async def test_a_flow_runs_from_the_start_of_its_session_until_it_needs_the_user():
    agents = {"poet": Agent(query="Greet {{ user.name }}", next="clerk"), "clerk": Agent()}
    steps = {"hello": {"say": "Welcome.", "next": "poet"}}
    async with scene("Hail, Ann.", "Six.", agents=agents, steps=steps, start="hello", user={"name": "Ann"}) as talk:
        assert brief(talk.session.history) == ["Welcome.", "Hail, Ann."]
        assert dialogue(talk.requests[0]) == [("assistant", "Welcome."), ("user", "Greet Ann")]
        assert await talk.say("Open?") == ["Six."]


async def test_a_flow_that_has_run_out_starts_again_with_its_history():
    agents = {"first": Agent(next="second"), "second": Agent()}
    async with scene("1", "2", "3", "4", agents=agents) as talk:
        assert await talk.say("A") + await talk.say("B") == ["1", "2", "3", "4"]

    assert [event.agent for event in talk.all("agent")] == ["first", "second"] * 2
    assert dialogue(talk.requests[2]) == [("user", "A"), ("assistant", "1\n2"), ("user", "B")]


async def test_a_cycle_waits_for_the_next_message():
    steps = {"more": {"say": "Anything else?", "next": "clerk"}}
    async with scene("1", "2", agents={"clerk": Agent(next="more")}, steps=steps) as talk:
        assert await talk.say("A") + await talk.say("B") == ["1", "Anything else?", "2", "Anything else?"]


async def test_a_say_step_after_a_dialogue_opens_the_next_one():
    agents = {"order": Agent(dialogue=True, next="ask"), "address": Agent(dialogue=True)}
    steps = {"ask": {"say": "Where to?", "next": "address"}}
    async with scene(calling("finish"), "Noted.", agents=agents, steps=steps) as talk:
        assert await talk.say("One hat") == ["Where to?"]
        assert await talk.say("Leeds") == ["Noted."]


async def test_a_cycle_that_never_needs_the_user_is_stopped():
    async with scene(start="again", steps={"again": {"say": "Again.", "next": "again"}}) as talk:
        assert brief(talk.session.history)[100:] == ["! The flow took 100 steps without needing the user."]


async def test_a_query_replaces_the_message_which_is_never_itself_rendered():
    async with scene("Bonjour", agents={"clerk": Agent(query="Translate: {{ message }}")}) as talk:
        await talk.say("Hello {{ 7 * 7 }}")

    assert [dialogue(request) for request in talk.requests] == [[("user", "Translate: Hello {{ 7 * 7 }}")]]


async def test_a_query_is_ignored_in_dialogue_mode():
    async with scene("Hi", clerk={"query": "Other"}) as talk:
        await talk.say("Hello")

    assert dialogue(talk.requests[0]) == [("user", "Hello")]


async def test_only_the_next_step_sees_the_answer_of_an_agent_that_does_not_reply():
    agents = {"notes": Agent(reply=False, next="clerk"), "clerk": Agent(next="last"), "last": Agent()}
    async with scene("SECRET", "Hello.", "Bye.", agents=agents) as talk:
        events = [event async for event in talk.session.send("Hi")]

    assert [event.text for event in events if event.type == "delta"] == ["Hello.", "Bye."]
    assert ["SECRET" in str(request.messages) for request in talk.requests] == [False, True, False]


@pytest.mark.parametrize("first", ['{"topic": "gloves"}', "Hats, I think", ""])
async def test_a_structured_answer_is_validated_and_retried_once(first):
    agents, steps = {"sort": Agent(output=TOPIC, next="tell")}, {"tell": {"say": "About {{ steps.sort.topic }}."}}
    async with scene(first, '```json\n{"topic": "hats"}\n```', agents=agents, steps=steps) as talk:
        assert await talk.say("A hat") == ["About hats."]

    assert talk.requests[0].output == TOPIC
    assert "does not fit" in talk.requests[1].messages[-1]["content"]


async def test_a_structured_answer_that_is_wrong_twice_fails_and_the_session_goes_on():
    agents, steps = {"sort": Agent(output=TOPIC, next="tell")}, {"tell": {"say": "{{ previous.topic }}"}}
    async with scene("{}", "{}", '{"topic": "shoes"}', agents=agents, steps=steps) as talk:
        assert await talk.say("Hi") == ["! The answer of `sort` did not fit its schema, twice."]
        assert await talk.say("Shoes") == ["shoes"]


@in_virtual_time
async def test_a_message_that_comes_after_the_last_step_that_reads_one_starts_the_flow_again():
    agents = {"clerk": Agent(next="notes"), "notes": Agent(query="Note {{ previous }}", reply=False)}
    async with scene("1", asyncio.Event(), "noted", "2", "noted", agents=agents) as talk:
        first = asyncio.create_task(talk.say("A"))
        await asyncio.sleep(1)

        assert await talk.say("B") == ["2"]
        await first


async def test_ask_user_stops_for_an_answer_across_a_restart(db):
    settings = {"agents": {"clerk": Agent(tools=["ask_user"], next="bye")}, "steps": GOODBYE, "db": db}
    async with scene(calling("ask_user", question="Which size?"), **settings) as before:
        assert await before.say("A hat") == ["Which size?"]

    async with scene("Size 7 it is.", resume=before, **settings) as talk:
        assert await talk.say("7") == ["Size 7 it is.", "Goodbye.", "ended"]

    assert results(talk.requests[0]) == ["The user answered: 7"]


async def test_a_program_can_follow_a_session_to_its_end():
    async def follow(session):
        return brief([event async for event in session.follow()])

    async with scene("Until six.", agents={"clerk": Agent(next="bye")}, steps=GOODBYE) as talk:
        followed, _ = await asyncio.gather(follow(talk.session), talk.say("Open?"))

    assert followed == ["Until six.", "Goodbye.", "ended"]


@in_virtual_time
async def test_a_step_that_is_interrupted_gets_the_new_message_before_the_flow_moves_on():
    answers = [["I will pay", asyncio.Event()], "Fifty it is."]
    async with scene(*answers, agents={"clerk": Agent(next="bye")}, steps=GOODBYE) as talk:
        first = asyncio.create_task(talk.say("Pay"))
        await asyncio.sleep(1)

        assert await talk.say("Make it fifty") == ["Fifty it is.", "Goodbye.", "ended"]
        await first


async def test_a_client_sets_only_the_variables_that_the_app_declares(serve):
    model = ScriptedModel("Hi.")
    running = await serve(shop(model, greeting="On {{ vars.page }}.", channels={"web": {"vars": ["page"]}}))
    client = await running.connect(vars={"page": "hats", "admin": True})

    assert (await client.next("agent"))["text"] == "On hats."
    await client.ask("Hello")
    assert model.requests[0].messages[0]["content"].endswith('Variables: {"page": "hats"}')
