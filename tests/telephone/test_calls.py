"""An inbound call's session: who is calling, hold, transfer, and what happens when the agent cannot take it."""

import asyncio

import pytest

from antiphon import AntiphonError, Completion, Server
from antiphon.channels.telephone.carrier import Parties
from antiphon.testing import ScriptedModel, ScriptedRecogniser
from tests.agents.scenes import calling, offered, payments, results, scene
from tests.telephone.exchange import SALES, Handset, inbound, phone_shop
from tests.virtual_time import in_virtual_time
from tests.voice.phone import NUMBERS

TO_SALES = calling("transfer_call", destination="sales")


@in_virtual_time
async def test_templates_know_both_numbers_and_hanging_up_ends_the_session():
    async with inbound(greeting="{{ user.phone }} {{ trigger.from }} {{ trigger.to }} {{ trigger.direction }}") as call:
        await call.line.until(14)
        call.line.hang_up()

        assert await call.over
        assert await call.said("agent") == ["+15550101 +15550101 +15550100 inbound"]
        assert [event.reason for event in await call.events("ended")] == ["hung_up"]


@in_virtual_time
async def test_a_call_that_ends_while_the_database_is_down_has_its_session_ended_afterwards(monkeypatch):
    async def fail(*_):
        raise AntiphonError("storage_failed", "The database failed.")

    async with inbound(greeting="Hello.") as call:
        await call.line.until(3)
        with monkeypatch.context() as outage:
            outage.setattr(call.server._archive.store, "append", fail)
            call.line.hang_up()
            await asyncio.sleep(5)

        await call.over
        assert [event.reason for event in await call.events("ended")] == ["hung_up"]


@in_virtual_time
async def test_on_hold_the_agent_waits_and_takes_no_music_for_speech():
    async with inbound(greeting=NUMBERS) as call:
        await call.line.until(1)
        call.line.report_hold(True)
        await call.line.say("Your call is important to us.", seconds=2)
        await call.line.until(100)
        call.line.report_hold(False)
        await call.line.until(110)

        assert [call.line.spans[0][1], call.line.spans[1][0]] == pytest.approx([1, 100], abs=0.05)
        assert (await call.said("agent"), await call.said("user")) == ([NUMBERS], [])


@in_virtual_time
async def test_time_on_hold_is_not_silence_but_the_longest_call_still_ends_it():
    async with inbound(agents={"clerk": {"voice": {"longest_call_s": 300}}}) as call:
        call.line.report_hold(True)
        await call.line.until(100)
        call.line.report_hold(False)
        await call.line.until(120)
        call.line.report_hold(True)
        await call.over

        assert [start for start, _ in call.line.spans] == pytest.approx([115], abs=0.2)
        assert call.line.now < 340


@pytest.mark.parametrize(
    ("answer", "announced"),
    [
        (["Putting you through now.", TO_SALES], "Putting you through now."),
        (TO_SALES, "One moment, I am putting you through."),
    ],
)
@in_virtual_time
async def test_a_transfer_follows_its_announcement_and_ends_the_session(answer, announced):
    async with inbound(answer, tools=["transfer_call"], phone=SALES) as call:
        await call.line.say("Sales, please.")
        await call.over

        [(to, at)], [(_, spoke_until)] = call.line.transfers, call.line.spans
        assert (to, await call.said("agent")) == ("+15550100200", [announced])
        assert spoke_until <= at < spoke_until + 0.2
        assert [event.reason for event in await call.events("ended")] == ["transferred"]
        assert [event.status for event in await call.events("tool")] == ["running", "done"]
        assert len(call.model.requests) == 1
        assert "0200" not in str(offered(call.model.requests[0]))


@in_virtual_time
async def test_the_agent_carries_on_when_nobody_takes_the_transfer():
    async with inbound(TO_SALES, "They are out.", "Goodbye.", tools=["transfer_call"], phone=SALES) as call:
        call.line.nobody_there = True
        await call.line.say("Sales, please.")
        await call.line.until(10)
        await call.line.say("Hello, anyone?")
        await call.line.until(30)
        await call.line.say("Never mind.")
        await call.line.until(34)

        assert results(call.model.requests[1]) == ["Error: nobody answered"]
        assert await call.said("user") == ["Sales, please.", "Never mind."]
        assert (await call.said("agent"))[1:] == ["They are out.", "Goodbye."]


