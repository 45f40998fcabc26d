"""A conversation in the terminal."""

import asyncio
import contextlib
import sys
import threading

import click

from antiphon.agents.app.definition import App
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import AgentSaid, Delta, Ended, Event, Failed, Idle, Notice, Trouble, UserSaid
from antiphon.server.cli.serving import run_until_signalled
from antiphon.server.cli.terminal import line_for, show
from antiphon.server.conversation import Session
from antiphon.server.server import Server


def chat(app: App, db: str | None, session_id: str | None) -> None:
    server = Server([app], db=db or "sqlite://", preload_speech=False)

    async def run() -> None:
        async with server:
            await server.ready()
            session = await server.session(app.name, id=session_id)
            if db:
                click.echo(f"To carry on later, add --session {session.id}", err=True)
            await _converse(session)

    run_until_signalled(run())


class _Screen:
    def __init__(self) -> None:
        self._streamed: str | None = None
        self._mid_line = False

    def add(self, item: Event | Notice) -> None:
        if isinstance(item, Delta):
            if item.reply != self._streamed:
                self.end_line()
            show(item.text)
            self._streamed, self._mid_line = item.reply, True
        elif isinstance(item, AgentSaid) and item.reply == self._streamed:
            self.end_line()
        elif line := line_for(item):
            self.end_line()
            show(f"{line}\n", err=isinstance(item, Failed | Trouble))

    def prompt(self) -> None:
        if sys.stdin.isatty() and not self._mid_line:
            show("> ")
            self._mid_line = True

    def entered(self) -> None:
        """The terminal has echoed the line's end."""
        self._mid_line &= not sys.stdin.isatty()

    def end_line(self) -> None:
        if self._mid_line:
            show("\n")
        self._mid_line = False


async def _converse(session: Session) -> None:
    """The log is followed throughout, since a late result can start a reply while the user is typing."""
    inner, screen, lines = session._session, _Screen(), _typed_lines()

    def follow(item: Event | Notice) -> None:
        if not isinstance(item, UserSaid):
            screen.add(item)
        if isinstance(item, Ended):
            lines.put_nowait(None)
        elif isinstance(item, Idle) and not inner.ended:
            screen.prompt()

    for item in inner.replay(0):
        screen.add(item)
    with inner.log.followed_by(follow):
        await session.wait()
        while not inner.ended:
            screen.prompt()
            if (line := await lines.get()) is None:
                break
            screen.entered()
            try:
                if line:
                    await inner.accept(line)
            except AntiphonError as error:
                screen.add(Trouble(error.code, error.message))
            await session.wait()
    screen.end_line()


def _typed_lines() -> asyncio.Queue[str | None]:
    """None follows the last."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str | None] = asyncio.Queue()

    def read() -> None:
        # Its own file object: a daemon thread that is blocked on `sys.stdin` would make the interpreter abort at exit.
        with (
            open(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False) as typed,
            contextlib.suppress(RuntimeError),  # The session has ended, and the loop with it.
        ):
            for line in typed:
                loop.call_soon_threadsafe(lines.put_nowait, line.strip())
            loop.call_soon_threadsafe(lines.put_nowait, None)

    threading.Thread(target=read, daemon=True).start()
    return lines
