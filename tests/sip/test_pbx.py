"""An agent has an account at Kamailio, through which calls come, go out and are transferred."""

import re

import pytest

from tests.sip.kamailio import ACCOUNT
from tests.sip.office import CALLER, NUMBER, SALES, app, hears, sales, tone
from tests.sip.waiting import until

ANSWERS = ";answermode=auto"


async def test_a_call_reaches_the_app_whose_number_is_only_in_to(office, pbx, phone):
    await pbx.start()
    await office.open(pbx.account | {"numbers": [NUMBER]}, others=[app(pbx.account, name="desk")])
    await office.ready()
    caller = await phone()

    for number in ("15550100", ACCOUNT):
        await caller.call(f"sip:{number}@{pbx.address}")
        caller.command("sndcode 9#")
        await caller.hung_up_on()

    shop, desk = await office.ended(2)
    assert [(each["app"], each["trigger"]["to"]) for each in (shop, desk)] == [("shop", NUMBER), ("desk", ACCOUNT)]
    assert (shop["outcome"], shop["user"]) == ("end_call", {"phone": CALLER})
    assert len(set(re.findall("REGISTER .*", pbx.log))) == 1


async def test_a_registration_is_renewed_outlasts_the_registrar_and_ends_with_the_server(office, pbx, phone):
    await office.open(pbx.account | {"register_s": 2})
    assert "sip of shop" in await office.unready()
    await pbx.start()
    await office.ready()
    await until(lambda: pbx.log.count("REGISTER") >= 2)

    await pbx.stop()
    await pbx.start()
    await until(lambda: "REGISTER" in pbx.log)
    await (await phone()).call(f"sip:{ACCOUNT}@{pbx.address}")

    await office.close()
    await until(lambda: "expires=0" in pbx.log, lambda: pbx.log)


async def test_a_wrong_password_is_named(office, pbx, caplog):
    await pbx.start()
    await office.open(pbx.account | {"password": "guessed"})

    await until(lambda: "refused the user or the password" in caplog.text)

    assert "refused the user or the password" in await office.unready()
    assert "guessed" not in caplog.text


@pytest.mark.parametrize("transport", ["udp", "tcp"])
async def test_a_call_goes_out_and_is_answered(office, pbx, phone, transport):
    callee = await phone(options=ANSWERS + ";mediaenc=srtp-mand", codec="opus")
    await pbx.start({CALLER: callee.uri})
    await office.open(pbx.account | {"transport": transport, "srtp": "required"}, greeting="Hello from the shop.")
    await office.ready()

    call = await office.place(CALLER)
    await hears(callee)
    callee.say(office.ears.audio("Who is this?"))
    await office.told("Who is this?")
    callee.command("hangup")

    assert await office.outcomes() == ["hung_up"]
    assert (await office.result(call))[0] == "answered"
    assert "SRTP is Enabled" in callee.log


async def test_a_call_that_is_not_taken_has_its_outcome(office, pbx, phone):
    callee = await phone()
    await pbx.start({"+15551": 486, "+15552": 404, "+15553": callee.uri})
    await office.open(pbx.account, phone={"ring_s": 3})
    await office.ready()

    calls = [await office.place(number) for number in ("+15551", "+15552", "+15553")]
    results = [await office.result(call) for call in calls]

    assert results == [("busy", "486 No"), ("failed", "404 No"), ("no_answer", "408 No Answer")]
    await callee.expect("CANCEL sip:")


async def test_a_caller_is_transferred_by_refer(office, pbx, phone):
    caller, colleague = await phone(), await phone(options=ANSWERS)
    await pbx.start({SALES: colleague.uri})
    await office.open(pbx.account, phone=sales())
    await office.ready()
    await caller.call(f"sip:{ACCOUNT}@{pbx.address}")

    caller.command("sndcode 7#")
    await colleague.answered()

    assert await office.outcomes() == ["transferred"]
    assert f"From: <sip:{CALLER}@" in colleague.log
    caller.say(tone(1000))
    await hears(colleague, 1000)


@pytest.mark.parametrize("first_to_leave", [0, 1])
async def test_where_refer_is_refused_a_second_call_is_bridged(office, pbx, phone, first_to_leave):
    caller, colleague = await phone(codec="g722"), await phone(options=ANSWERS, codec="pcma")
    await pbx.start({SALES: colleague.uri}, refuses_refer=True)
    await office.open(pbx.account, phone=sales())
    await office.ready()
    idle = office.load()
    await caller.call(f"sip:{ACCOUNT}@{pbx.address}")

    caller.command("sndcode 7#")
    assert await office.outcomes() == ["transferred"]
    await colleague.answered()
    caller.say(tone(1000))
    colleague.say(tone(700))
    await hears(colleague, 1000, 0.7)
    await hears(caller, 700, 0.7)
    for one, other in ((caller, colleague), (colleague, caller)):
        one.command("sndcode 44")
        for _ in "44":
            await other.expect(r"received event: '4' \(end=1\)")
    (caller, colleague)[first_to_leave].command("hangup")

    await (colleague, caller)[first_to_leave].hung_up_on()
    assert "refused REFER" in pbx.log
    await office.is_back_to(idle)


@pytest.mark.parametrize("refuses_refer", [False, True])
@pytest.mark.parametrize("why", ["the line is busy", "nobody answered"])
async def test_a_caller_whom_nobody_takes_stays_with_the_agent(office, pbx, phone, why, refuses_refer):
    caller = await phone()
    await pbx.start({SALES: 486 if "busy" in why else (await phone()).uri}, refuses_refer=refuses_refer)
    await office.open(pbx.account, phone=sales(ring_s=30 if "busy" in why else 2))
    await office.ready()
    await caller.call(f"sip:{ACCOUNT}@{pbx.address}")

    caller.command("sndcode 7#")
    await office.told(why)
    caller.command("line 1")
    caller.command("sndcode 9#")

    assert await office.outcomes() == ["end_call"]
