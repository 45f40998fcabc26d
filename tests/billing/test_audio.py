"""Calls and voice notes: their minutes, their dropped drafts, and their end at the limit."""

import asyncio

import pytest

from antiphon import AntiphonError, tool
from antiphon.server.billing import plans
from antiphon.server.database.tables import usage
from tests.agents.scenes import calling
from tests.billing.conftest import put_on_plan
from tests.billing.test_limits import SORRY
from tests.messengers.desk import desk_with_fakes
from tests.telephone.exchange import inbound
from tests.virtual_time import in_virtual_time

OVERFLOW = {"overflow": "+15550199"}


async def on_plan(server, **terms):
    def subscribe(db):
        plans.add_plan(db, plans.Plan(name="small", **terms))
        plans.subscribe(db, "default", "small")

    await server._host.books.change(subscribe)


async def rows(server, kind, *columns):
    query = usage.select().filter_by(kind=kind).with_only_columns(*usage.c[columns]).order_by(usage.c.id)
    return await server._archive.store.run(lambda db: db.execute(query).all())


@in_virtual_time
async def test_a_call_is_stored_as_it_goes_with_its_dropped_draft():
    async with inbound(lambda _: "Certainly.") as call:
        await on_plan(call.server, audio_minute="0.1")
        await call.line.until(1)
        await call.line.say("I would like and", seconds=1)
        await call.line.until(2.6)
        await call.line.say("a coffee.", seconds=1)
        await call.line.until(17)
        assert await rows(call.server, "audio", "milliseconds", "cost") == [(15_000, "0.025")]
        call.line.hang_up()
        await call.over
        await call.server._host.books.flush()

        assert [each.milliseconds for each in await rows(call.server, "audio", "milliseconds")] == [15_000, 2000]
        assert await rows(call.server, "model", "status", "estimated") == [("dropped", True), ("used", True)]


@in_virtual_time
async def test_a_call_that_reaches_the_limit_lets_its_tool_finish_and_is_told():
    done = []

    @tool(confirm=False)
    async def book():
        await asyncio.sleep(18)
        done.append(True)

    async with inbound(calling("book"), tools=[book]) as call:
        await on_plan(call.server, audio_minute=4, monthly_limit=1)
        await call.line.until(1)
        await call.line.say("Book it.", seconds=1)
        await call.over

        assert done == [True]
        assert await call.said("agent") == [SORRY]
        assert len(call.model.requests) == 1


@in_virtual_time
async def test_a_call_that_reaches_the_limit_goes_to_the_overflow():
    async with inbound(phone=OVERFLOW) as call:
        await on_plan(call.server, monthly_limit=0)
        await call.over

        assert [to for to, _ in call.line.transfers] == ["+15550199"]
        assert [each.reason for each in await call.events("ended")] == ["transferred"]
        switchboard, served = call.server._telephones.switchboard, call.server._served["shop"]
        assert not await switchboard.admits(served)


@in_virtual_time
async def test_past_the_limit_a_caller_is_told_in_place_of_the_greeting_and_nobody_is_dialled():
    async with inbound(greeting="Welcome!") as call:
        await on_plan(call.server, monthly_limit=0)
        await call.over
        switchboard, served = call.server._telephones.switchboard, call.server._served["shop"]
        assert await switchboard.admits(served)

        await (second := type(call)(call.server, call.model, call.line._recogniser)).over
        assert await second.said("agent") == [SORRY]
        with pytest.raises(AntiphonError, match="spending limit"):
            await switchboard.check_ready(served)


async def test_voice_notes_are_metered_both_ways_and_a_messenger_is_told_of_the_limit():
    async with desk_with_fakes() as (desk, stack):
        await desk.start(stack, desk.app(desk.channels(telegram={})))
        await put_on_plan(desk.api, audio_minute=60, monthly_limit=3)
        ann = desk.telegram.person()
        await ann.send_voice(desk.voice_note("Hello there", seconds=2))
        assert "voice" in [await ann.next(), await ann.next()][1]

        items = {each["name"]: each for each in (await desk.api("GET", "/usage"))["items"]}
        assert items["voice note heard"]["seconds"] == 2
        assert items["voice note spoken"]["cost"] != "0"
        await ann.say("More")
        assert (await ann.next())["text"] == SORRY
