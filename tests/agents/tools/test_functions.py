"""Python functions as tools, and what holds for every tool."""

import asyncio
import datetime
import threading
from typing import Literal

import pytest
from pydantic import BaseModel

from antiphon import AntiphonError, ToolCall, ToolContext, tool
from tests.agents.scenes import brief, calling, look, offered, payments, results, scene
from tests.virtual_time import in_virtual_time


class Guest(BaseModel):
    name: str


def book(day: datetime.date, guest: Guest, context: ToolContext, room: Literal["one", "two"] = "one"):
    """Book a room.

    Args:
        day: The day of arrival.
    """
    context.vars["booked"] = day
    return {"weekday": day.weekday(), "guest": guest.name, "room": room, "user": context.user["id"]}


async def test_the_signature_and_docstring_describe_it_and_it_gets_typed_arguments_and_the_session():
    call = calling("book", day="2030-01-01", guest={"name": "Ann"})
    async with scene(call, "Booked.", holding=[book], user={"id": "42"}) as talk:
        assert await talk.say("Book") == ["book running", "book done", "Booked."]

    shown = offered(talk.requests[0])["book"]
    assert (shown["description"], shown["parameters"]["required"]) == ("Book a room.", ["day", "guest"])
    assert list(shown["parameters"]["properties"]) == ["day", "guest", "room"]
    assert shown["parameters"]["properties"]["day"]["description"] == "The day of arrival."
    assert results(talk.requests[1]) == ['{"weekday": 1, "guest": "Ann", "room": "one", "user": "42"}']
    assert '"booked": "2030-01-01"' in talk.requests[1].messages[0]["content"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (calling("pay"), "`amount`: Field required"),
        (calling("pay", amount="lots"), "valid integer"),
        (calling("pay", amount=1, tip=2), "`tip`: Extra inputs"),
        (ToolCall(id="1", name="pay", arguments='{"amount": '), "not valid JSON"),
        (ToolCall(id="1", name="pay", arguments="[" * 5000), "not valid JSON"),
        (ToolCall(id="1", name="pay", arguments="[1]"), "a JSON object"),
        (calling("other", amount=1), "there is no tool `other`"),
    ],
)
async def test_a_bad_call_goes_back_to_the_model_and_runs_nothing(call, cause):
    pay, paid = payments()
    async with scene(call, "Sorry.", clerk={"tools": [pay]}, tools={"other": {"python": pay}}) as talk:
        assert await talk.say("Pay") == [f"{call.name} failed", "Sorry."]

    assert cause in results(talk.requests[1])[0]
    assert paid == []


async def test_a_bound_value_is_hidden_cannot_be_overridden_and_must_be_defined():
    def balance(customer: int):
        return f"of {customer!r}"

    tools = {"balance": {"python": balance, "read_only": True, "bind": {"customer": "{{ user.id }}"}}}
    async with scene(calling("balance", customer=1), "Ok.", tools=tools, user={"id": 42}) as known:
        await known.say("Hi")
    async with scene(calling("balance", customer=1), "Ok.", tools=tools) as unknown:
        assert await unknown.say("Hi") == ["balance failed", "Ok."]

    assert offered(known.requests[0])["balance"]["parameters"]["properties"] == {}
    assert results(known.requests[1]) == ["of 42"]


async def test_the_calls_of_a_step_run_side_by_side_even_when_they_block():
    meeting = threading.Barrier(40, timeout=20)

    @tool(read_only=True)
    def meet():
        meeting.wait()

    async with scene([calling("meet")] * 40, "Met.", holding=[meet]) as talk:
        assert (await talk.say("Go")).count("meet done") == 40


@pytest.mark.parametrize("error", [ValueError("no such bill"), SystemExit("no such bill")])
async def test_a_failure_goes_back_to_the_model(error):
    def fail():
        raise error

    async with scene(calling("fail"), "Sorry.", holding=[fail]) as talk:
        assert await talk.say("Go") == ["fail running", "fail failed", "Sorry."]

    assert "no such bill" in results(talk.requests[1])[0]


@pytest.mark.parametrize(
    ("value", "told"),
    [
        ("x" * 9000, "x" * 8000 + "\n[Cut after 8,000 characters.]"),
        (None, "Done."),
        (b"\xff", "b'\\xff'"),
        ("\ud800", "'\\ud800'"),
    ],
    ids=["long", "none", "bytes", "surrogate"],
)
async def test_any_result_reaches_the_model_within_the_cap(value, told):
    async with scene(calling("get"), "Ok.", tools={"get": lambda: value}) as talk:
        await talk.say("Go")

    assert results(talk.requests[1]) == [told]


