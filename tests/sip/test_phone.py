"""baresip, as a telephone, calls an agent directly."""

import asyncio
import re
import ssl
import subprocess

import pytest

from tests.ports import free_port
from tests.programs import require
from tests.sip.office import AGENT_HZ, CALLER, NUMBER, STORY, TRUNK, app, hears, seconds_of
from tests.sip.waiting import until
from tests.speech import REAL_SPEECH, spoken, words


def replies(session):
    return [event for event in session["events"] if event["type"] == "agent"]


@pytest.mark.parametrize("codec", ["pcmu", "pcma", "g722", "opus"])
async def test_a_caller_speaks_hears_and_presses_keys(office, phone, codec):
    await office.open()
    caller = await phone(codec=codec)
    await caller.call(office.uri)

    caller.say(office.ears.audio("Where is my order?"))
    await office.told("Where is my order?")
    await hears(caller)
    caller.command("sndcode 1120#")
    await office.told("[Keys pressed: 1120]")
    caller.command("hangup")

    [session] = await office.ended()
    assert f"Set audio decoder: {codec}" in caller.log.replace(codec.upper(), codec)
    assert "I see, thank you.".startswith(replies(session)[0]["text"])
    assert (session["outcome"], session["user"]) == ("hung_up", {"phone": CALLER})
    assert [session["trigger"][key] for key in ("channel", "direction", "from", "to")] == [
        "sip",
        "inbound",
        CALLER,
        NUMBER,
    ]
    assert len(set(re.findall(r"CSeq: (\d+) INVITE", caller.log))) == 1, "the answer was followed by a re-INVITE"


async def test_real_speech_is_understood_and_answered_aloud(office, phone):
    question = await asyncio.to_thread(spoken, "What time do you open on Monday?")
    await office.open(speech=REAL_SPEECH)
    await office.server.ready()
    caller = await phone(codec="g722")
    await caller.call(office.uri)

    caller.say(question)

    await until(
        lambda: any({"open", "monday"} <= set(words(each)) for each in office.messages), lambda: office.messages
    )
    ears = (await office.server._served["shop"].engines()).recogniser

    async def has_heard_the_reply():
        await asyncio.sleep(1)
        return {"thank", "you"} <= set(words(await ears.recognise(caller.heard().at_rate(16_000))))

    await until(has_heard_the_reply)


async def test_a_caller_interrupts_and_only_what_was_heard_is_remembered(office, phone):
    async def answered_twice():
        return len(replies((await office.sessions())[0])) == 2

    await office.open()
    caller = await phone()
    await caller.call(office.uri)
    caller.command("sndcode 6#")
    await hears(caller, seconds=1)

    caller.say(office.ears.audio("Stop, please"))
    await until(answered_twice)
    caller.command("sndcode 9#")
    await caller.hung_up_on()

    [session] = await office.ended()
    story, *later = replies(session)
    assert session["outcome"] == "end_call"
    assert story["interrupted"]
    assert STORY.startswith(story["text"])
    remembered_s = sum(len(reply["text"]) for reply in (story, *later)) / 40
    assert seconds_of(AGENT_HZ, caller.heard()) == pytest.approx(remembered_s, abs=0.5)


async def test_a_caller_holds_an_encrypted_call_and_comes_back(office, phone):
    await office.open({"srtp": "required"})
    caller = await phone(options=";mediaenc=srtp-mand")
    await caller.call(office.uri)

    caller.command("hold")
    await caller.expect("a=recvonly")
    caller.command("resume")
    await caller.expect(r"(?s)SIP/2.0 200.*a=sendrecv")
    caller.say(office.ears.audio("I am back"))

    await office.told("I am back")


@pytest.mark.parametrize(("ours", "theirs"), [("required", "srtp-mand"), ("offered", "srtp-mand"), ("offered", "srtp")])
async def test_the_audio_is_encrypted(office, phone, ours, theirs):
    await office.open({"srtp": ours})
    caller = await phone(options=f";mediaenc={theirs}")
    await caller.call(office.uri)

    caller.say(office.ears.audio("A secret"))
    await office.told("A secret")
    await hears(caller)

    assert "SRTP is Enabled" in caller.log


async def test_a_call_without_srtp_is_taken_only_where_that_is_not_required(office, bare):
    others = [app(TRUNK | {"numbers": ["200"], "srtp": "offered"}, name="lax")]
    await office.open({"srtp": "required"}, others=others)
    caller = await bare()

    assert await caller.call(NUMBER) == 488
    assert await caller.call("200") == 200
    await caller.line.press("1#")
    await hears(caller)


@pytest.fixture
def certificate(tmp_path):
    """It vouches for itself, as 127.0.0.1."""
    path = tmp_path / "sip.pem"
    making = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-"]
    naming = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    path.write_bytes(subprocess.check_output([require("openssl"), *making, *naming], stderr=subprocess.DEVNULL))
    return str(path)


@pytest.mark.parametrize("trusted", [True, False])
async def test_it_registers_by_tls_only_at_a_server_that_is_vouched_for(office, certificate, caplog, trusted):
    async def register(reader, writer):
        requests.append(await reader.readline())
        writer.close()

    requests, context = [], ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    async with await asyncio.start_server(register, "127.0.0.1", port := free_port(), ssl=context):
        account = {"server": f"127.0.0.1:{port}", "user": "200", "password": "secret", "transport": "tls"}
        await office.open(account, host={"authorities": certificate} if trusted else {})
        await until(lambda: requests or "registering failed" in caplog.text)

    assert any(line.startswith(b"REGISTER") for line in requests) == trusted


@pytest.mark.parametrize("transport", ["tcp", "tls"])
async def test_a_call_comes_by_a_connection(office, phone, certificate, transport):
    await office.open({"transport": transport}, host={"certificate": certificate, "authorities": certificate})
    caller = await phone(transport=transport, config=f"sip_certificate {certificate}")
    await caller.call(f"sip:{NUMBER}@127.0.0.1:{office.port + (transport == 'tls')};transport={transport}")

    caller.command("sndcode 9#")
    await hears(caller, seconds=0.1)
    await caller.hung_up_on()

    assert await office.outcomes() == ["end_call"]
