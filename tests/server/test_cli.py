"""The `antiphon` command."""

import asyncio
import json

import aiohttp
import jsonschema
import pytest
from ruamel.yaml import YAML

from tests.command import run, serving
from tests.conftest import Running
from tests.endpoint import saying


@pytest.fixture
def folder(tmp_path, endpoint):
    app = {"name": "shop", "models": {"default": endpoint.settings}, "agents": {"clerk": {"dialogue": True}}}
    (tmp_path / "app.yaml").write_text(json.dumps(app))
    return tmp_path


@pytest.fixture
async def connect():
    async with aiohttp.ClientSession() as http:
        yield lambda url, **hello: Running(None, url, http, None).connect(**hello)


async def test_a_new_app_passes_the_check_and_its_schema_and_is_not_overwritten(tmp_path):
    assert (await run("init", "My shop", folder=tmp_path))[0] == 0

    assert await run("check", "My shop/app.yaml", folder=tmp_path) == (0, "My shop/app.yaml: `My-shop` is valid\n", "")
    schema = json.loads((tmp_path / "My shop/app.schema.json").read_text())
    jsonschema.validate(YAML(typ="safe").load(tmp_path / "My shop/app.yaml"), schema)
    assert "nothing was overwritten" in (await run("init", "My shop", folder=tmp_path))[2]


@pytest.mark.parametrize("command", ["check", "serve", "chat"])
async def test_a_mistake_is_one_line_and_no_traceback(tmp_path, command):
    (tmp_path / "bad.yaml").write_text("name: a\nagents:\n  b:\n    handofs: []\n")

    outcome = await run(command, "bad.yaml", folder=tmp_path)

    assert outcome == (1, "", "bad.yaml:4: unknown key `handofs`; did you mean `handoffs`?\n")


async def test_chat_holds_a_conversation_and_keeps_control_codes_from_the_terminal(folder, endpoint):
    endpoint.answers += [saying("Hello there."), saying("\x1b[2JBye.")]

    assert await run("chat", "app.yaml", folder=folder, typed="Hi\n\nBye\n") == (0, "Hello there.\n[2JBye.\n", "")


async def test_a_port_in_use_is_named(folder, endpoint):
    status, _, errors = await run("serve", "--port", endpoint.port, folder=folder)

    assert (status, errors) == (1, f"Cannot listen on 127.0.0.1:{endpoint.port}: Address already in use.\n")


async def test_a_server_that_is_killed_in_mid_reply_answers_after_its_restart(folder, endpoint, connect):
    endpoint.answers += [[*saying("Half an")[:2], lambda _: asyncio.Future()], saying("A whole answer.")]
    async with serving("serve", folder=folder) as (_, url):
        client = await connect(url)
        await client.send("message", id="m1", text="Hello")
        await client.next("delta")

    async with serving("serve", folder=folder) as (process, url):
        again = await connect(url, **client.resumption)
        frames = await again.until("idle")
        await again.socket.close()
        process.terminate()
        assert await process.wait() == 0

    assert [frame["text"] for frame in frames if "seq" in frame] == ["Hello", "A whole answer."]


async def test_the_demo_uses_the_endpoint_in_the_environment(tmp_path, endpoint, connect):
    endpoint.answers.append(saying("From the endpoint."))
    chosen = {"OPENAI_BASE_URL": endpoint.settings["base_url"], "OPENAI_MODEL": "mine", "OPENAI_API_KEY": "key"}

    async with serving("demo", folder=tmp_path, **chosen) as (_, url):
        frames = await (await connect(url)).ask("Hello")

    assert frames[1]["text"] == "From the endpoint."
    assert (endpoint.requests[0]["model"], endpoint.headers[0]["Authorization"]) == ("mine", "Bearer key")
