"""Every block of code in the manual is loaded or run. test_commands.py has those for a shell."""

import ast
import asyncio
import json
import logging
import re
import subprocess
import tomllib
from pathlib import Path

import jwt
import psycopg
import pytest
from click.testing import CliRunner
from pydantic import TypeAdapter
from ruamel.yaml import YAML

from antiphon import Agent, App, File, ToolCall, load_app
from antiphon.agents.app.file import load_settings
from antiphon.channels import wire
from antiphon.client import Conversation
from antiphon.server.api.bodies import Transcript
from antiphon.server.cases.definition import Cases
from antiphon.server.cli import main
from antiphon.server.config import ServerConfig
from antiphon.server.monitoring import logs
from antiphon.testing import ScriptedModel
from bench.speech import INDEX
from tests.apps import scripted_speech, shop
from tests.browser.conftest import STRICT
from tests.clients.test_javascript import NODE, WEB
from tests.docs.manual import ROOT, blocks, for_each
from tests.postgresql import new_database
from tests.server.api_client import connect

# Every block of these kinds is checked. A kind is what follows the fence's backticks.
KINDS = ("yaml", "yaml channels.whatsapp", "sh", "console", "js", "html")
# Any other needs a test of its own, here unless a file is named. These are how many each page has.
OWN_TESTS = {
    ("api.md", "text"): 1,
    ("app.md", "text"): 1,
    ("architecture.md", "text"): 1,
    ("asterisk.md", "ini"): 2,  # tests/channels/fake_asterisk.py
    ("benchmarks.md", "json"): 1,
    ("builder.md", "python"): 1,
    ("builtins.md", "sql"): 1,
    ("clients.md", "python"): 1,
    ("files.md", "python"): 1,
    ("monitoring.md", "json"): 1,
    ("monitoring.md", "yaml prometheus"): 2,
    ("operators.md", "python"): 1,
    ("protocol.md", "text"): 1,
    ("records.md", "json"): 1,
    ("testing.md", "text"): 1,  # tests/server/test_cases.py
    ("tools.md", "python"): 1,
    ("widget.md", "python"): 1,
    ("widget.md", "text"): 1,
}
PROGRAMS = [block for block in blocks("python") if "asyncio.run(" in block.text]
# What a part of an app is put into, and the files that examples name.
AROUND = {"name": "shop", "agents": {"clerk": {}}}
WHATSAPP = {"phone_number_id": "1", "token": "a", "app_secret": "b", "verify_token": "c"}
FILES = {
    "tools.py": "".join(f"def {name}(): ...\n" for name in ("block_card", "close_account", "refund", "find_amount")),
    "plugins/convert.py": "def convert(): ...",
    "rates.csv": "",
}
REFUND = ToolCall(id="1", name="refund", arguments='{"order": "7"}')


def example(page, kind):
    [block] = [block for block in blocks(kind, page=page) if block not in PROGRAMS]
    return block.text


