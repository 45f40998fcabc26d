"""Python tools that run in a confined process."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from antiphon import AntiphonError, File, Server, load_app, tool
from antiphon.testing import ScriptedModel
from tests.agents.scenes import Scene, calling, results, scene
from tests.agents.tools import timeouts
from tests.agents.tools.untrusted_tools import count_lines
from tests.apps import shop
from tests.client import eventually

VARS = {"tier": 1, "region": "eu-west-1"}
SOURCE = '''
import os, subprocess, time
from pathlib import Path
from antiphon import File, ToolContext, ToolError
from neighbour import GREETING

os.environ["WAS_IMPORTED"] = "yes"


def attempt(code: str, context: ToolContext, sheet: File | None = None):
    """Evaluate it."""
    return eval(code, globals() | locals())


def fails(code):
    try:
        exec(code)
    except Exception as error:
        return type(error).__name__
'''

PROGRAM = """
import asyncio
from antiphon import Agent, App, Server, ToolCall, tool
from antiphon.testing import ScriptedModel

@tool(untrusted=True, read_only=True)
def answer():
    return 42

async def main():
    model = ScriptedModel(ToolCall(id="1", name="answer", arguments="{}"), "Done.")
    app = App(name="office", models={"default": model}, agents={"clerk": Agent(tools=[answer])})
    async with Server([app], db="sqlite://") as server:
        [event async for event in (await server.session("office")).send("Go")]
    print(model.requests[1].messages[-1]["content"])

if __name__ == "__main__":
    asyncio.run(main())
