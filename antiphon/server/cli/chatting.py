"""A conversation in the terminal, with an app that is served here for the purpose or with one elsewhere."""

import asyncio
import contextlib
import sys
import threading
import uuid

from antiphon.agents.app.definition import App
from antiphon.agents.errors import AntiphonError
from antiphon.client import Conversation, Frame
from antiphon.server.cli.terminal import line_for, show, sources_line


def chat(app: App, db: str | None, session_id: str | None) -> None:
    # These take seconds to import, and a remote chat needs neither.
    from antiphon.server.cli.serving import run_until_signalled
    from antiphon.server.server import Server

    server = Server([app], db=db or "sqlite://", preload_speech=False)

    async def run(closing: contextlib.AsyncExitStack) -> None:
        await closing.enter_async_context(server)
        await server.ready()
        async with server._private_socket(app.name, session_id) as (url, session, token):
            await _converse(Conversation(url, session=session, token=token), "--session {session}" if db else "")

    run_until_signalled(run)


def chat_remotely(url: str, session: str | None, token: str | None, user_token: str | None) -> None:
    conversation = Conversation(url, session=session, token=token, user_token=user_token)
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(_converse(conversation, "" if session else "--session {session} --token {token}"))


class _Screen:
    def __init__(self) -> None:
        self.typed: set[str] = set()
        """The ids of messages that the terminal has echoed."""
        self._streamed: str | None = None
        self._mid_line = False
        self._by_person = False

    async def follow(self, conversation: Conversation) -> None:
        """Throughout, since a late result can start a reply while the user is typing."""
        async for frame in conversation.follow(after=0):
            self._add(frame)

    def _add(self, frame: Frame) -> None:
        if frame.type in ("takeover", "handback"):
            self._by_person = frame.type == "takeover"
        if frame.type == "delta":
            if self._by_person:  # The message follows whole, with its writer's name.
                return
            if frame.reply != self._streamed:
                self.end_line()
            show(frame.text)
            self._streamed, self._mid_line = frame.reply, True
        elif frame.type == "agent" and frame.reply == self._streamed:
            self.end_line()
            if line := sources_line(frame.sources):
                self.write(line, err=False)
        elif frame.type == "idle":
            self.prompt()
        elif not (frame.type == "user" and frame.id in self.typed) and (line := line_for(frame)):
            self.write(line, err=frame.type == "error")

    def write(self, line: str, *, err: bool) -> None:
        self.end_line()
        show(f"{line}\n", err=err)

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


async def _converse(conversation: Conversation, to_resume: str) -> None:
    screen, lines, showing = _Screen(), _typed_lines(), None
    try:
        async with conversation:
            if flags := to_resume.format(session=conversation.session, token=conversation.token):
                screen.write(f"To carry on later, add {flags}", err=True)
            showing = asyncio.create_task(screen.follow(conversation))
            showing.add_done_callback(lambda _: lines.put_nowait(None))
            await conversation.wait()
            while not conversation.ended and (line := await lines.get()) is not None:
                screen.entered()
                if not (line and await _answered(conversation, screen, line)):
                    screen.prompt()
    finally:
        try:
            if showing:
                await showing  # It ends with the conversation, once it has shown everything.
        finally:
            screen.end_line()


async def _answered(conversation: Conversation, screen: _Screen, line: str) -> bool:
    screen.typed.add(message_id := uuid.uuid4().hex)
    try:
        async for _ in conversation.send(line, id=message_id):
            pass
    except AntiphonError as error:
        if error.code in ("unreachable", "unknown_session", "unknown_app", "unauthorised", "forbidden"):
            raise
        screen.write(f"Error: {error.message}", err=True)
        return False
    return True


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
