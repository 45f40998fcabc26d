"""The benchmark's SIP and WebRTC callers are heard by the server, and hear it."""

import aioice.ice
import pytest

from antiphon.testing import ScriptedModel, ScriptedRecogniser
from bench import sip, webrtc
from bench.line import RATE, Clip
from tests.apps import dialogue, scripted_speech, shop
from tests.ports import free_port
from tests.sip.office import NUMBER, TRUNK


@pytest.mark.parametrize("over", ["sip", "webrtc"])
async def test_a_turn_is_answered(serve, monkeypatch, over):
    monkeypatch.setattr(aioice.ice, "get_host_addresses", lambda use_ipv4, use_ipv6: ["127.0.0.1"])
    ears, model, port = ScriptedRecogniser(), ScriptedModel("Coming up."), free_port()
    app = shop(model, speech=scripted_speech(ears), channels={"web": {}, "sip": TRUNK})
    running = await serve(app, config={"sip": {"port": port}})

    async with sip.dial(port, NUMBER) if over == "sip" else webrtc.dial(f"{running.url}webrtc") as line:
        await line.until(500)
        began, ended = line.say(Clip(ears.audio("A latte.", rate=RATE).samples, 0, 500, []))
        assert await line.sound(began, 20_000) > ended

    assert dialogue(model.requests[-1]) == [("user", "A latte.")]
