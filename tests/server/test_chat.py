"""`antiphon chat` with tools and flows."""

import asyncio
import json

import pytest

from tests.command import run, start
from tests.endpoint import chunk, saying

TOOLS = """\
import asyncio
from pathlib import Path

def pay(to: str):
    return "Paid"

async def report():
    while not Path("go-on").exists():
        await asyncio.sleep(0.02)
    return "Ready"
"""


@pytest.fixture
def write_app(tmp_path, endpoint):
    def write(clerk, **settings):
        tools = {
            "pay": {"python": "tools.py:pay", "confirm": "Pay them?"},
            "report": {"python": "tools.py:report", "confirm": False},
        }
        app = {"name": "shop", "models": {"default": endpoint.settings}, "agents": {"clerk": clerk}, "tools": tools}
        (tmp_path / "tools.py").write_text(TOOLS)
        (tmp_path / "app.yaml").write_text(json.dumps(app | settings))

    return write


def calling(name, **arguments):
    call = {"index": 0, "id": "1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [chunk(tool_calls=[call]), chunk("tool_calls"), "data: [DONE]"]


async def test_a_confirmation_shows_its_exact_arguments_and_is_answered_in_a_later_run(tmp_path, endpoint, write_app):
    write_app({"dialogue": True, "tools": ["pay"]})
    endpoint.answers += [calling("pay", to="Анна\u202e"), saying("It is paid.")]
    chat = ("chat", "app.yaml", "--db", "sqlite:///chat.db")
    question = 'Pay them?\n[pay {"to": "Анна\\u202e"} waits for your yes or no]\n'

    _, first, hint = await run(*chat, folder=tmp_path, typed="Pay\n")
    second = await run(*chat, "--session", hint.split()[-1], folder=tmp_path, typed="yes\n")

    assert first == question
    assert second[:2] == (0, f"> Pay\n{question}[pay: running]\n[pay: done]\nIt is paid.\n")


async def test_the_opening_steps_are_shown_and_the_end_stops_the_chat(tmp_path, endpoint, write_app):
    steps = {"open": {"say": "We are open.", "next": "clerk"}, "done": {"end": True}}
    write_app({"next": "done"}, greeting="Hello.", start="open", steps=steps)
    endpoint.answers.append(saying("Until six."))

    process = await start("chat", "app.yaml", folder=tmp_path)
    process.stdin.write(b"Until when?\n")  # Its input stays open.

    assert await process.stdout.read() == b"Hello.\nWe are open.\nUntil six.\n[The conversation has ended]\n"
    assert await process.communicate() == (b"", b"")
    assert process.returncode == 0


async def test_a_late_result_is_shown_without_another_message(tmp_path, endpoint, write_app):
    write_app({"dialogue": True, "tools": ["report"], "limits": {"seconds": 3}})
    endpoint.answers += [calling("report"), saying("It is ready.")]
    process = await start("chat", "app.yaml", folder=tmp_path)
    process.stdin.write(b"Report\n")
    await process.stderr.readuntil(b"Error: Total response timeout exceeded\n")

    await asyncio.to_thread((tmp_path / "go-on").touch)

    assert await process.stdout.readuntil(b"ready.\n") == b"[report: running]\n[report: done]\nIt is ready.\n"
    await process.communicate(b"")
    assert process.returncode == 0
