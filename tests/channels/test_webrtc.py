"""Calls from another aiortc peer, on loopback."""

import asyncio
import contextlib

import aioice.ice
import numpy as np
import pytest
from aiortc import RTCConfiguration, RTCPeerConnection, RTCSessionDescription

from antiphon.channels.webrtc.line import PeerLine
from antiphon.testing import ScriptedRecogniser
from tests.apps import scripted_speech, shop
from tests.client import eventually


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    monkeypatch.setattr(aioice.ice, "get_host_addresses", lambda use_ipv4, use_ipv6: ["127.0.0.1"])


@contextlib.asynccontextmanager
async def calling(running, **session):
    """Yields the peer, a line whose `play` is its microphone, and the server's answer."""
    peer, microphone = RTCPeerConnection(RTCConfiguration(iceServers=[])), PeerLine()
    try:
        peer.addTrack(microphone.track)
        await peer.setLocalDescription(await peer.createOffer())
        response = await running.http.post(f"{running.url}webrtc", json={"sdp": peer.localDescription.sdp, **session})
        answer = await response.json()
        if response.ok:
            await peer.setRemoteDescription(RTCSessionDescription(answer["sdp"], "answer"))
        yield peer, microphone, answer
    finally:
        await peer.close()


async def test_a_call_joins_the_session_that_began_in_text(serve):
    ears = ScriptedRecogniser()
    running = await serve(shop(speech=scripted_speech(ears)))
    client = await running.connect()
    await client.ask("Typed")

    async with calling(running, **client.resumption) as (peer, microphone, _):
        await client.next("state", state="listening")
        microphone.play(ears.audio("Spoken", rate=48_000).pcm)
        while np.abs((await peer.getReceivers()[0].track.recv()).to_ndarray()).max() < 3000:
            pass
        await client.next("agent", text="You said: Spoken")

    assert [frame["text"] for frame in client.frames if frame["type"] == "user"] == ["Typed", "Spoken"]


async def test_a_peer_that_closes_leaves_no_task_behind(serve):
    running = await serve(shop(speech=scripted_speech()))
    await running.http.get(running.url)
    before = asyncio.all_tasks()

    async with calling(running) as (peer, _, answer):
        await eventually(lambda: peer.connectionState == "connected")
        assert {"session", "token"} <= answer.keys()

    await eventually(lambda: len(running.server._calls) == 0)
    await eventually(lambda: len(asyncio.all_tasks() - before) <= 1)  # The handler of the kept HTTP connection.


async def test_a_call_needs_the_sessions_token(serve):
    running = await serve(shop(speech=scripted_speech()))
    client = await running.connect()

    async with calling(running, session=client.ready["session"]) as (*_, answer):
        assert answer["code"] == "unknown_session"


@pytest.mark.parametrize("body", ["", "[]", '{"sdp": 1}', '{"sdp": "nonsense"}', '{"sdp": "v=0\\nm=audio"}'])
async def test_a_bad_offer_is_explained(serve, body):
    running = await serve(shop(speech=scripted_speech()))

    response = await running.http.post(f"{running.url}webrtc", data=body)

    assert (response.status, (await response.json())["code"]) == (400, "bad_frame")
