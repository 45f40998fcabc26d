"""Starts banks as processes, and talks to an agent that calls whatever tools it is told to."""

import asyncio
import contextlib
import json
import multiprocessing
import os
import signal
import socket
import tempfile
import uuid
from pathlib import Path

from antiphon import Agent, Server
from antiphon.agents.models.protocol import ToolCall
from antiphon.testing import ScriptedModel
from tests.agents.tools import mcp_bank
from tests.apps import ask, shop
from tests.client import eventually

# Importing the SDK takes seconds, so HTTP servers are forked from a process that has done it.
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["mcp", "uvicorn", "pytest", mcp_bank.__name__])


class StdioBank:
    def __init__(self, folder, old=False):
        self.folder = folder
        self.mcp = {"command": "python", "args": [mcp_bank.__file__, "old" if old else "new"]}
        self.mcp["env"] = {"BANK": str(folder)}

    @property
    def journal(self):
        return (self.folder / "journal").read_text().splitlines()

    def order(self, what):
        (self.folder / what).touch()

    async def restart(self):
        """Starting it again is Antiphon's job."""
        os.kill(int((self.folder / "pid").read_text()), signal.SIGKILL)

    async def restart_after_crash(self):
        pass


class HttpBank(StdioBank):
    def __init__(self, folder, port, options):
        self.folder, self._port, self._options, self._process = folder, port, options, None
        self.origin = f"http://127.0.0.1:{port}"
        self.mcp = {"url": f"{self.origin}/mcp"}

    async def start(self):
        listening, theirs = _forks.Pipe()
        arguments = (self.folder, self._port, theirs)
        self._process = _forks.Process(target=mcp_bank.serve_http, args=arguments, kwargs=self._options, daemon=True)
        with listening:
            with theirs:
                await asyncio.to_thread(self._process.start)
            await asyncio.to_thread(listening.recv)

    async def stop(self):
        if self._process:
            self._process.kill()
            await asyncio.to_thread(self._process.join)

    async def restart(self):
        await self.stop()
        await self.start()

    async def restart_after_crash(self):
        await eventually(lambda: not self._process.is_alive())
        await self.start()


class Clerk:
    def __init__(self, server, session, model):
        self.server, self.session, self._model = server, session, model

    async def in_another_session(self):
        return Clerk(self.server, await self.server.session("shop"), self._model)

    async def offered(self):
        await ask(self.session, "[]")
        return {tool["function"]["name"]: tool["function"] for tool in self._model.requests[-1].tools}

    async def until_offered(self, name):
        async with asyncio.timeout(60):
            while name not in await self.offered():  # noqa: ASYNC110
                await asyncio.sleep(0.1)

    async def calls(self, *calls):
        """Makes them in one step, and gives the last event of each: its outcome, or the question about it."""
        return _last_of_each(await ask(self.session, json.dumps(calls)))

    async def call(self, name, **arguments):
        [last] = await self.calls((name, arguments))
        return last

    async def confirm(self, question, approve):
        [last] = _last_of_each([event async for event in self.session.confirm(question.call, approve)])
        return last


class Rig(contextlib.AsyncExitStack):
    def __init__(self, folder, monkeypatch):
        super().__init__()
        for wait in ("_READY_S", "_REACH_S", "_RESTART_S"):  # On busy cores a bank may take longer than these to start.
            monkeypatch.setattr(f"antiphon.agents.tools.mcp.{wait}", 90)
        self._folder = folder

    async def bank(self, kind="http", *, started=True, **options):
        folder, old = Path(tempfile.mkdtemp(dir=self._folder)), kind.startswith("old")
        (folder / "journal").touch()
        if kind.endswith("stdio"):
            return StdioBank(folder, old)
        # Bound and not listening, so the port stays ours while the server is down.
        held = self.enter_context(socket.socket())
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        held.bind(("127.0.0.1", 0))
        bank = HttpBank(folder, held.getsockname()[1], options | {"old": old})
        self.push_async_callback(bank.stop)
        if started:
            await bank.start()
        return bank

    async def clerk(self, bank, *, mcp=None, others=None, connected=True, **settings):
        usual = {"mcp": bank.mcp | (mcp or {}), "confirm": False, "timeout_s": 120}
        tools = {"bank": usual | settings} | (others or {})
        model = ScriptedModel(_obey)
        app = shop(model, agents={"clerk": Agent(goal="Help", dialogue=True, tools=list(tools))}, tools=tools)
        server = await self.enter_async_context(Server([app], db=f"sqlite:///{self._folder}/{uuid.uuid4().hex}.db"))
        clerk = Clerk(server, await server.session("shop", user={"id": "ann"}), model)
        if connected:
            await clerk.until_offered("balance")
        return clerk


def _obey(request):
    last = request.messages[-1]
    calls = json.loads(last["content"]) if last["role"] == "user" else []
    return [ToolCall(id=uuid.uuid4().hex, name=name, arguments=json.dumps(each)) for name, each in calls] or "Done."


def _last_of_each(events):
    return list({event.call: event for event in events if event.type in ("tool", "confirmation")}.values())