"""


@pytest.fixture
def app(tmp_path):
    def write(source=SOURCE, **settings):
        (tmp_path / "risky.py").write_text(source)
        (tmp_path / "neighbour.py").write_text("GREETING = 'hello'")
        (tmp_path / ".env").write_text("BANK_KEY=in the file")
        (tmp_path / "rates.txt").write_text("1.5")
        attempt = {"python": "risky.py:attempt", "untrusted": True, "confirm": False} | settings
        agents = {"clerk": {"dialogue": True, "tools": ["attempt"]}}
        written = {"name": "shop", "agents": agents, "tools": {"attempt": attempt}, "vars": VARS}
        (tmp_path / "app.yaml").write_text(json.dumps(written | {"secrets": {"bank": "${BANK_KEY}"}}))
        return load_app(tmp_path / "app.yaml")

    return write


async def attempts(app, db, *codes):
    model = ScriptedModel([calling("attempt", code=code) for code in codes], "Done.")
    async with Server([app.model_copy(update={"models": {"default": model}})], db=db) as server:
        await (talk := Scene(await server.session("shop", user={"id": "42"}), model)).say("Go")
    return talk, results(model.requests[1])


async def test_it_gets_its_call_and_what_it_was_granted_and_none_of_the_servers_secrets(app, db, tmp_path, monkeypatch):
    monkeypatch.setenv("SERVER_KEY", "hush")
    hidden = [tmp_path / ".env", tmp_path / "antiphon.db", f"/proc/{os.getpid()}/environ"]
    facts = {
        "given": "[GREETING, context.user['id'], context.vars['tier'], os.environ['OWN']]",
        "granted": f"Path('{tmp_path}/rates.txt').read_text()",
        "secrets": "[dict(context.secrets), os.environ.get('SERVER_KEY')]",
        "hidden": f"[fails(f'open({{each!r}})') for each in {list(map(str, hidden))}]",
        "writes": f"[fails('open(\\'{tmp_path}/risky.py\\', \\'a\\')'), fails('open(\\'scratch\\', \\'w\\')')]",
        "libraries": "[fails('import numpy, ssl, sqlite3; ssl.create_default_context()'), subprocess.call('true')]",
        "home": "os.getcwd()",
        "file": "File('out.txt', 'text')",
    }
    written = app(untrusted={"env": {"OWN": "mine", "REGION": "eu-west-1"}, "read": ["rates.txt"]})
    code = "{" + ", ".join(f"{name!r}: {each}" for name, each in facts.items()) + "}"

    talk, [result, changed] = await attempts(written, db, code, "context.vars.update(tier=9)")

    found = json.loads(result.splitlines()[0])
    assert not await asyncio.to_thread(Path(found.pop("home")).exists)
    assert found == {
        "given": ["hello", "42", 1, "mine"],
        "granted": "1.5",
        "secrets": [{}, None],
        "hidden": ["PermissionError"] * 3,
        "writes": ["PermissionError", None],
        "libraries": [None, 0],
        "file": "out.txt",
    }
    assert changed.startswith("Error: AttributeError")
    assert [file.name for event in talk.all("tool") for file in event.files] == ["out.txt"]
    assert not any(event.vars for event in talk.all("tool"))
    assert "WAS_IMPORTED" not in os.environ


async def test_its_own_key_reaches_neither_the_model_nor_the_log(app, db, capfd):
    _, [told] = await attempts(app(untrusted={"env": {"KEY": "${BANK_KEY} too"}}), db, "int(os.environ['KEY'])")

    assert told.endswith("base 10: '[secret]'")
    assert "ValueError: invalid literal for int() with base 10: '[secret]'" in capfd.readouterr().err


async def test_a_write_that_only_spells_out_a_default_is_seen_to_be_a_repeat(app, db):
    written = app("def attempt(amount: int, currency: str = 'USD'): pass")
    model = ScriptedModel([calling("attempt", amount=1), calling("attempt", amount=1, currency="USD")])
    async with Server([written.model_copy(update={"models": {"default": model}})], db=db) as server:
        await (talk := Scene(await server.session("shop"), model)).say("Pay")

    assert talk.asked.arguments == {"amount": 1, "currency": "USD"}


def test_a_function_of_a_module_that_is_run_with_dash_m_is_found(tmp_path):
    (tmp_path / "office").mkdir()
    (tmp_path / "office" / "__init__.py").touch()
    (tmp_path / "office" / "main.py").write_text(PROGRAM)

    ran = subprocess.run(
        [sys.executable, "-m", "office.main"], cwd=tmp_path, capture_output=True, text=True, check=True
    )

    assert ran.stdout == "42\n"


async def test_past_its_memory_or_after_a_crash_a_writes_outcome_is_unknown(app, db):
    codes = "bytearray(300 * 2**20)", "os.abort()", "'x' * 17 * 2**20"

    _, told = await attempts(app(untrusted={"memory_mb": 256}), db, *codes)

    assert [each.partition(". It may")[0] for each in told] == [
        "Outcome unknown: it needed more than 256 MB of memory",
        "Outcome unknown: its process ended without an answer",
        "Outcome unknown: its answer was larger than 16 MB",
    ]


async def test_without_a_folder_of_its_own_it_is_not_run_and_the_model_is_told_why(app, db, tmp_path, monkeypatch):
    written = app()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))

    talk, told = await attempts(written, db, "1")

    assert told == ["Error: its folder could not be made (No such file or directory)"]
    assert talk.all("tool")[-1].status == "failed"


async def test_at_its_timeout_it_is_killed_with_what_it_started(app, db, capfd, monkeypatch):
    code = "os.write(2, b'started %d.' % subprocess.Popen(['sleep', '999']).pid) and time.sleep(999)"
    run_out, printed = timeouts.on_demand(monkeypatch), []

    def started():
        printed.append(capfd.readouterr().err)
        return re.search(r"started (\d+)\.", "".join(printed))

    def is_gone():
        try:
            return ") Z" in Path(f"/proc/{started()[1]}/stat").read_text()
        except OSError:
            return True

    attempt = asyncio.create_task(attempts(app(timeout_s=timeouts.TIMEOUT_S), db, code))
    await eventually(started, within=90)
    run_out()
    _, [told] = await attempt

    assert told.startswith(f"Outcome unknown: there was no answer in {timeouts.TIMEOUT_S} s")
    await eventually(is_gone)


async def test_a_programs_own_function_runs_apart_and_reads_an_attached_file():
    def make():
        return File("a.txt", "1\n2")

    answers = calling("make"), calling("count_lines", listing="a.txt"), "Two."
    async with scene(*answers, holding=[make, count_lines]) as talk:
        await talk.say("Go")

    lines, process = json.loads(results(talk.requests[2])[1])
    assert (lines, process == os.getpid()) == (2, False)


async def test_a_function_that_no_other_process_can_import_is_refused():
    with pytest.raises(AntiphonError, match="`inner` is untrusted, so it has to be defined at the top level"):
        async with Server([shop(tools={"it": tool(untrusted=True, name="inner")(lambda: 1)})], db="sqlite://"):
            pass


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import os\nos._exit(1)", "could not be imported: its process ended"),
        ("1 / 0", r"risky\.py failed at line 1: ZeroDivisionError"),
        (
            "from antiphon import tool\n@tool(read_only=True)\ndef attempt(): pass",
            "give this tool its `read_only` here",
        ),
    ],
)
def test_a_fault_in_its_file_is_named_at_the_start(app, source, cause):
    with pytest.raises(AntiphonError, match=cause):
        app(source)
