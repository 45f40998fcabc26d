"""An MCP server as a source of tools, across as many connections as it takes."""

import asyncio
import base64
import contextlib
import json
import logging
import mimetypes
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from mcp import types

from antiphon.agents.app.tools import Mcp
from antiphon.agents.files.file import File
from antiphon.agents.models.protocol import Json
from antiphon.agents.tools.mcp_connection import MAX_PAGES, Connection
from antiphon.agents.tools.protocol import Listed, ToolContext, ToolError

log = logging.getLogger(__name__)

_READY_S = 5
_REACH_S = 10
_RESTART_S = 5
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.5, 30.0


@dataclass(frozen=True)
class _Outage:
    began: float
    cause: str
    """The latest."""


class McpServer:
    def __init__(self, name: str, settings: Mcp, folder: Path) -> None:
        self.listed: Sequence[Listed] = ()
        self._name, self._settings, self._folder = name, settings, folder
        self._tried = asyncio.Event()
        self._keeping: asyncio.Task[None] | None = None
        self._connections: list[Connection] = []
        """The last is in use. Any others are lost, and still closing."""
        self._outage: _Outage | None = None

    @property
    def tried(self) -> bool:
        return self._tried.is_set()

    @property
    def trouble(self) -> str | None:
        """Why it is not connected."""
        return self._outage.cause if self._outage else None

    def start(self) -> None:
        self._keeping = asyncio.create_task(self._keep_connected())

    async def ready(self) -> None:
        """Cancelling is safe."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_READY_S):
                await self._tried.wait()
        self._tried.set()  # A server that hangs holds up one turn, and not each.

    async def call(self, name: str, arguments: Json, context: ToolContext) -> str:
        """It is sent once at most. Cancelling is safe, but the tool may run all the same."""
        meta = {"antiphon/call": context.call} | ({"antiphon/user": context.user} if self._settings.send_user else {})
        meta |= {"antiphon/approval": context.approval} if context.approval else {}
        result = await (await self._reach()).call(name, arguments, meta)
        if result.is_error:
            raise ToolError(_text_of(result) or "the tool failed")
        files = [
            await asyncio.to_thread(_file_for_user, block, name) if block.annotations else None
            for block in result.content
        ]
        context._for_user.extend(filter(None, files))
        rest = [block for block, file in zip(result.content, files, strict=True) if not file]
        return _text_of(result.model_copy(update={"content": rest}))

    async def close(self) -> None:
        """If this is cancelled, the child process is still stopped, in the background."""
        keeping, self._keeping = self._keeping, None
        self._tried.set()
        if keeping:
            keeping.cancel()
            for connection in self._connections:
                connection.stop()
            await asyncio.wait([keeping, *(connection.task for connection in self._connections)])

    async def _reach(self) -> Connection:
        """Ask before the call is sent: afterwards, a server that was gone looks like one that died running it."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_REACH_S):
                while self._keeping:
                    fresh = self._connections and self._connections[-1].lost.is_set()
                    if await (connection := self._connection()).answers():
                        return connection
                    if fresh:
                        # A server that has only just gone may be restarting. For any other, nobody is kept waiting.
                        if self._outage and asyncio.get_running_loop().time() > self._outage.began + _RESTART_S:
                            break
                        await asyncio.sleep(_FIRST_PAUSE_S)
        raise ToolError("the tool's server cannot be reached now, so the tool was not run")

    def _connection(self) -> Connection:
        if not self._connections or self._connections[-1].lost.is_set():
            closing = [each for each in self._connections if not each.task.done()]
            self._connections = [*closing, Connection(self._settings, self._folder, self._on_list, self._on_loss)]
        return self._connections[-1]

    async def _keep_connected(self) -> None:
        loop, pause = asyncio.get_running_loop(), _FIRST_PAUSE_S
        while True:
            began = loop.time()
            await self._connection().lost.wait()
            if loop.time() - began > _LONGEST_PAUSE_S:
                pause = _FIRST_PAUSE_S
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE_S)

    def _on_list(self, tools: list[Listed], whole: bool) -> None:
        if self._outage:
            log.warning("The MCP server `%s` is connected now", self._name)
            self._outage = None
        if tools != self.listed:
            self.listed = tools
            if not whole:
                log.warning(
                    "The MCP server `%s` lists over %d pages of tools; the rest are left out", self._name, MAX_PAGES
                )
        self._tried.set()

    def _on_loss(self, cause: str) -> None:
        if not self._outage or cause != self._outage.cause:
            log.warning("The MCP server `%s` is not connected, and will be tried again: %s", self._name, cause)
        self._outage = _Outage(self._outage.began if self._outage else asyncio.get_running_loop().time(), cause)
        self._tried.set()


def _file_for_user(block: types.ContentBlock, tool: str) -> File | None:
    """Only what its server addresses to the user: any other picture may be a screenshot that is meant for a model."""
    if "user" not in ((block.annotations and block.annotations.audience) or ()):
        return None
    with contextlib.suppress(ValueError):
        match block:
            case types.ImageContent() | types.AudioContent():
                return File(tool + (mimetypes.guess_extension(block.mime_type) or ""), base64.b64decode(block.data))
            case types.EmbeddedResource(resource=types.BlobResourceContents(uri=uri, blob=blob)):
                return File(unquote(str(uri)), base64.b64decode(blob))
    return None


def _text_of(result: types.CallToolResult) -> str:
    parts, data = [_block_as_text(block) for block in result.content], result.structured_content
    # Most servers give the same data both ways, and the official SDK wraps what is not an object in `result`.
    wrapped = parts and isinstance(data, dict) and data.keys() == {"result"}
    if data is not None and not wrapped and not any(_parsed(part) == data for part in parts):
        parts.append(json.dumps(data, ensure_ascii=False))
    return "\n".join(parts)


def _block_as_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"[A link to {block.name}: {block.uri}]"
    binary = block.resource if isinstance(block, types.EmbeddedResource) else block
    return f"[Content of type {binary.mime_type or 'unknown'}, which cannot be shown.]"


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return None
