"""Plans, and what happens at their limits."""

from datetime import UTC, datetime

import pytest

from antiphon import Agent, App, tool
from antiphon.server.background import dispatch
from antiphon.server.billing import books
from antiphon.testing import ScriptedModel
from tests.agents.scenes import calling
from tests.apps import shop
from tests.billing.conftest import counted, on_both, priced_shop, put_on_plan
from tests.client import eventually

SORRY = "Sorry, I am not available at the moment. Please try again later."
DEAR = {"*": {"input": 10**6, "output": 0}}
"""Any request costs more than 1."""


def posting(posted, letters):
    @tool(cost=1, confirm=False)
    def post(letter: str):
        posted.append(letter)

    steps = {
        "each": {"for_each": letters, "do": "post"},
        "post": {"tool": "post", "args": {"letter": "{{ item }}"}, "on_error": "lost"},
        "lost": {"end": True},
    }
    return App(name="shop", tools={"post": post}, steps=steps)


@on_both
async def test_plans_are_made_changed_and_deleted(api):
    api = await api(shop())
    await put_on_plan(api, monthly_limit=10.5, currency="EUR")
    await api("POST", "/plans", 409, json={"name": "small"})
    await api("PUT", "/plans/small", json={"currency": "EUR", "monthly_limit": "20.00", "audio_minute": 0.07})

    [plan] = (await api("GET", "/plans"))["plans"]
    assert (plan["monthly_limit"], plan["audio_minute"], plan["companies"]) == ("20", "0.07", ["default"])
    assert (await api("GET", "/budget"))["currency"] == "EUR"
    assert (await api("DELETE", "/plans/small", 409))["code"] == "in_use"
    await api("PUT", "/companies/default/plan", 404, json={"plan": "large"})
    await api("PUT", "/companies/nobody/plan", 404, json={"plan": "small"})
    for terms in ({"monthly_limit": -1}, {"daily_limit": "NaN"}, {"audio_minute": "0.0000001"}, {"currency": "$"}):
        assert f"`{next(iter(terms))}`" in (await api("PUT", "/plans/small", 400, json=terms))["message"]
    await api("PUT", "/companies/default/plan", json={"plan": None})
    await api("DELETE", "/plans/small", 204)
    await api("PUT", "/plans/small", 404, json={})


async def test_at_the_limit_a_message_is_kept_and_refused_until_the_limit_is_raised(api, endpoint):
    endpoint.answers += [counted("One."), counted("Two."), counted("Three.")]
    app = priced_shop(endpoint, language="ru")
    before = await api(app)
    await put_on_plan(before, monthly_limit="0.6")
    session = await before.open()
    assert [(await before.say(session, text))["text"] for text in "12"] == ["One.", "Two."]
    assert (await before.say(session, "3"))["error"]["code"] == "spending_limit"
    await before.running.stop()

    after = await api(app)
    refused = (await after.say(session, "4"))["error"]
    assert refused["message"] == "Извините, сейчас я не могу ответить. Пожалуйста, обратитесь позже."
    assert "0.6" not in str(refused)
    assert "0.6 USD a month" in (await after("POST", "/apps/shop/runs", 402, json={}))["message"]
    await after("PUT", "/plans/small", json={"monthly_limit": 1})

    assert (await after.say(session, "5"))["text"] == "Three."
    assert all(text in str(endpoint.requests[-1]["messages"][1:]) for text in "345")


async def test_a_new_day_and_a_new_month_lift_their_limits(api, endpoint, monkeypatch):
    endpoint.answers += [counted("Yes.")] * 3
    api = await api(priced_shop(endpoint, phrases={"spending_limit": "We are shut."}))
    await put_on_plan(api, monthly_limit="0.6", daily_limit="0.3")
    session, replies = await api.open(), []
    for month, day in ((1, 29), (1, 29), (1, 30), (1, 31), (2, 1)):
        monkeypatch.setattr(books, "now", lambda month=month, day=day: datetime(2031, month, day, 23, 59, tzinfo=UTC))
        reply = await api.say(session, "Open?")
        replies.append(reply["text"] or reply["error"]["message"])
        await api("GET", "/spending")

    assert replies == ["Yes.", "We are shut.", "Yes.", "We are shut.", "Yes."]
    assert (await api("GET", "/spending", params={"month": "2031-01"}))["companies"][0]["spent"] == {"USD": "0.6"}


