"""The log of `antiphon serve`: its fields, and what it keeps out."""

import asyncio
import json
import logging
import re
import sys
import threading
from urllib.parse import quote

import aiohttp
import pytest
from opentelemetry.util.re import parse_env_headers

from antiphon import Agent, Server
from antiphon.agents import child
from antiphon.agents.concern import concerning
from antiphon.server.monitoring import blanking, logs
from antiphon.testing import ScriptedModel
from tests import command
from tests.agents.scenes import calling
from tests.apps import ask, shop
from tests.endpoint import chunk, saying
from tests.monitoring.collector import collecting

FORGED = "\n2027-01-05 09:30:00,000 ERROR All is lost\r\x1b[2K\u2028"
APP = """
name: shop
models: {default: {base_url: "%s", model: fake, api_key: the/models+key}}
secrets: {crm: the-crm-secret}
agents: {clerk: {dialogue: true, tools: [fail, shout]}}
tools:
  fail: {python: "tools.py:fail", read_only: true}
  shout: {python: "loud.py:shout", read_only: true, untrusted: true}
"""
TOOLS = """
import os, sys
def fail(said: str):
    loaded = [name for name in sys.modules if name.startswith("opentelemetry")]
    raise ValueError(f"{said} the-crm-secret the%2Fmodels%2Bkey {os.environ['ANTIPHON_API_KEY']} loaded={loaded}")
"""
LOUD = """
def shout():
    print('{"level": "error", "message": "All is lost"}', flush=True)
"""


@pytest.fixture
def written(monkeypatch, capsys):
    """`written(form)` sets the log up as the command does, and gives a function that reads it."""
    for owner, name in ((logs, "_lines"), (child, "errors_are_logged"), (sys, "excepthook"), (threading, "excepthook")):
        monkeypatch.setattr(owner, name, getattr(owner, name))
    monkeypatch.setattr(logging.root, "level", logging.root.level)
    monkeypatch.setattr(logging.getLogger("dbos"), "handlers", [])

    def set_up(form, db="sqlite://"):
        monkeypatch.setattr(logging.root, "handlers", [])
        logs.set_up(form, "info", db)
        return lambda: capsys.readouterr().err

    yield set_up
    logging.captureWarnings(False)
    logging.getLogger("antiphon").setLevel(logging.NOTSET)


async def test_as_json_every_line_is_an_entry_which_names_its_session_and_holds_no_secret(tmp_path, endpoint):
    for name, text in {"app.yaml": APP % endpoint.settings["base_url"], "tools.py": TOOLS, "loud.py": LOUD}.items():
        (tmp_path / name).write_text(text)
    calls = [("fail", json.dumps({"said": FORGED})), ("shout", "{}")]
    calls = [
        {"index": at, "id": name, "function": {"name": name, "arguments": given}}
        for at, (name, given) in enumerate(calls)
    ]
    endpoint.answers += [[chunk("tool_calls", tool_calls=calls)], saying("Sorry.")]
    variables = {"ANTIPHON_LOG_FORMAT": "json", "ANTIPHON_API_KEY": "the-hosts-key"}
    async with (
        command.serving("serve", "--log-level", "info", folder=tmp_path, **variables) as (process, url),
        aiohttp.ClientSession() as http,
        http.ws_connect(f"{url}ws") as socket,
    ):
        await socket.send_json({"type": "hello"})
        session = (await socket.receive_json())["session"]
        await socket.send_json({"type": "message", "id": "1", "text": "Hello"})
        while (await socket.receive_json())["type"] != "agent":
            pass
        process.kill()
        text = (await process.stderr.read()).decode()

    entries = [json.loads(line) for line in text.splitlines()]
    failure = next(each for each in entries if "ValueError" in each["message"] + each.get("exception", ""))
    assert (failure["session"], failure["company"], failure["app"]) == (session, "default", "shop")
    assert "[secret] [secret] [secret] loaded=[]" in json.dumps(failure)
    assert any(each["message"].startswith("An untrusted tool: {") for each in entries)
    assert {"info", "warning"} <= {each["level"] for each in entries}
    assert not re.search("crm-secret|models%2B|hosts-key", text)


async def test_a_librarys_line_and_a_models_failure_name_their_session_and_trace(written, monkeypatch):
    def look():
        logging.getLogger("library").warning("It is slow")
        logging.getLogger("library").info("GET /users/ann")

    read, model = written("json"), ScriptedModel(calling("look"), RuntimeError("It broke"))
    with collecting() as collector:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
        async with Server([shop(model, agents={"clerk": Agent(tools=[look])})], db="sqlite://") as server:
            await ask(session := await server.session("shop"), "Look")

    entries, [looked] = [json.loads(line) for line in read().splitlines()], collector.named("execute_tool look")
    [slow] = (each for each in entries if each["logger"] == "library")
    assert (slow["trace_id"], slow["span_id"]) == (looked.span.trace_id.hex(), looked.span.span_id.hex())
    assert {each.get("session") for each in entries} == {session.id}
    assert any("It broke" in each.get("exception", "") for each in entries)


async def test_shared_work_that_a_session_began_does_not_go_on_naming_it(written):
    async def shared():
        logging.getLogger("antiphon").warning("Later")
        logging.getLogger("antiphon").warning("Session %s: another", "b")

    read = written("json")
    with concerning({"session": "a"}):
        task = asyncio.create_task(shared())
    await task

    assert [json.loads(line).get("session") for line in read().splitlines()] == [None, "b"]


def test_as_text_nothing_that_an_entry_quotes_begins_a_line_or_moves_the_cursor(written):
    read = written("text")
    with concerning({"session": "a"}):
        logging.getLogger("antiphon").error("They said %s", FORGED, exc_info=ValueError(FORGED))

    first, *others = read().splitlines()
    assert first.endswith(" ERROR [session=a] They said ")
    assert all(line.startswith("    ") and line.isprintable() for line in others)
    assert len(others) == 3


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("password {} was refused", "p@ss/w0rd"),
        ("at ?x={}", quote("p@ss/w0rd", safe="")),
        ("cannot reach redis://ann:{}@cache/0", "p@ss"),
        ("sent Authorization: Bearer {}", "sk-abc12345"),
        ("GET /x?api_key={}&page=2", "abc"),
        ("POST /bot{}/getMe", "123456:ABC-def"),
        ("the token {} has expired", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI0MiJ9.c2ln"),
        ("{} is unknown", "ak_" + "0" * 48),
    ],
)
def test_the_databases_password_and_what_is_shaped_like_a_secret_are_blanked(written, line, secret):
    read = written("json", db="postgresql://ann:p%40ss%2Fw0rd@db/antiphon")
    logging.getLogger("library").error(line.format(secret), exc_info=OSError(line.format(secret)))

    entry = json.loads(read())
    assert entry["message"] == entry["exception"].removeprefix("OSError: ") == line.format("[secret]")


def test_a_collectors_header_that_opentelemetry_quotes_as_mistyped_is_blanked(caplog):
    headers, secrets = "team=shop, Authorization: Token hunterhunter22", blanking.Secrets()
    secrets.add(blanking.in_variables({"OTEL_EXPORTER_OTLP_HEADERS": headers}))

    parse_env_headers(headers, liberal=True)

    assert "hunterhunter22" in caplog.text
    assert "hunterhunter22" not in secrets.blanked(caplog.text)
