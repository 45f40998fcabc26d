"""Calls from another aiortc peer, on loopback."""

import asyncio
import contextlib
import re

import aioice.ice
import numpy as np
import pytest
from aioice import stun
from aiortc import RTCConfiguration, RTCPeerConnection, RTCSessionDescription

from antiphon import Server
from antiphon.agents.errors import AntiphonError
from antiphon.channels.webrtc.line import PeerLine
from antiphon.channels.webrtc.reordering import Reordering
from antiphon.testing import ScriptedModel, ScriptedRecogniser
from tests.apps import scripted_speech, shop
from tests.client import eventually
from tests.ports import free_port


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


async def test_a_reply_that_is_talked_over_is_stored_as_far_as_it_was_heard(serve):
    ears, reply = ScriptedRecogniser(), "word " * 200
    running = await serve(shop(ScriptedModel(reply, "Yes?"), speech=scripted_speech(ears)))
    client = await running.connect()

    async with calling(running, **client.resumption) as (peer, microphone, _):
        await client.next("state", state="listening")
        microphone.play(ears.audio("Talk", rate=48_000).pcm)
        loud = 0
        while loud < 50:
            loud += np.abs((await peer.getReceivers()[0].track.recv()).to_ndarray()).max() > 3000
        microphone.play(ears.audio("Stop that", rate=48_000).pcm)
        cut = await client.next("agent", interrupted=True)

    assert reply.startswith(cut["text"])
    assert 0 < len(cut["text"].split()) < 100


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

    assert (response.status, (refusal := await response.json())["code"]) == (400, "bad_frame")
    assert not refusal["message"].endswith(": .")


async def test_a_call_that_loses_packets_is_understood(serve, monkeypatch):
    add, concealed = Reordering.add, []

    def lossy(self, packet, retransmitted):
        key_frame, frames = add(self, packet) if packet.sequence_number % 20 else (False, [])
        concealed.extend(frame for frame in frames if len(frame.data) == 1)
        return key_frame, frames

    monkeypatch.setattr(Reordering, "add", lossy)
    ears = ScriptedRecogniser()
    running = await serve(shop(speech=scripted_speech(ears)))
    client = await running.connect()

    async with calling(running, **client.resumption) as (_, microphone, _):
        await client.next("state", state="listening")
        microphone.play(ears.audio("Spoken", seconds=1, rate=48_000).pcm)
        await client.next("user", text="Spoken")

    assert concealed


def candidates(answer):
    found = re.findall(r"a=candidate:\S+ 1 udp \d+ (\S+) (\d+) typ (\w+)", answer["sdp"])
    return [(kind, address, int(port)) for address, port, kind in found]


@pytest.fixture
def port():
    return free_port()


async def test_a_call_takes_a_port_of_the_range_and_gives_it_back(serve, port):
    running = await serve(shop(speech=scripted_speech()), config={"webrtc": {"ports": f"{port}-{port}"}})

    async with calling(running) as (peer, _, first):
        await eventually(lambda: peer.connectionState == "connected")
        async with calling(running) as (*_, second):
            assert (second["code"], second["message"]) == ("no_call", "The server has no free port for WebRTC.")
    await eventually(lambda: not running.server._channels._peers._tasks._running)

    async with calling(running) as (*_, third):
        assert candidates(first) == candidates(third) == [("host", "127.0.0.1", port)]


async def test_the_public_address_is_offered_with_the_hosts_port(serve):
    running = await serve(shop(speech=scripted_speech()), config={"webrtc": {"public_address": "127.0.0.2"}})
    peer = RTCPeerConnection(RTCConfiguration(iceServers=[]))
    peer.addTrack(PeerLine().track)
    await peer.setLocalDescription(await peer.createOffer())

    answer = await (await running.http.post(f"{running.url}webrtc", json={"sdp": peer.localDescription.sdp})).json()
    await peer.close()

    host, public = candidates(answer)
    assert public == ("srflx", "127.0.0.2", host[2])


async def test_a_stun_server_is_asked_from_the_port_of_the_range(serve, port):
    class Stun(asyncio.DatagramProtocol):
        def datagram_received(self, data, sender):
            reply = stun.Message(stun.Method.BINDING, stun.Class.RESPONSE, stun.parse_message(data).transaction_id)
            reply.attributes["XOR-MAPPED-ADDRESS"] = sender
            server.sendto(bytes(reply), sender)

    server, _ = await asyncio.get_running_loop().create_datagram_endpoint(Stun, ("127.0.0.1", 0))
    ice_servers = [{"urls": [f"stun:127.0.0.1:{server.get_extra_info('sockname')[1]}"]}]
    config = {"ice_servers": ice_servers, "webrtc": {"ports": f"{port}-{port}"}}

    with contextlib.closing(server):
        async with calling(await serve(shop(speech=scripted_speech()), config=config)) as (*_, answer):
            assert candidates(answer) == [("host", "127.0.0.1", port), ("srflx", "127.0.0.1", port)]


@pytest.mark.parametrize(
    ("key", "value"),
    [("ports", "9-1"), ("ports", "0-9"), ("ports", "1-70000"), ("public_address", "example.com")],
)
def test_a_bad_address_or_range_is_explained(key, value):
    with pytest.raises(AntiphonError, match=f"webrtc.{key}: should be"):
        Server([shop()], config={"webrtc": {key: value}})