@in_virtual_time
async def test_a_caller_who_objects_to_the_announcement_is_not_transferred():
    async with inbound([NUMBERS, TO_SALES], "Of course.", tools=["transfer_call"], phone=SALES) as call:
        await call.line.say("Sales, please.")
        await call.line.until(3)
        await call.line.say("No, wait.")
        await call.line.until(12)

        assert (call.line.transfers, (await call.said("agent"))[-1]) == ([], "Of course.")


@in_virtual_time
async def test_hanging_up_during_a_transfer_ends_both():
    async with inbound(TO_SALES, tools=["transfer_call"], phone=SALES) as call:
        await call.line.say("Sales, please.")
        await call.line.until(10)
        call.line.hang_up()
        await call.line.until(10.1)

        assert call.over.done()
        assert [event.status for event in await call.events("tool")] == ["running", "failed"]
        assert [event.reason for event in await call.events("ended")] == ["hung_up"]


@pytest.mark.parametrize(
    ("calls", "cause"),
    [
        ([calling("transfer_call", destination="+19005550199")], "sales"),
        ([TO_SALES, calling("pay", amount=1)], "alone"),
    ],
)
@in_virtual_time
async def test_a_transfer_to_anywhere_else_or_beside_another_call_is_refused(calls, cause):
    pay, _ = payments(confirm=False)
    async with inbound(calls, "Sorry.", tools=["transfer_call", pay], phone=SALES) as call:
        await call.line.say("Put me through.")
        await call.line.until(10)

        assert call.line.transfers == []
        assert cause in results(call.model.requests[1])[0]


async def test_a_chat_is_not_offered_the_transfer_and_an_apps_own_tool_of_that_name_stays_its_own():
    async with scene("Hello.", holding=["transfer_call"], phone=SALES) as chat:
        await chat.say("Hello")
    assert offered(chat.requests[0]) == {}

    own = {"transfer_call": {"python": lambda: "My own", "confirm": False}}
    async with scene(calling("transfer_call"), "Done.", tools=own, phone=SALES) as chat:
        await chat.say("Hello")
    assert results(chat.requests[1]) == ["My own"]


class Flaky:
    down = True

    async def stream(self, request):
        if self.down:
            raise AntiphonError("model_unavailable", "Down.")
        yield "OK"
        yield Completion()


@pytest.mark.parametrize(
    ("nobody_there", "last_words"), [(False, []), (True, ["Sorry, nobody can take your call just now."])]
)
@in_virtual_time
async def test_a_caller_whom_the_model_fails_goes_to_the_overflow_and_so_do_the_next(nobody_there, last_words):
    async with inbound(model=Flaky(), phone={"overflow": "+15550300"}) as call:
        switchboard, served = call.server._telephones.switchboard, call.server._served["shop"]
        call.line.nobody_there = nobody_there
        await call.line.say("Hello.")
        await call.line.until(30)

        assert [to for to, _ in call.line.transfers] == ["+15550300"]
        assert await call.said("agent") == ["One moment, I am putting you through.", *last_words]
        assert call.over.done() != nobody_there
        assert not await switchboard.admits(served)
        call.model.down = False
        assert await switchboard.admits(served)


@in_virtual_time
async def test_a_full_server_admits_nobody_and_leaves_a_late_line_to_its_carrier():
    async with inbound(config={"limits": {"calls": 1}}) as call:
        switchboard, served = call.server._telephones.switchboard, call.server._served["shop"]
        await asyncio.sleep(0.1)

        assert not await switchboard.admits(served)
        assert not await switchboard.converse(served, "twilio", late := Handset(None), Parties("", "", ""))
        assert not late.closed.is_set()


async def test_an_endpoint_that_is_down_is_noticed_before_the_first_call_without_spending_tokens(endpoint):
    async with Server([phone_shop(endpoint.settings, ScriptedRecogniser())], db="sqlite://") as server:
        switchboard, served = server._telephones.switchboard, server._served["shop"]
        assert await switchboard.admits(served)
        await endpoint.stop()
        assert not await switchboard.admits(served)
        assert endpoint.requests == []


async def test_a_fallback_keeps_the_line_open(endpoint):
    await endpoint.stop()
    models = {"default": endpoint.settings | {"fallback": "spare"}, "spare": ScriptedModel()}
    async with Server([phone_shop(None, ScriptedRecogniser(), models=models)], db="sqlite://") as server:
        assert await server._telephones.switchboard.admits(server._served["shop"])
