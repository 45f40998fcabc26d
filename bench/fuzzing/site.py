"""A real server on loopback, with a scripted model, and the ways in which a user reaches it."""

import asyncio
import base64
import contextlib
import io
import itertools
import json
import sqlite3
import time
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from unittest import mock

import aiohttp

from antiphon import App, File, Server
from antiphon.agents.events import Failed, ToolChanged
from antiphon.agents.models.protocol import Completion, ModelRequest, ToolCall
from antiphon.channels.messengers.arrivals import Message
from antiphon.server.background.signatures import standard_headers
from antiphon.server.database.chats import Waiting
from antiphon.server.messengers.reading import Reader
from antiphon.server.queue.feeding import Queue
from bench.fuzzing import clock

SECRET = base64.b64encode(bytes(range(48))).decode()
CONSOLE = {"Antiphon-Console": "1"}
_KEY = "the key"
_BUILTINS = ["calculate", "resolve_period", "show_chart", "show_diagram", "edit_file"]


class RefusedError(Exception):
    """What the user, the author or the model is told."""


def letters(count: int) -> str:
    """So many letters."""
    return "a" * count


def zeros(count: int) -> File:
    """Send a file of that size."""
    return File("zeros.bin", bytes(count))


def length(text: str) -> int:
    """Of a text."""
    return len(text)


async def dawdle(seconds: float) -> None:
    """Take that long."""
    await clock.passes(seconds)


class _Obedient:
    def __init__(self) -> None:
        self.calls: list[tuple[ToolCall, ...]] = []
        """It makes one round of them at each request."""
        self.request = ModelRequest(messages=[])

    async def stream(self, request: ModelRequest) -> AsyncIterator[str | Completion]:
        self.request = request
        yield Completion(calls=self.calls.pop(0)) if self.calls else "Done."


