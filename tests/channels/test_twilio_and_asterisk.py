"""What is the same through Twilio and through Asterisk."""

import asyncio

import pytest

from tests.channels.fake_asterisk import FakeAsterisk
from tests.channels.fake_twilio import FakeTwilio
from tests.channels.office import GOODBYE, OVERFLOW, PACE, SALES, STORY, Office
from tests.client import eventually


@pytest.fixture(params=[FakeTwilio, FakeAsterisk], ids=["twilio", "asterisk"])
async def office(request, serve):
    async with request.param() as carrier:
        yield Office(serve, carrier)


async def test_a_caller_presses_keys_interrupts_and_hears_the_whole_goodbye(office):
    await office.open()
    call = await office.connected()

    call.press("6#")
    await eventually(lambda: call.heard_s > 0.3)
    call.say(office.ears.audio("Stop it.", seconds=0.3))
    await office.told("Stop it.")
    call.press("9#")

    assert await call.ended() == ["stream"]
    [session] = await office.sessions()
    story, *_, goodbye = [each for each in session["events"] if each["type"] == "agent"]
    assert story["interrupted"]
    assert len(story["text"]) < len(STORY) / 2
    assert (goodbye["text"], goodbye["interrupted"], session["outcome"]) == (GOODBYE, False, "end_call")
    assert session["user"] == {"phone": "+15550100"}
    assert session["trigger"].items() >= {"direction": "inbound", "from": "+15550100", "to": "+15550199"}.items()


async def test_the_call_ends_only_after_the_last_sound_of_the_goodbye(office):
    await office.open()
    call = await office.connected()

    call.press("9#")
    await call.ended()

    assert call.heard_s > len(GOODBYE) / PACE - 0.05


async def test_a_caller_comes_back_from_failed_transfers_until_one_is_answered(office):
    await office.open()
    office.carrier.copies = 2
    call = await office.connected()

    for outcome, cause in [("busy", "the line is busy"), ("no-answer", "nobody answered")]:
        call.press("7#")
        call.destination.put_nowait(outcome)
        await office.told(cause)
        await eventually(lambda before=call.heard_s: call.heard_s > before)
    call.press("7#")
    call.destination.put_nowait("answer")
    await call.until("bridged")
    call.destination.put_nowait("hang-up")

    assert await call.ended() == ["stream", f"dial {SALES}"] * 3 + ["bridged"]
    assert await office.outcomes() == ["transferred"]


async def test_the_session_ends_when_a_transfer_is_answered_and_the_call_outlives_a_restart(office):
    await office.open()
    call = await office.connected()
    call.press("7#")
    call.destination.put_nowait("answer")
    await call.until("bridged")

    assert await office.ended() == "transferred"
    await office.running.stop()
    await office.open()
    assert not call.task.done()
    call.destination.put_nowait("hang-up")

    assert await call.ended() == ["stream", f"dial {SALES}", "bridged"]


async def test_a_transfer_that_rings_as_the_server_stops_can_still_be_answered(office):
    await office.open()
    call = await office.connected()
    call.press("7#")
    await call.until(f"dial {SALES}")

    await office.running.stop()
    call.destination.put_nowait("answer")

    await call.until("bridged")


@pytest.mark.parametrize("state", ["connecting", "greeting", "thinking", "transferring"])
async def test_a_hang_up_leaves_nothing_behind(office, state):
    await office.open(greeting=STORY if state == "greeting" else None)
    if state == "connecting":
        office.carrier.gate.clear()
    call = office.carrier.ring()
    call.press({"thinking": "5#", "transferring": "7#"}.get(state, ""))
    await eventually(
        lambda: {
            "connecting": "connecting" in call.story,
            "greeting": call.heard,
            "thinking": office.model.requests,
            "transferring": f"dial {SALES}" in call.story,
        }[state]
    )

    call.hang_up()

    assert await office.outcomes() == ([] if state == "connecting" else ["hung_up"])


async def test_a_server_that_stops_ends_its_calls(office):
    await office.open(greeting=STORY)
    call = await office.connected()
    await eventually(lambda: call.heard)

    await office.running.stop()

    assert (await call.ended())[0] == "stream"


@pytest.mark.parametrize(("overflow", "story"), [(None, ["busy"]), (OVERFLOW, [f"dial {OVERFLOW}", "bridged"])])
async def test_a_full_server_turns_a_call_away_without_answering(office, overflow, story):
    await office.open(lines=0, phone={"overflow": overflow})

    call = office.carrier.ring()
    call.destination.put_nowait("answer")
    call.destination.put_nowait("hang-up")

    assert await call.ended() == story
    assert await office.sessions() == []


@pytest.mark.parametrize("overflow", [None, OVERFLOW])
async def test_a_call_that_loses_the_last_line_after_its_answer_is_turned_away_too(office, overflow):
    await office.open(lines=1, phone={"overflow": overflow})
    office.carrier.gate, held = asyncio.Event(), office.carrier.gate
    late = office.carrier.ring()
    await late.until("connecting")
    office.carrier.gate, held = held, office.carrier.gate
    (await office.connected()).press("1#")
    await office.told("1")

    held.set()

    if overflow:
        late.destination.put_nowait("answer")
        await late.until("bridged")
        assert late.story == ["stream", f"dial {OVERFLOW}", "bridged"]
    else:
        await eventually(lambda: late.heard_s >= 0.4)
        assert late.pitch in (480, 620)
