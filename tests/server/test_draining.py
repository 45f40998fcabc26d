"""A server that drains takes nothing new, and finishes what it has."""

import asyncio
import json
import os
import signal
import subprocess
import sys

import aiohttp
import pytest

from antiphon import Agent, AntiphonError, tool
from antiphon.agents.models.protocol import ToolCall
from antiphon.testing import ScriptedLine, ScriptedModel, ScriptedRecogniser
from tests.apps import scripted_speech, shop
from tests.channels.fake_asterisk import FakeAsterisk
from tests.channels.fake_twilio import FakeTwilio
from tests.channels.office import OVERFLOW, SALES, Office
from tests.client import Client, eventually
from tests.command import serving
from tests.endpoint import saying
from tests.telephone.exchange import inbound
from tests.virtual_time import in_virtual_time


async def begin_draining(running):
    draining = asyncio.create_task(running.server.drain())
    readiness = await running.http.get(f"{running.root}/readyz")
    assert (readiness.status, (await readiness.json())["pending"]["server"]) == (503, "draining")
    return draining


async def test_an_idle_socket_is_closed_at_once_and_a_busy_one_after_its_tool_and_its_reply(serve):
    started, finish = asyncio.Event(), asyncio.Event()

    @tool
    async def pack() -> str:
        """Pack the order."""
        started.set()
        await finish.wait()
        return "packed"

    model = ScriptedModel(ToolCall(id="1", name="pack", arguments="{}"), "It is packed.")
    running = await serve(shop(model, agents={"clerk": Agent(dialogue=True, tools=[pack])}))
    idle, busy = await running.connect(), await running.connect()
    await idle.next("idle")
    await busy.send("message", id="m1", text="Pack it")
    await started.wait()

    draining = await begin_draining(running)

    assert (await idle.socket.receive()).data == aiohttp.WSCloseCode.GOING_AWAY
    with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
        await running.socket()
    assert not draining.done()
    finish.set()
    assert (await busy.next("agent"))["text"] == "It is packed."
    await busy.next("idle")
    assert (await busy.socket.receive()).data == aiohttp.WSCloseCode.GOING_AWAY
    await draining


async def test_no_call_begins_on_the_web_or_from_python(serve):
    ears, finish = ScriptedRecogniser(), asyncio.Event()
    running = await serve(shop(ScriptedModel(["Well", finish]), speech=scripted_speech(ears)))
    client = await running.connect()
    await client.send("message", id="m1", text="Hello")
    await client.next("delta")

    draining = await begin_draining(running)

    await client.send("audio_start", rate=16_000)
    assert (await client.next("error"))["code"] == "server_full"
    assert (await running.http.post(f"{running.url}webrtc", json={"sdp": ""})).status == 503
    with pytest.raises(AntiphonError, match="shutting down"):
        await (await running.server.session("shop")).call(ScriptedLine(ears))
    finish.set()
    await client.socket.close()
    await draining


@pytest.mark.parametrize("kind", [FakeTwilio, FakeAsterisk])
async def test_a_caller_comes_back_from_a_transfer_while_the_next_gets_the_overflow(serve, kind):
    async with kind() as carrier:
        await (office := Office(serve, carrier)).open(phone={"overflow": OVERFLOW})
        call = await office.connected()
        call.press("7#")
        await call.until(f"dial {SALES}")

        draining = await begin_draining(office.running)

        await carrier.ring().until(f"dial {OVERFLOW}")
        call.destination.put_nowait("busy")
        await office.told("the line is busy")
        assert not draining.done()
        call.press("9#")
        await draining
        assert await office.ended() == "end_call"


@pytest.mark.parametrize("db", ["sqlite", "postgresql"], indirect=True)
async def test_a_call_that_twilio_has_announced_still_gets_its_stream(serve):
    async with FakeTwilio() as twilio:
        await (office := Office(serve, twilio)).open()
        twilio.gate.clear()
        await (call := twilio.ring()).until("connecting")

        draining = await begin_draining(office.running)

        assert await twilio.ring().ended() == ["busy"]
        assert (await office.api("apps/shop/calls", {"to": SALES}))["code"] == "server_full"
        assert not draining.done()
        twilio.gate.set()
        await call.until("stream")
        call.press("1#")
        await office.told("Keys pressed: 1")
        call.hang_up()
        await draining


@in_virtual_time
async def test_a_call_is_waited_for_until_the_deadline_and_then_hung_up():
    async with inbound("Yes.", config={"drain_s": 8}) as call:
        await call.line.until(1)
        draining = asyncio.create_task(call.server.drain())
        await call.line.say("Hello?")
        await draining

        assert (call.line.now, await call.said("agent")) == (pytest.approx(9), ["Yes."])
        assert not call.line.closed.is_set()
    assert call.line.closed.is_set()


async def test_sigterm_lets_a_reply_finish_and_a_second_one_stops_the_server(tmp_path, endpoint):
    finish = asyncio.Event()
    first, *rest = saying("A whole answer.")
    endpoint.answers += [[first, lambda _: finish.wait(), *rest], [first, lambda _: asyncio.Future()]]
    shop_file = {"name": "shop", "agents": {"clerk": {"dialogue": True}}, "models": {"default": endpoint.settings}}
    (tmp_path / "app.yaml").write_text(str(shop_file))
    command = serving("serve", "--log-format=json", folder=tmp_path)
    async with command as (process, url), aiohttp.ClientSession() as http:
        clients = [Client(await http.ws_connect(f"{url}ws")) for _ in range(2)]
        for number, client in enumerate(clients, 1):
            await client.send("hello")
            await client.send("message", id="m1", text="Hello")
            await eventually(lambda number=number: len(endpoint.requests) == number)

        os.kill(process.pid, signal.SIGTERM)
        assert "Finishing what is in progress" in json.loads(await process.stderr.readline())["message"]
        finish.set()

        assert (await clients[0].next("agent"))["text"] == "A whole answer."
        assert process.returncode is None
        await asyncio.gather(*(client.socket.close() for client in clients))
        os.kill(process.pid, signal.SIGTERM)
        assert await asyncio.wait_for(process.wait(), 30) == 0


SIGNALLED_THRICE = """
import asyncio, signal
from antiphon.server.cli.serving import run_until_signalled

async def close():
    signal.raise_signal(signal.SIGTERM)
    while signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        await asyncio.sleep(0)
    print("still closing", flush=True)
    signal.raise_signal(signal.SIGTERM)

async def work(closing):
    closing.push_async_callback(close)
    signal.raise_signal(signal.SIGTERM)
    await asyncio.Future()

run_until_signalled(work)
"""


def test_a_signal_does_not_cut_the_closing_short_but_the_next_one_kills():
    ended = subprocess.run([sys.executable, "-c", SIGNALLED_THRICE], capture_output=True, text=True, check=False)

    assert (ended.stdout, ended.returncode) == ("still closing\n", -signal.SIGTERM)
    assert "Another signal kills it" in ended.stderr