def run(page, **names):
    """Returns the example's names. With `await` in it, they have it as the coroutine `_`."""
    code = compile(example(page, "python"), page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    names["__name__"] = __name__
    names["_"] = eval(code, names)
    return names


def test_no_block_goes_unchecked():
    others = [(each.page, each.kind) for each in blocks() if each.kind not in KINDS and each not in PROGRAMS]

    assert {kind: others.count(kind) for kind in others} == OWN_TESTS


@for_each(blocks("yaml", "yaml channels.whatsapp"))
def test_yaml_is_an_app_or_a_part_of_one_or_cases_or_the_hosts_settings(block, tmp_path, monkeypatch):
    for variable in re.findall(r"\$\{(\w+)\}", block.text):
        monkeypatch.setenv(variable, "1:" * (variable == "TELEGRAM_TOKEN") + "long" * 8)
    for name, text in (FILES | {"example.yaml": block.text}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    path, values = tmp_path / "example.yaml", YAML(typ="safe").load(block.text)
    if block.kind == "yaml channels.whatsapp":
        values = {"channels": {"whatsapp": WHATSAPP | values}}
    kind = next((each for each in (ServerConfig, Cases) if values.keys() <= each.model_fields.keys()), App)
    if kind is App and "name" not in values:
        path.write_text(json.dumps(AROUND | values))
    if kind is Cases and "cases" not in values:
        path.write_text(json.dumps({"cases": [{"name": "One", "turns": [{"say": "Hello"}]}]} | values))

    assert (load_app(path) if kind is App else load_settings(kind, path)).model_fields_set >= values.keys()


@for_each(PROGRAMS)
def test_a_program_runs(block, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)

    exec(block.text, {"__name__": "__main__"})

    assert caplog.text == ""


def test_javascript_fits_the_librarys_and_the_widgets_types(tmp_path):
    for name in ("client", "widget"):  # As the build publishes them.
        (tmp_path / f"{name}.d.ts").write_text((WEB / f"src/{name}/api.ts").read_text())
    for block in blocks("js"):
        text = block.text.replace("https://example.com/client.js", "./client.js")
        members = re.match(r"\w+:", text)  # Of an object in amoCRM's widget.
        (tmp_path / f"{block.page}.{block.line}.mjs").write_text(f"({{{text}}})" if members else text)
    (tmp_path / "page.d.ts").write_text(
        "declare function draw(entries: readonly object[]): void; declare function warn(text: string): void;"
        "interface Document { querySelector(selector: '#lost-card'): HTMLElement }"
    )
    flags = ["--noEmit", "--strict", "--allowJs", "--checkJs", "--skipLibCheck"]
    command = [*NODE, WEB / "node_modules/typescript/bin/tsc", *flags, *tmp_path.iterdir()]

    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert checked.returncode == 0, checked.stdout


@for_each(blocks("html"))
def test_html_loads_the_widget_with_attributes_that_it_reads(block):
    [(tag, attributes)] = re.findall(r"<([\w-]+) (.*?)>", block.text)
    names = set(re.sub('=".*?"|data-', "", attributes).split())
    built = (ROOT / "antiphon/channels/static/widget.js").read_text()

    assert '/widget.js"' in attributes if tag == "script" else tag in built
    assert [name for name in names - {"src", "async"} if not re.search(f"[`\"']{name}[`\"']", built)] == []


def test_the_policy_is_the_one_under_which_the_widget_is_tested():
    host = "antiphon.example"
    tested = STRICT.format(scripts=f"https://{host}", http=f"https://{host}", ws=f"wss://{host}")

    assert f"; {example('widget.md', 'text').strip()};" in tested


def test_a_misspelt_key_is_reported_as_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("app.yaml").write_text(blocks("yaml", page="app.md")[0].text.replace("handoffs", "handofs"))

    assert CliRunner().invoke(main, ["check", "app.yaml"]).output == example("app.md", "text")


async def test_the_frames_are_those_of_a_real_conversation(serve):
    client, sent, shown = await (await serve(shop(ScriptedModel("Open.")))).socket(), [], []
    for line in example("protocol.md", "text").splitlines():
        frame = json.loads(line[2:])
        if line.startswith("→"):
            await client.send(frame.pop("type"), **frame)
        else:
            shown.append(frame)
            sent.append(await client.socket.receive_json())

    assert [(each["type"], each.get("seq"), list(each)) for each in sent] == [
        (each["type"], each.get("seq"), list(each)) for each in shown
    ]


def test_the_event_is_a_frame_under_its_own_type():
    name, data = re.fullmatch("event: (.*)\ndata: (.*)\n", example("api.md", "text")).groups()

    assert TypeAdapter(wire.ServerFrame).validate_json(data).type == name


def test_the_webhooks_data_is_part_of_a_transcript():
    data = json.loads(example("records.md", "json"))["data"]

    assert {
        key: TypeAdapter(Transcript.model_fields[key].annotation).validate_python(data[key]) for key in data
    } == data


async def test_the_example_tools_refund_after_a_yes_and_sort_a_file(serve):
    refund = run("tools.md")["refund"]
    model = ScriptedModel(REFUND, "Done.")
    app = App(name="shop", models={"default": model}, agents={"clerk": Agent(dialogue=True, tools=[refund])})
    session = await (await serve(app)).server.session("shop", user={"id": "42"})

    [question] = [event async for event in session.send("Refund it") if event.type == "confirmation"]
    [_ async for _ in session.confirm(question.call, True)]

    assert (question.text, model.requests[1].messages[-1]["content"]) == ("Refund order 7?", "Refunded to customer 42.")
    assert run("files.md")["sort_lines"](File("list.txt", "b\na")).text() == "a\nb"


def test_the_example_step_tells_the_builder_of_its_edge():
    schema = run("builder.md")["Toss"].model_json_schema()

    assert (schema["x-kinds"][0]["title"], schema["properties"]["heads"]["x-way"]) == ("Toss", "branch")


async def test_the_example_token_signs_a_user_in(serve, monkeypatch):
    monkeypatch.setenv("USER_SECRET", "long" * 8)
    api = await connect(serve, shop(channels={"web": {"user_secret": "${USER_SECRET}"}}))

    client = await api.running.connect(user_token=run("widget.md")["user_token"](42))

    assert (await api("GET", f"/sessions/{client.ready['session']}"))["user"] == {"id": "42"}


async def test_the_example_verifies_a_real_approval(serve, monkeypatch):
    refund = {"python": run("tools.md")["refund"], "confirm": {"by": "operator"}}
    model = ScriptedModel(REFUND, lambda _: "Noted.")
    app = App(
        name="shop", models={"default": model}, agents={"clerk": Agent(tools=["refund"])}, tools={"refund": refund}
    )
    api = await connect(serve, app)
    [question] = (await api.say(await api.open(user={"id": "42"}), "Refund it"))["confirmations"]
    await api("POST", f"/approvals/{question['call']}", json={"approve": True})
    record = (await api("GET", f"/approvals/{question['call']}"))["record"]
    verifying = example("operators.md", "python").replace("https://antiphon.example", api.running.root)

    await asyncio.to_thread(exec, verifying, {"jwt": jwt, "record": record, "request_body": {"order": "7"}})
    with pytest.raises(AssertionError):
        await asyncio.to_thread(exec, verifying, {"jwt": jwt, "record": record, "request_body": {"order": "8"}})


async def test_the_example_call_plays_the_agent_until_it_hangs_up(serve):
    class Speaker(bytearray):
        async def play(self, pcm):
            self += pcm

    impatient = Agent(dialogue=True, voice={"idle": {"after_ms": 10, "prompt": "Hm?", "goodbye": "Bye."}})
    running = await serve(shop(speech=scripted_speech(), agents={"clerk": impatient}))
    async with Conversation(running.url) as conversation:
        await run("clients.md", conversation=conversation, speaker=(speaker := Speaker()))["_"]

    assert any(speaker)


def test_the_example_role_reads_only_the_tables_that_it_is_granted(cluster):
    with psycopg.connect(new_database(cluster, empty=True)) as db:
        db.execute("CREATE TABLE customers (); CREATE TABLE orders (); CREATE TABLE salaries ()")
        db.execute(example("builtins.md", "sql"))
        granted = "SELECT table_name, privilege_type FROM information_schema.table_privileges WHERE grantee = %s"

        assert sorted(db.execute(granted, ["assistant"])) == [("customers", "SELECT"), ("orders", "SELECT")]
        db.rollback()


def test_the_example_index_lists_a_clip_for_the_benchmark():
    assert INDEX.validate_json(example("benchmarks.md", "json"))["orders"][0].says == ["large", "latte"]


def test_the_diagrams_boxes_are_the_layers_that_a_server_runs():
    [contract] = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    boxes = re.findall(r"[│┤] +(\w+) +[│├](?= *$| *[─│])", example("architecture.md", "text"), re.M)

    assert set(contract["layers"]) - set(boxes) == {"client", "testing"}


def test_the_alerts_are_for_the_job_that_is_scraped():
    """tests/monitoring/test_metrics.py checks the metrics' names."""
    scraping, alerts = (YAML(typ="safe").load(block.text) for block in blocks("yaml prometheus"))
    conditions = " ".join(rule["expr"] for group in alerts["groups"] for rule in group["rules"])

    assert set(re.findall(r'job="(\w+)"', conditions)) == {each["job_name"] for each in scraping["scrape_configs"]}


def test_the_logs_line_is_as_the_server_writes_one():
    shown = json.loads(example("monitoring.md", "json"))
    record = logging.LogRecord(shown["logger"], logging.WARNING, "", 0, "Session %s: %s", ("5b1e…", "Late."), None)

    written = json.loads(logs._Lines(as_json=True).format(record))

    assert written.keys() | {"company", "app"} == shown.keys()
    assert (written["level"], written["session"]) == (shown["level"], shown["session"])
