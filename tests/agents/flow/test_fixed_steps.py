"""The steps that no model plays, in conversations."""

import asyncio
import json
from datetime import datetime, timedelta

import pytest

from antiphon import Agent, ToolContext, ToolError, tool
from tests.agents.scenes import brief, payments, scene
from tests.apps import dialogue
from tests.telephone.exchange import inbound
from tests.virtual_time import in_virtual_time


def flow(*answers, agents=None, tools=None, settings=None, **steps):
    return scene(
        *answers, agents=agents or {}, tools=tools or {}, steps=steps, start=next(iter(steps)), **settings or {}
    )


def said(talk):
    return brief(each for each in talk.session.history if each.type != "tool")


async def test_a_flow_with_no_agent_asks_computes_branches_and_ends():
    async with flow(
        name={"ask": "How many?", "next": "total"},
        total={"set": {"total": "{{ number(previous) * vars.price }}"}, "next": "choose"},
        choose={"branch": [{"when": "vars.total > 100", "next": "dear"}], "next": "name"},
        dear={"say": "{{ vars.total }} for {{ previous }}.", "next": "off"},
        off={"say": "Never", "enabled": False, "next": "done"},
        done={"end": True},
        settings={"vars": {"price": 30}},
    ) as talk:
        assert said(talk) == ["How many?"]
        assert await talk.say("2") == ["How many?"]
        assert await talk.say("4") == ["120 for 4.", "ended"]


async def test_a_cycle_that_a_branch_closes_goes_on_until_a_structured_answer_ends_it():
    verdict = {"type": "object", "properties": {"good": {"type": "boolean"}}}
    agents = {"writer": Agent(reply=False, next="critic"), "critic": Agent(output=verdict, next="check")}
    answers = [each for number in range(4) for each in (f"Draft {number}", json.dumps({"good": number == 3}))]
    steps = {
        "check": {"branch": [{"when": "{{ steps.critic.good }}", "next": "show"}], "next": "writer"},
        "show": {"say": "{{ steps.writer }}"},
    }
    async with scene(*answers, agents=agents, steps=steps) as talk:
        assert await talk.say("Write") == ["Draft 3"]
    assert 'The result of the step `critic`: {"good": false}' in talk.requests[2].messages[0]["content"]


async def test_a_cycle_stops_at_the_step_limit_which_no_on_error_catches():
    async with flow(again={"set": {"n": 1}, "next": "again", "on_error": "again"}, settings={"max_steps": 7}) as talk:
        assert said(talk) == ["! The flow took 7 steps without needing the user."]


async def test_loops_nest_collect_answers_and_can_be_left():
    async with flow(
        rows={"for_each": [[1, 2], [], [3, 9, 4]], "do": "cells", "next": "show"},
        cells={"for_each": "item", "do": "test", "next": "row"},
        test={"branch": [{"when": "item > 5", "next": "row"}], "next": "cell"},
        cell={"say": "{{ steps.rows.index }}:{{ item }}"},
        row={"say": "{{ steps.cells | select | join('+') or 'none' }}"},
        show={"say": "{{ steps.rows }}"},
        settings={"max_steps": 6},
    ) as talk:
        assert said(talk) == ["0:1", "0:2", "0:1+0:2", "none", "2:3", "2:3", '["0:1+0:2", "none", "2:3"]']


async def test_an_agent_in_a_loop_is_told_each_item_and_a_tools_data_stays_whole():
    @tool(read_only=True)
    def orders():
        return [{"id": "007", "note": "x" * 9000}, {"id": "2"}, {"id": "3"}]

    async with flow(
        lambda request: request.messages[0]["content"].partition('"id": "')[2].partition('"')[0],
        agents={"read": Agent(reply=False)},
        tools={"orders": orders},
        fetch={"tool": "orders", "next": "each"},
        each={"for_each": "{{ previous }}", "do": "read", "next": "show"},
        show={"say": "{{ previous | join(' ') }}"},
    ) as talk:
        assert said(talk) == ["007 2 3"]


@pytest.mark.parametrize(
    ("error", "tries", "code"), [(ToolError("Busy"), 3, "step_failed"), (TimeoutError(), 1, "outcome_unknown")]
)
@in_virtual_time
async def test_a_failure_is_tried_again_under_one_key_unless_it_may_have_written(error, tries, code):
    keys = []

    @tool(confirm=False)
    async def book(context: ToolContext):
        keys.append(context.call)
        raise error

    async with flow(
        tools={"book": book},
        booking={"tool": "book", "retries": 2, "on_error": "sorry"},
        sorry={"say": "{{ steps.booking.code }} {{ steps.booking.error | length > 3 }}"},
    ) as talk:
        assert said(talk) == [f"{code} true"]
    assert keys == keys[:1] * tries


@in_virtual_time
async def test_an_agent_is_tried_again_and_then_gives_way_to_its_on_error():
    agents = {"clerk": Agent(retries=1, on_error="sorry")}
    async with scene(
        " ", "Fine.", " ", " ", agents=agents, steps={"sorry": {"say": "{{ steps.clerk.error }}"}}
    ) as talk:
        assert await talk.say("One") == ["Fine."]
        assert await talk.say("Two") == ["The model's answer was empty."]