@pytest.mark.parametrize(
    ("settings", "runs", "status"),
    [({}, 1, "unknown"), ({"idempotent": True}, 2, "unknown"), ({"read_only": True}, 2, "failed")],
)
@in_virtual_time
async def test_after_a_timeout_only_a_safe_tool_is_tried_again(settings, runs, status):
    pay, paid = payments(seconds=9, timeout_s=2, **settings)
    async with scene(calling("pay", amount=1), "Hm.", holding=[pay]) as talk:
        assert await talk.say("Pay") == ["pay running", f"pay {status}", "Hm."]

    assert len(paid) == runs


@pytest.mark.parametrize(("at", "runs"), [(0.5, 0), (2, 1), (7, 1)], ids=["before", "during", "after"])
@in_virtual_time
async def test_an_interruption_never_repeats_or_cancels_a_tool(at, runs):
    pay, paid = payments(seconds=5)
    decided, never = asyncio.Event(), asyncio.Event()
    asyncio.get_running_loop().call_later(1, decided.set)

    def later(request):
        return "Ok." if request.messages[-1]["content"].endswith("Well?") else ["It is", never]

    async with scene([decided, calling("pay", amount=1)], later, holding=[pay]) as talk:
        asking = asyncio.create_task(talk.say("Pay"))
        await asyncio.sleep(at)
        await talk.session.interrupt()
        await asking
        await asyncio.sleep(10)
        await talk.say("Well?")

    assert (len(paid), results(talk.requests[-1])) == (runs, ["paid 1"] * runs)


@in_virtual_time
async def test_a_message_during_a_slow_tool_is_answered_and_the_late_result_is_told():
    async with scene(calling("look", seconds=5), "Still looking.", "Found it.", holding=[look]) as talk:
        asking = asyncio.create_task(talk.say("Look"))
        await asyncio.sleep(1)

        assert await talk.say("Hello?") == ["Still looking."]
        await asking
        await talk.until("Found it.")

    assert results(talk.requests[1])[0].startswith("Still running")
    assert talk.requests[2].messages[-1]["content"] == "found"


@in_virtual_time
async def test_a_result_that_comes_in_the_middle_of_a_reply_is_told_after_it():
    slow = asyncio.Event()
    asyncio.get_running_loop().call_later(8, slow.set)
    answers = [calling("look", seconds=5), ["Still", slow, " looking."], "Found it."]
    async with scene(*answers, holding=[look], clerk={"dialogue": False}) as talk:
        asking = asyncio.create_task(talk.say("Look"))
        await asyncio.sleep(1)

        assert await talk.say("Hello?") == ["look done", "Still looking.", "Found it."]
        await asking


@in_virtual_time
async def test_a_stopped_agent_does_not_go_on_after_a_read():
    async with scene(calling("look", seconds=5), holding=[look]) as talk:
        asking = asyncio.create_task(talk.say("Look"))
        await asyncio.sleep(1)
        await talk.session.interrupt()
        await asking
        await asyncio.sleep(10)

        assert brief(talk.session.history) == ["look running", "look done"]


async def test_a_tools_own_timeout_leaves_the_outcome_unknown_and_a_respelt_repeat_needs_a_yes():
    paid = []

    def pay(amount: int, currency: str = "EUR"):
        paid.append(amount)
        raise TimeoutError

    async with scene(calling("pay", amount=5), calling("pay", amount="5", currency="EUR"), holding=[pay]) as talk:
        *shown, question = await talk.say("Pay")

    assert (shown, "may have gone through" in question, paid) == (["pay running", "pay unknown"], True, [5])


@pytest.mark.parametrize("call", [calling("multi.parallel"), calling(""), calling("ask_user", question=" ")])
async def test_a_call_that_makes_no_sense_costs_one_step(call):
    async with scene(call, "Sorry.", holding=["ask_user"]) as talk:
        assert (await talk.say("Go"))[1:] == ["Sorry."]


async def test_a_missing_variable_named_like_a_method_is_undefined():
    tools = {"order": {"python": lambda items: items, "bind": {"items": "{{ vars.items }}"}}}
    async with scene(calling("order"), "Sorry.", tools=tools) as talk:
        assert await talk.say("Go") == ["order failed", "Sorry."]


async def test_a_function_that_cannot_be_described_is_named():
    def odd(lock: threading.Thread):
        pass

    with pytest.raises(AntiphonError, match="the parameters of `odd` cannot be given as JSON"):
        async with scene(holding=[odd]):
            pass
