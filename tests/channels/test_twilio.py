"""Telephone calls, placed as Twilio places them."""

import asyncio
import base64
import hmac
from xml.etree import ElementTree

import aiohttp
import numpy as np
import pytest
from yarl import URL

from antiphon.channels.twilio import g711
from antiphon.channels.twilio.signature import is_signed
from antiphon.testing import ScriptedModel, ScriptedRecogniser
from bench.carrier import AUTH_TOKEN, dial
from bench.line import RATE, Clip, to_ulaw
from tests.apps import ALL_CHANNELS, dialogue, scripted_speech, shop
from tests.client import eventually
from tests.speech import REAL_SPEECH, spoken, words

FORM = {"AccountSid": ALL_CHANNELS["twilio"]["account_sid"], "CallSid": "CA1", "From": "+15550100"}
STORY = "Once upon a time there was a town by the sea. " * 6


def signed(url, form=None, token=AUTH_TOKEN):
    text = url + "".join(key + value for key, value in sorted((form or {}).items()))
    return {"X-Twilio-Signature": base64.b64encode(hmac.digest(token.encode(), text.encode(), "sha1")).decode()}


def clip(audio):
    return Clip(audio.samples, 0, round(audio.seconds * 1000), [])


async def ring(running, public=None):
    url = f"{running.url}twilio/voice"
    response = await running.http.post(url, data=FORM, headers=signed(public or url, FORM))
    return ElementTree.fromstring(await response.text())


async def open_stream(running, twiml, call="CA1", ticket=None):
    address = twiml.find("Connect/Stream").get("url")
    socket = await running.http.ws_connect(address, headers=signed(address))
    parameters = {"ticket": ticket or twiml.find(".//Parameter").get("value")}
    await socket.send_json({"event": "connected"})
    await socket.send_json(
        {"event": "start", "start": {"callSid": call, "streamSid": "MZ1", "customParameters": parameters}}
    )
    return socket


@pytest.fixture
async def greeter(serve):
    return await serve(shop(greeting="Hello.", speech=scripted_speech(), channels=ALL_CHANNELS))


async def test_a_real_caller_is_heard_answered_and_can_interrupt(serve):
    model = ScriptedModel(lambda request: STORY if "story" in request.messages[-1]["content"] else "All right.")
    running = await serve(shop(model, speech=REAL_SPEECH, channels=ALL_CHANNELS))
    await running.server.ready()
    first, second = [await asyncio.to_thread(spoken, s, RATE) for s in ("Tell me a story.", "Please stop talking.")]

    async with dial(f"{running.url}twilio/voice") as line:
        await line.until(500)
        answer = await line.sound(line.say(clip(first))[1], 30_000)
        await line.until(answer + 1500)
        line.say(clip(second))
        await eventually(lambda: "talking" in model.requests[-1].messages[-1]["content"])
        assert await line.sound(line.now, 30_000)

    asked, told, interruption = [text for _, text in dialogue(model.requests[-1])]
    assert words(asked) == ["tell", "me", "a", "story"]
    assert STORY.startswith(told)
    assert 0 < len(told) < len(STORY) / 2
    assert words(interruption) == ["please", "stop", "talking"]


async def test_audio_goes_out_with_marks_and_is_cleared_by_a_barge_in(serve):
    ears = ScriptedRecogniser()
    running = await serve(shop(greeting=STORY, speech=scripted_speech(ears), channels=ALL_CHANNELS))
    socket = await open_stream(running, await ring(running))
    assert [(await socket.receive_json())["event"] for _ in range(2)] == ["media", "mark"]

    for nonsense in ("{", '{"event": "media", "media": {"payload": "!"}}', '{"event": "new"}'):
        await socket.send_str(nonsense)
    speech = base64.b64encode(to_ulaw(ears.audio("Stop it", rate=RATE).samples)).decode()
    await socket.send_json({"event": "media", "media": {"payload": speech}})

    while (message := await socket.receive_json())["event"] != "clear":
        pass
    assert message == {"event": "clear", "streamSid": "MZ1"}


def test_a_known_signature_fits_its_request_and_no_other():
    url, form = URL("https://agent.example/voice?x=1"), {"To": "+15550002", "CallSid": "CA1", "From": "+15550001"}

    assert is_signed("h6UIxF0iJmKsFuxZEKZrDZkU6ys=", "test-token", url, form.items())
    assert not is_signed("h6UIxF0iJmKsFuxZEKZrDZkU6ys=", "test-token", url, (form | {"To": "+1"}).items())


@pytest.mark.parametrize("token", [None, "another-token"])
async def test_a_webhook_or_a_stream_without_the_right_signature_is_refused(greeter, token):
    url = f"{greeter.url}twilio/voice"
    response = await greeter.http.post(url, data=FORM, headers=token and signed(url, FORM, token))
    assert response.status == 403

    address = (await ring(greeter)).find("Connect/Stream").get("url")
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await greeter.http.ws_connect(address, headers=token and signed(address, token=token))


async def test_a_ticket_opens_one_stream_for_its_own_call(greeter):
    twiml = await ring(greeter)
    assert (await (await open_stream(greeter, twiml)).receive_json())["event"] == "media"

    refused = [
        await open_stream(greeter, twiml),
        await open_stream(greeter, twiml, ticket="guess"),
        await open_stream(greeter, await ring(greeter), call="CA2"),
    ]

    assert [(await socket.receive()).type for socket in refused] == [aiohttp.WSMsgType.CLOSE] * 3


async def test_a_call_that_rings_while_its_app_is_published_is_still_answered(greeter):
    twiml, apps = await ring(greeter), greeter.server._home.apps

    await apps.publish((await apps.one("shop")).live.definition | {"greeting": "Good day."}, "ann", is_new=False)

    assert (await (await open_stream(greeter, twiml)).receive_json())["event"] == "media"


async def test_behind_a_proxy_the_public_url_is_signed_and_given_out(serve):
    app = shop(speech=scripted_speech(), channels=ALL_CHANNELS)
    running = await serve(app, public_url="https://shop.example/bot")

    twiml = await ring(running, "https://shop.example/bot/apps/shop/twilio/voice")

    assert twiml.find("Connect/Stream").get("url") == "wss://shop.example/bot/apps/shop/twilio/stream"


async def test_a_full_server_gives_a_busy_signal(serve):
    running = await serve(shop(speech=scripted_speech(), channels=ALL_CHANNELS), config={"limits": {"calls": 0}})

    assert (await ring(running)).find("Reject").get("reason") == "busy"


async def test_a_dropped_stream_ends_its_session_and_leaves_no_task(greeter, stored):
    twiml = await ring(greeter)
    before = asyncio.all_tasks()
    socket = await open_stream(greeter, twiml)
    await socket.receive_json()

    socket._response.connection.transport.abort()

    await eventually(lambda: asyncio.all_tasks() <= before)
    assert await stored("SELECT type FROM events ORDER BY seq DESC LIMIT 1") == [("ended",)]
    assert await stored("SELECT user FROM sessions") == [('{"phone": "+15550100"}',)]


def test_g711_agrees_with_libsndfile():
    sweep = np.linspace(-0.95, 0.95, 2000, dtype=np.float32)

    decoded = np.frombuffer(g711.decode(to_ulaw(sweep)), np.int16)

    assert np.abs(decoded / 32768 - sweep).max() < 0.02
    assert g711.decode(g711.encode(decoded.tobytes())) == decoded.tobytes()