@pytest.mark.parametrize("db", ["postgresql"], indirect=True)
async def test_another_node_learns_of_the_plan_and_of_the_spending(api, monkeypatch):
    monkeypatch.setattr(books, "WRITE_EVERY_S", 0.02)
    one, other = await api(shop()), await api(shop())
    await put_on_plan(one, monthly_limit=1, models=DEAR)
    await one.say(await one.open(), "Hello")

    await eventually(lambda: other.running.server._served["shop"].sessions.tab.is_spent)
    assert (await other.say(await other.open(), "Hello"))["error"]["message"] == SORRY


async def test_a_yes_is_judged_and_its_tool_runs_past_the_limit_and_an_operator_can_answer(api):
    paid = []

    @tool(confirm="Pay?")
    def pay():
        paid.append(True)
        return "Paid"

    model = ScriptedModel(calling("pay"), '{"answer": "yes"}', "It is paid.")
    api = await api(shop(model, agents={"clerk": Agent(dialogue=True, tools=[pay])}))
    await put_on_plan(api, monthly_limit=1, models=DEAR)
    await api.say(session := await api.open(), "Settle up")

    assert (await api.say(session, "That would be lovely"))["error"]["message"] == SORRY
    assert paid == [True]
    await api("POST", f"{session}/takeover", 204, json={"operator": "day"})
    assert (await api.say(session, "Anyone?"))["error"] is None
    assert len(model.requests) == 2


async def test_a_conversations_loop_stops_at_the_limit_and_goes_on_at_the_next_message(api):
    api = await api(posting(posted := [], "{{ message.split() }}"))
    await put_on_plan(api, monthly_limit=2)

    session = await api.open()
    assert (await api.say(session, "a b c d"))["error"]["message"] == SORRY
    assert posted == ["a", "b"]
    await api("PUT", "/plans/small", json={})
    await api.say(session, "Now?")
    assert posted == list("abcd")


async def test_a_run_waits_at_the_limit_in_the_middle_of_its_loop_and_then_goes_on(api, monkeypatch):
    monkeypatch.setattr(dispatch, "HELD_S", 0.05)
    api = await api(posting(posted := [], "{{ trigger.input }}"))
    await put_on_plan(api, monthly_limit=2)
    run = await api.submit(list("abcd"), key="once")
    await eventually(lambda: len(posted) == 2)
    session = await api.running.server._archive.session(run)
    await eventually(lambda: session.held)

    state = await api("GET", f"/runs/{run}")
    assert (state["status"], state["held"]) == ("running", "The spending limit of 2 USD a month has been reached.")
    assert await api.submit(list("abcd"), key="once") == run
    await api("PUT", "/plans/small", json={})
    assert (await api.run(run))["status"] == "done"
    assert posted == list("abcd")


@pytest.mark.parametrize(("limit", "runs"), [(0, 0), (1, 1)])
async def test_a_schedule_skips_its_ticks_at_the_limit(api, monkeypatch, limit, runs):
    async def idle(_):
        pass

    monkeypatch.setattr("antiphon.server.queue.feeding.Queue._keep_worker", idle)
    api = await api(shop(triggers={"yearly": {"schedule": "@yearly"}}))
    await put_on_plan(api, monthly_limit=limit)
    tick = {"kind": "schedule", "app": "shop", "trigger": "yearly", "time": "2031-01-01T00:00:00+00:00"}
    await api.running.server._companies.do(tick)

    assert (await api("GET", "/usage"))["totals"]["runs"] == runs
