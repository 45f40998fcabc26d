"""Confined apps on a running server. Every address here leads to a server that the test has started."""

import asyncio
import socket

import pytest

from antiphon import Agent
from antiphon.server.accounts.callers import Callers
from antiphon.server.api.access import SCOPES, Caller
from antiphon.server.queue.feeding import Queue
from tests.apps import ask, shop
from tests.client import eventually
from tests.confinement.listeners import listening
from tests.endpoint import saying
from tests.receiver import SECRET
from tests.server.api_client import connect


@pytest.fixture
async def inner(monkeypatch):
    """A private service, behind a name that looks public."""
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **more: look_up("127.0.0.1", *rest, **more))
    async with listening() as service:
        service.url = f"http://inner.test:{service.port}"
        yield service


async def test_a_console_app_talks_to_a_listed_model_and_to_nothing_else_that_is_private(
    serve, endpoint, inner, caplog
):
    api = await connect(serve, shop(), config={"console": {"addresses": [f"127.0.0.1:{endpoint.port}"]}})
    hidden = {"base_url": inner.url, "model": "any"}
    definition = {
        "name": "made",
        "start": "fetch",
        "models": {"default": endpoint.settings, "hidden": hidden},
        "speech": {
            "vad": {"model": "webrtc"},
            "stt": hidden,
            "tts": hidden | {"voice": "any", "fallback_after_s": 0.01},
        },
        "knowledge": {"faq": {"embeddings": hidden}},
        "vars": {"host": "127.0.0.1"},
        "tools": {
            "crm": {"http": {"url": f"http://{{{{ vars.host }}}}:{inner.port}/"}, "read_only": True},
            "remote": {"mcp": {"url": inner.url}},
        },
        "steps": {"fetch": {"tool": "crm", "on_error": "first"}},
        "agents": {"first": {"query": "{{ steps.fetch.error }}", "next": "second"}, "second": {"model": "hidden"}},
    }
    await api("POST", "/apps", 201, json={"definition": definition})
    endpoint.answers.append(saying("Hello"))
    events = await ask(await api.running.server.session("made"), "Hi")

    assert "private address" in str(endpoint.requests[0]["messages"])
    assert any("The model endpoint cannot be used: it is a private address" in str(each) for each in events)
    asked = await api.request("POST", "/apps/made/tools/remote/functions", json={"definition": definition})
    assert "private address" in (await asked.json())["message"]
    await eventually(lambda: "/audio/transcriptions" in caplog.text and "/audio/speech" in caplog.text)
    assert "/audio/transcriptions: PrivateAddressError" in caplog.text
    assert not inner.requests


async def test_a_version_from_the_console_does_not_gain_the_environment_when_the_files_is_restored(serve, monkeypatch):
    monkeypatch.setenv("CODE", "the host's")
    app = shop(agents={"clerk": Agent(goal="Help", dialogue=True)})
    api = await connect(serve, app)
    await api("PUT", "/variables/CODE", json={"value": "the company's", "secret": False})
    definition = (await api("GET", "/apps/shop"))["definition"]
    definition["agents"]["clerk"]["goal"] = "Say ${CODE}"
    await api("PUT", "/apps/shop", json={"definition": definition})
    session = await api.running.server.session("shop")
    await api("POST", "/apps/shop/versions/1/restore")
    await ask(session, "Hi")
    assert "Say the company's" in app.models["default"].requests[-1].messages[0]["content"]


async def test_only_the_servers_owner_may_have_a_run_call_back_to_a_private_address(serve, inner, monkeypatch):
    monkeypatch.setattr(Queue, "_keep_worker", lambda _: asyncio.sleep(0))
    api = await connect(serve, shop())

    async def called_back(url):
        run = await api.submit(callback={"url": url, "secret": SECRET})
        session = await api.running.server._archive.session(run)
        return await api.running.server._home.dispatch._webhooks.call_back(None, session, session.log.events[-1])

    async def as_editor(*_):
        return Caller("editor", SCOPES - {"host"})

    with monkeypatch.context() as patch:
        patch.setattr(Callers, "identify", as_editor)
        await api.submit(status=403, callback={"url": f"http://{inner.address}", "secret": SECRET})
        assert "PrivateAddressError" in await called_back(inner.url)
        assert not inner.requests
    assert await called_back(f"http://{inner.address}") is None
