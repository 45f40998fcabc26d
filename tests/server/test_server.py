"""The server, as a program that embeds it sees it."""

import asyncio
import subprocess
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from blockbuster import blockbuster_ctx

from antiphon import Agent, AntiphonError, Server
from antiphon.server.given import read_config
from antiphon.testing import ScriptedModel, ScriptedRecogniser
from antiphon.voice.whisper.recogniser import Whisper
from tests.apps import ask, scripted_speech, shop, transcript
from tests.client import Client
from tests.endpoint import saying


async def test_a_program_sends_a_message_and_follows_the_reply(db):
    async with Server([shop(ScriptedModel("In transit."))], db=db) as server:
        session = await server.session("shop", user={"id": "42"})
        events = [event async for event in session.send("Where is my order?", id="m1")]
        repeated = [event async for event in session.send("Where is my order?", id="m1")]

    assert "".join(event.text for event in events if event.type == "delta") == "In transit."
    assert repeated == events[:1]
    assert transcript(session) == [("user", "Where is my order?"), ("agent", "In transit.")]


async def test_the_prompt_holds_the_role_the_goal_the_instructions_and_the_date(db):
    clerk = Agent(role="A clerk", goal="Sell", instructions="Be brief.", sampling={"temperature": 0})
    async with Server([shop(model := ScriptedModel("Hi"), agents={"clerk": clerk})], db=db) as server:
        await ask(await server.session("shop"), "Hello")

    [request] = model.requests
    assert all(part in request.messages[0]["content"] for part in ("A clerk", "Sell", "Be brief.", "Today is"))
    assert request.sampling == {"temperature": 0}


async def test_it_mounts_in_another_application_and_shares_its_sessions(db):
    async with Server([shop()], db=db) as server:
        server.mount(site := web.Application(), "/assistant")
        session = await server.session("shop")
        await ask(session, "From Python")
        async with TestClient(TestServer(site)) as http:
            page = await http.get("/assistant/apps/shop")
            client = Client(await http.ws_connect("/assistant/apps/shop/ws"))
            await client.send("hello", session=session.id, token=session.token)

            assert (page.status, page.url.path, page.content_type) == (200, "/assistant/apps/shop/", "text/html")
            assert (await client.next("agent"))["text"] == "You said: From Python"


async def test_text_is_answered_while_the_speech_models_load(serve, monkeypatch):
    monkeypatch.setattr(Whisper, "load", lambda _: asyncio.Future())
    running = await serve(shop(speech=scripted_speech() | {"stt": {}}))
    root = running.url.split("/apps")[0]

    assert (await (await running.connect()).ask("Hello"))[1]["text"] == "You said: Hello"
    assert [(await running.http.get(f"{root}/{path}")).status for path in ("healthz", "readyz")] == [200, 503]


async def test_a_speech_model_that_cannot_load_refuses_calls_without_showing_paths(serve, tmp_path):
    running = await serve(shop(speech=scripted_speech() | {"stt": {"model": str(tmp_path)}}))
    with pytest.raises(AntiphonError, match="could not be loaded"):
        await running.server.ready()
    client = await running.connect()

    await client.send("audio_start", rate=16_000)

    error = await client.next("error")
    assert error["code"] == "speech_unavailable"
    assert str(tmp_path) not in error["message"]


async def test_nothing_blocks_the_loop_in_a_turn_of_text_or_speech(serve, endpoint):
    ears = ScriptedRecogniser()
    endpoint.answers += [saying("Hi.")] * 3
    client = await (await serve(shop(endpoint.settings, speech=scripted_speech(ears)))).connect()
    await client.ask("The first turn imports what the client library has put off")

    with blockbuster_ctx("antiphon"):
        await client.ask("Typed")
        await client.send("audio_start", rate=16_000)
        await client.socket.send_bytes(ears.audio("Spoken").pcm)
        await client.until("agent")

    assert [frame["text"] for frame in client.frames if frame["type"] in ("agent", "error")] == ["Hi."] * 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"db": "mysql://host/name"}, "sqlite:///PATH or postgresql://"),
        ({"db": "sqlite:////no/such/folder/a.db"}, "cannot be opened"),
        ({"public_url": "shop.example"}, "should start with https://"),
        ({"config": {"limit": {}}}, "did you mean `limits`"),
    ],
)
async def test_a_bad_setting_is_named(db, options, cause):
    with pytest.raises(AntiphonError, match=cause):
        async with Server([shop()], **{"db": db} | options):
            pass


def test_the_hosts_folders_may_be_under_its_users_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    config = read_config({"recordings": "~/calls", "storage": {"folder": "~/kept"}})

    assert (config.recordings, config.storage.folder) == (f"{tmp_path}/calls", f"{tmp_path}/kept")


def test_the_server_does_not_import_what_its_workers_run():
    code = "import sys; from antiphon import Server; print({'piper', 'ctranslate2', 'xllamacpp'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