class Site:
    def __init__(self, server: Server, root: str, http: aiohttp.ClientSession, model: _Obedient) -> None:
        self.server, self.root, self.http, self._model = server, root, http, model
        self._numbers = itertools.count()

    def new_name(self) -> str:
        return f"n{next(self._numbers)}"

    def new_visitor(self) -> dict[str, str]:
        """The header with which a proxy says who it is. Loopback itself is spared the limits by address."""
        return {"X-Forwarded-For": f"2001:db8:{next(self._numbers):x}::1"}

    async def api(self, method: str, path: str, **options: Any) -> Any:
        """Raises `RefusedError` for a 4xx."""
        if isinstance(options.get("data"), bytes):
            options["data"] = io.BytesIO(options["data"])
        async with self.http.request(method, path if path.startswith("/") else f"/api/v1/{path}", **options) as answer:
            text = await answer.text()
        assert answer.status < 500, f"{answer.status}: {text}"
        if answer.status >= 400:
            raise RefusedError(text)
        return json.loads(text) if text and answer.content_type == "application/json" else None

    async def open(self, app: str = "shop", **body: Any) -> str:
        opened = await self.api("POST", f"apps/{app}/sessions", json=body)
        if opened["error"]:
            raise RefusedError(opened["error"]["message"])
        return f"sessions/{opened['id']}"

    async def trigger(self, body: bytes = b"", age_s: float = 0) -> None:
        headers = standard_headers(SECRET, self.new_name(), body, time.time() - age_s)
        await self.api("POST", "/apps/shop/triggers/hook", data=body, headers=headers)

    async def publish(self, **definition: Any) -> str:
        """As the console does."""
        await self.api("POST", "apps", json={"definition": {"name": (name := self.new_name())} | definition})
        return name

    async def take_steps(self, **steps: Any) -> None:
        """Raises `RefusedError` with the cause of a step's failure."""
        name = await self.publish(steps=steps)
        try:
            await (session := await self.server.session(name)).wait()
            if causes := [each.cause or each.message for each in session.history if isinstance(each, Failed)]:
                raise RefusedError(causes[0])
        finally:
            await self.api("DELETE", f"apps/{name}")

    async def invite(self) -> str:
        """A new user, and the token of their link."""
        added = await self.api("POST", "users", json={"email": f"{self.new_name()}@a.example", "role": "viewer"})
        return str(added["link"].rpartition("/")[2])

    @property
    def last_request(self) -> ModelRequest:
        return self._model.request

    async def export(self, sql: str) -> None:
        self._model.calls.append((ToolCall(id="query", name="sql", arguments=json.dumps({"sql": sql})),))
        await self.call("export_excel", name="a", last_query=True)

    async def call(self, tool: str, *, file: bytes = b"", **arguments: Any) -> str:
        """As a model does, after the user has attached the file as a.txt. Returns what the model is told."""
        return await self.make_calls(ToolCall(id="call", name=tool, arguments=json.dumps(arguments)), file=file)

    async def make_calls(self, *calls: ToolCall, file: bytes = b"") -> str:
        session = await self.open()
        attached = [(await self.api("POST", f"{session}/files?name=a.txt", data=file))["id"]] if file else []
        self._model.calls.append(calls)
        if error := (await self.api("POST", f"{session}/messages", json={"text": "Go", "files": attached}))["error"]:
            raise RefusedError(error["message"])
        resumed = await self.server.session("shop", id=session.rpartition("/")[2])
        await resumed.wait()
        last = [each for each in resumed.history if isinstance(each, ToolChanged)][-1]
        if last.status != "done":
            raise RefusedError(last.result)
        return last.result

    async def read_from_messenger(self, text: str, late_s: float = 0) -> None:
        session, now = (await self.server.session("shop"))._session, datetime.now(UTC)
        message = Message(id="a", chat="a", user={"id": "a"}, sent_at=now - timedelta(seconds=late_s), text=text)
        waiting = Waiting(app="shop", channel="telegram", arrival=message, at=now)
        if not await Reader(0).read(mock.Mock(), None, session, waiting, 0):
            raise RefusedError(session.log.events[-1])

    @contextlib.asynccontextmanager
    async def socket(
        self, headers: dict[str, str] | None = None, **hello: Any
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        async with self.http.ws_connect("/apps/shop/ws", max_msg_size=0, headers=headers) as socket:
            await socket.send_json({"type": "hello"} | hello)
            await until(socket, "ready")
            yield socket


async def until(socket: aiohttp.ClientWebSocketResponse, kind: str) -> None:
    async with asyncio.timeout(60):
        while (frame := await socket.receive_json())["type"] != kind:
            if frame["type"] == "error":
                raise RefusedError(frame["message"])


@contextlib.asynccontextmanager
async def _without_worker() -> AsyncIterator[None]:
    """No trial waits for a job, and each jump of the clock would make the queue's process seem frozen."""
    with mock.patch.object(Queue, "_keep_worker"):
        yield


@contextlib.asynccontextmanager
async def opened(folder: Path, **more_tools: Any) -> AsyncIterator[Site]:
    sqlite3.connect(folder / "shop.db").close()
    sql = {"name": "sql_query", "url": f"sqlite:///{folder}/shop.db"}
    tools = more_tools | {
        "sql": {"builtin": sql},
        "export_excel": {"builtin": "export_excel", "timeout_s": 120},
        "dawdle": {"python": dawdle, "confirm": False},
        "dawdle_on": {"python": dawdle, "confirm": False, "timeout_s": 120},
    }
    app = App.model_validate(
        {
            "name": "shop",
            "models": {"default": (model := _Obedient())},
            "agents": {
                "clerk": {"goal": "Help", "dialogue": True, "tools": [*_BUILTINS, *tools, letters, zeros, length]}
            },
            "tools": tools,
            "triggers": {"hook": {"webhook": {"secret": SECRET}}},
            "channels": {"web": {"user_secret": SECRET, "vars": ["a"]}},
        }
    )
    server = Server([app], db=f"sqlite:///{folder}/antiphon.db", api_key=_KEY, preload_speech=False)
    async with _without_worker(), server:
        headers = {"Authorization": f"Bearer {_KEY}"}
        patience = aiohttp.ClientTimeout(3600)  # The clock is put forward during some requests.
        root = await server.listen(port=0)
        async with aiohttp.ClientSession(root, headers=headers, timeout=patience) as http:
            yield Site(server, root, http, model)
