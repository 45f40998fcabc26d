"""A conversation in the terminal."""

import asyncio
import re
import sys
import threading
from collections.abc import AsyncIterator

import click

from antiphon.agents.app.definition import App
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import AgentSaid, Delta, Failed, HandedOff, Trouble, UserSaid
from antiphon.server.cli.serving import run_until_signalled
from antiphon.server.conversation import Session
from antiphon.server.server import Server

# A model's text must not be able to drive the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def chat(app: App, db: str | None, session_id: str | None) -> None:
    server = Server([app], db=db or "sqlite://", preload_speech=False)

    async def run() -> None:
        async with server:
            await server.ready()
            session = await server.session(app.name, id=session_id)
            if db:
                click.echo(f"To carry on later, add --session {session.id}", err=True)
            for event in session.history:
                if isinstance(event, UserSaid | AgentSaid) and event.text:
                    _show(f"{'> ' if isinstance(event, UserSaid) else ''}{event.text}\n")
            async for line in _typed_lines():
                try:
                    await _exchange(session, line)
                except AntiphonError as error:
                    click.echo(f"Error: {error}", err=True)

    run_until_signalled(run())


async def _exchange(session: Session, text: str) -> None:
    async for event in session.send(text):
        match event:
            case Delta():
                _show(event.text)
            case AgentSaid():
                _show("\n")
            case HandedOff():
                _show(f"[{event.agent} takes over]\n")
            case Failed() | Trouble():
                click.echo(f"Error: {_CONTROL.sub('', event.message)}", err=True)


def _show(text: str) -> None:
    click.echo(_CONTROL.sub("", text), nl=False)


async def _typed_lines() -> AsyncIterator[str]:
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str | None] = asyncio.Queue()

    def read() -> None:
        # Its own file object: a daemon thread that is blocked on `sys.stdin` would make the interpreter abort at exit.
        with open(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False) as typed:
            for line in typed:
                loop.call_soon_threadsafe(lines.put_nowait, line.strip())
        loop.call_soon_threadsafe(lines.put_nowait, None)

    threading.Thread(target=read, daemon=True).start()
    while True:
        if sys.stdin.isatty():
            _show("> ")
        if (line := await lines.get()) is None:
            return
        if line:
            yield line