async def test_a_steps_call_is_confirmed_like_any_other_and_a_no_stops_the_flow():
    pay, paid = payments(confirm="Pay {{ args.amount }}?")
    async with flow(
        tools={"pay": pay},
        paying={"tool": "pay", "args": {"amount": 5}, "retries": 3, "next": "thanks"},
        thanks={"say": "{{ previous }}"},
    ) as talk:
        assert await talk.say("What for") == ["pay declined", "? Pay 5?"]
        assert await talk.say("no") == ["pay declined", "! That has not been done."]
        assert await talk.say("Again") == ["? Pay 5?"]
        assert await talk.decide(True) == ["pay running", "pay done", "paid 5"]
    assert paid == [5]


@in_virtual_time
async def test_messages_during_a_call_or_a_wait_repeat_neither_and_reach_the_next_agent(monkeypatch):
    class Tomorrow(datetime):
        now = staticmethod(lambda zone: datetime.now(zone) + timedelta(days=1))

    pay, paid = payments(5, confirm=False)
    async with flow(
        "Here.",
        agents={"clerk": Agent(dialogue=True)},
        tools={"pay": pay},
        begin={"ask": "Ready?", "next": "paying"},
        paying={"tool": "pay", "args": {"amount": 5}, "next": "pause"},
        pause={"wait": "1h", "next": "clerk"},
    ) as talk:
        first = asyncio.create_task(talk.say("Go"))
        await talk.until("pay running")
        await talk.say("Hello?")
        await talk.until("pay done")
        await talk.say("Anyone?")
        monkeypatch.setattr("antiphon.agents.deadlines.datetime", Tomorrow)
        await asyncio.sleep(3600)
        await talk.until("Here.")
        await first
    assert (paid, len(talk.all("paused"))) == ([5], 2)
    assert dialogue(talk.requests[0])[-1] == ("user", "Go\nHello?\nAnyone?")


async def test_the_store_outlives_the_server_and_null_removes_a_key(db):
    steps = {
        "read": {"load": "last/{{ user.id }}", "default": "nothing", "next": "asking"},
        "asking": {"ask": "You had {{ previous }}.", "next": "write"},
        "write": {"save": "last/{{ user.id }}", "value": "{{ none if previous == 'forget' else previous }}"},
    }
    for user, had, answer in [(1, "nothing", "tea"), (2, "nothing", "milk"), (1, "tea", "forget"), (1, "nothing", "x")]:
        async with flow(**steps, settings={"db": db, "user": {"id": user}}) as talk:
            assert said(talk) == [f"You had {had}."]
            await talk.say(answer)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({"set": {"a": "{{ vars.missing }}"}}, "no attribute 'missing'"),
        ({"for_each": "'abc'", "do": "sorry"}, "should give a list"),
        ({"for_each": "range(1001) | list", "do": "sorry"}, "the limit is 1,000"),
        ({"wait": "{{ 'soon' }}"}, "`soon` is not a date"),
        ({"wait": "{{ 10 ** 9 }}"}, "ten years"),
        ({"set": {"a": "{{ 'x' * 1000001 }}"}}, "1,000,000 characters"),
        ({"set": {"a": "{{ 1e308 * 10 }}"}}, "A template failed"),
        ({"set": {"a": r"{{ '\ud83d' }}"}}, "A template failed"),
        ({"load": "{{ '' }}"}, "A key should be text"),
    ],
)
async def test_a_step_that_cannot_be_taken_names_the_cause(step, cause):
    async with flow(first=step | {"on_error": "sorry"}, sorry={"say": "{{ steps.first.error }}"}) as talk:
        [text] = said(talk)
    assert cause in text


@in_virtual_time
async def test_an_impatient_message_neither_restarts_a_flow_that_writes_nor_its_tries():
    keys = []

    @tool(confirm=False)
    async def book(context: ToolContext):
        keys.append(context.call)
        await asyncio.sleep(1)
        if len(keys) < 3:
            raise ToolError("Busy")

    async with flow(
        tools={"book": book}, begin={"say": "Hi.", "next": "booking"}, booking={"tool": "book", "retries": 2}
    ) as talk:
        keys.clear()
        await anext(talk.session.send("Again"))
        for _ in range(9):
            await asyncio.sleep(0.3)
            await anext(talk.session.send("Hello?"))
        await asyncio.sleep(60)
    assert keys == keys[:1] * 3


async def test_lazy_filters_give_lists_and_null_removes_a_variable():
    async with flow(
        each={"for_each": "[{'a': 1}, {'a': none}] | map(attribute='a')", "do": "keep"},
        keep={"set": {"a": "{{ item }}"}, "next": "any"},
        any={"branch": [{"when": "[0] | select", "next": "each"}], "next": "show"},
        show={"say": "{{ vars.a }}{{ [1, 0] | select }}"},
    ) as talk:
        assert said(talk) == ["1[1]", "[1]"]


@in_virtual_time
async def test_a_caller_who_pauses_in_an_answer_completes_it_and_is_still_asked_the_next_question():
    steps = {
        "street": {"ask": "Where?", "next": "amount"},
        "amount": {"ask": "Thank you. And now please tell me the amount to send?", "next": "sum"},
        "sum": {"say": "{{ steps.street }}|{{ steps.amount }}"},
    }
    async with inbound(start="street", steps=steps) as call:
        await call.line.until(3)
        await call.line.say("Baker Street.")
        await call.line.wait_for_agent()
        await asyncio.sleep(0.2)
        await call.line.say("number 221.")
        await call.line.until(12)
        await call.line.say("Fifty.")
        await call.line.until(18)

        assert (await call.said("agent"))[-1] == "Baker Street. number 221.|Fifty."
