"""A real server on loopback, with a scripted model, and the ways in which a user reaches it."""

import asyncio
import base64
import contextlib
import io
import itertools
import json
import sqlite3
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import aiohttp

from antiphon import App, File, Server
from antiphon.agents.events import Failed, ToolChanged
from antiphon.agents.models.protocol import Completion, ModelRequest, ToolCall

SECRET = base64.b64encode(bytes(range(48))).decode()
_KEY = "the key"
_BUILTINS = ["calculate", "resolve_period", "show_chart", "show_diagram", "edit_file", "export_excel"]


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


class _Obedient:
    def __init__(self) -> None:
        self.calls: list[ToolCall] = []
        """It makes one at each request."""
        self.request = ModelRequest(messages=[])

    async def stream(self, request: ModelRequest) -> AsyncIterator[str | Completion]:
        self.request = request
        yield Completion(calls=(self.calls.pop(0),)) if self.calls else "Done."


class Site:
    def __init__(self, server: Server, http: aiohttp.ClientSession, model: _Obedient) -> None:
        self.server, self.http, self._model = server, http, model
        self._numbers = itertools.count()

    def new_name(self) -> str:
        return f"n{next(self._numbers)}"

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

    @property
    def last_request(self) -> ModelRequest:
        return self._model.request

    async def export(self, sql: str) -> None:
        self._model.calls.append(ToolCall(id="query", name="sql", arguments=json.dumps({"sql": sql})))
        await self.call("export_excel", name="a", last_query=True)

    async def call(self, tool: str, *, file: bytes = b"", **arguments: Any) -> str:
        """As a model does, after the user has attached the file as a.txt. Returns what the model is told."""
        session = await self.open()
        attached = [(await self.api("POST", f"{session}/files?name=a.txt", data=file))["id"]] if file else []
        self._model.calls.append(ToolCall(id="call", name=tool, arguments=json.dumps(arguments)))
        if error := (await self.api("POST", f"{session}/messages", json={"text": "Go", "files": attached}))["error"]:
            raise RefusedError(error["message"])
        resumed = await self.server.session("shop", id=session.rpartition("/")[2])
        await resumed.wait()
        last = [each for each in resumed.history if isinstance(each, ToolChanged)][-1]
        if last.status != "done":
            raise RefusedError(last.result)
        return last.result

    @contextlib.asynccontextmanager
    async def socket(self, **hello: Any) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        async with self.http.ws_connect("/apps/shop/ws", max_msg_size=0) as socket:
            await socket.send_json({"type": "hello"} | hello)
            await until(socket, "ready")
            yield socket


async def until(socket: aiohttp.ClientWebSocketResponse, kind: str) -> None:
    async with asyncio.timeout(60):
        while (frame := await socket.receive_json())["type"] != kind:
            if frame["type"] == "error":
                raise RefusedError(frame["message"])


@contextlib.asynccontextmanager
async def opened(folder: Path) -> AsyncIterator[Site]:
    sqlite3.connect(folder / "shop.db").close()
    sql = {"name": "sql_query", "url": f"sqlite:///{folder}/shop.db"}
    app = App.model_validate(
        {
            "name": "shop",
            "models": {"default": (model := _Obedient())},
            "agents": {
                "clerk": {"goal": "Help", "dialogue": True, "tools": [*_BUILTINS, "sql", letters, zeros, length]}
            },
            "tools": {"sql": {"builtin": sql}, "export_excel": {"builtin": "export_excel", "timeout_s": 120}},
            "channels": {"web": {"user_secret": SECRET, "vars": ["a"]}},
        }
    )
    async with Server([app], db=f"sqlite:///{folder}/antiphon.db", api_key=_KEY, preload_speech=False) as server:
        headers = {"Authorization": f"Bearer {_KEY}"}
        async with aiohttp.ClientSession(await server.listen(port=0), headers=headers) as http:
            yield Site(server, http, model)
