"""One connection to an MCP server, from its handshake until it is lost."""

import asyncio
import contextlib
import math
from collections.abc import Callable
from pathlib import Path
from typing import cast

import anyio
from mcp import Client, MCPError, types
from mcp.client.oauth import OAuthError

from antiphon.agents.app.tools import Mcp
from antiphon.agents.limiting.validation import bounded
from antiphon.agents.models.protocol import Json
from antiphon.agents.tools.mcp_transport import cause_of, open_transport, watch_status
from antiphon.agents.tools.protocol import Listed, OutcomeUnknownError, ToolError

MAX_PAGES = 100
_ANSWER_S = 60  # A program such as `npx` may download the server first.
_RELIST_S = 60
_BETWEEN_LISTS_S = 0.2
# The SDK makes up errors with these codes when an answer is lost or cannot be read.
_NO_ANSWER = (types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT, types.PARSE_ERROR, types.INVALID_REQUEST)


class Connection:
    """It opens at once, in a task of its own, as the SDK's client has to be entered and left in one task."""

    def __init__(
        self, settings: Mcp, folder: Path, on_list: Callable[[list[Listed], bool], None], on_loss: Callable[[str], None]
    ) -> None:
        """`on_list` is also told whether the list is whole, and `on_loss` is told the cause."""
        self.lost = asyncio.Event()
        self._on_list, self._on_loss, self._confined = on_list, on_loss, bool(settings._fence)
        self._client: Client | None = None
        self._opened_or_lost, self._stale = asyncio.Event(), asyncio.Event()
        self._calls: set[asyncio.Event] = set()
        # Cancelling the task instead could interrupt the SDK while it stops the child process.
        self._scope = anyio.CancelScope()
        self.task = asyncio.create_task(self._run(settings, folder))

    def stop(self) -> None:
        self.lost.set()
        self._opened_or_lost.set()
        self._scope.cancel()

    async def answers(self) -> bool:
        """Whether the server is there now. If it is not, the connection is lost. Cancelling is safe."""
        await self._opened_or_lost.wait()
        if self._client and not self.lost.is_set():
            answered = watch_status()
            try:
                if self._client.session.discover_result:  # Protocol 2026-07-28 has no ping.
                    await self._client.session.send_discover(self._client.protocol_version)
                else:
                    await self._client.session.send_ping()
            except Exception as error:
                # A server that will not be pinged is there none the less. The subclasses mean that it is not.
                if not (type(error) is MCPError and (answered.status < 300 or error.code == types.METHOD_NOT_FOUND)):
                    self._lose(cause_of(error, answered.status))
        return not self.lost.is_set()

    async def call(self, name: str, arguments: Json, meta: Json) -> types.CallToolResult:
        """Send it once, straight after `answers`. Cancelling tells the server, and leaves the connection usable."""
        assert self._client
        answered = watch_status()
        self._calls.add(over := asyncio.Event())
        try:
            # `Client.call_tool` would send it again in some cases.
            result = await self._client.session.call_tool(
                name, arguments, meta=cast(types.RequestParamsMeta, meta), allow_input_required=True
            )
        except OAuthError:
            self._stale.set()
            raise ToolError("the tool's server did not authorise the call") from None
        except MCPError as error:
            self._stale.set()
            raise _outcome(error, answered.status) from None
        finally:
            self._calls.remove(over)
            over.set()
        if not isinstance(result, types.CallToolResult):
            raise ToolError("the tool asked for more input, which cannot be given here")
        return result

    async def _run(self, settings: Mcp, folder: Path) -> None:
        answered = watch_status()
        try:
            async with contextlib.AsyncExitStack() as closing:
                transport = await open_transport(settings, folder, closing)
                client = Client(transport, message_handler=self._hear, cache=None, validate_tool_results=False)
                self._scope.deadline = anyio.current_time() + _ANSWER_S
                with self._scope:
                    async with client, anyio.create_task_group() as group:
                        self._scope.deadline = math.inf
                        group.start_soon(self._keep_listed, client)
                        group.start_soon(self._listen, client)
                        await self.lost.wait()
                        # Calls that are under way may still get their answers.
                        for over in list(self._calls):
                            await over.wait()
                        self._scope.cancel()
            self._lose(cause_of(TimeoutError(), 0))
        except Exception as error:
            self._lose(cause_of(error, answered.status))

    def _lose(self, cause: str) -> None:
        if not self.lost.is_set():
            self.lost.set()
            self._opened_or_lost.set()
            self._on_loss(cause)

    async def _keep_listed(self, client: Client) -> None:
        """Asking now and then also finds a server that has hung, or has restarted unnoticed."""
        answered = watch_status()
        while not self.lost.is_set():
            self._stale.clear()
            try:
                with anyio.fail_after(_ANSWER_S):
                    tools, whole = await _list(client)
                    tools = await asyncio.to_thread(_bounded, tools) if self._confined else tools
            except Exception as error:
                self._lose(cause_of(error, answered.status))
            if self.lost.is_set():
                return
            self._client = client
            self._on_list(tools, whole)
            self._opened_or_lost.set()
            await anyio.sleep(_BETWEEN_LISTS_S)
            with anyio.move_on_after(_RELIST_S):
                await self._stale.wait()

    async def _hear(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._stale.set()

    async def _listen(self, client: Client) -> None:
        """From protocol 2026-07-28 on, a server tells of changes only those who subscribe."""
        tools, pause = client.server_capabilities.tools, 1
        while client.session.discover_result and tools and tools.list_changed:
            with contextlib.suppress(Exception):  # If the server is gone, the next list finds that out.
                async with client.listen(tools_list_changed=True) as changes:
                    self._stale.set()
                    async for _ in changes:
                        self._stale.set()
            self._stale.set()
            await anyio.sleep(pause := min(pause * 2, _RELIST_S))


async def _list(client: Client) -> tuple[list[Listed], bool]:
    tools, cursor = dict[str, Listed](), None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: Listed(tool.name, tool.description or "", tool.input_schema) for tool in page.tools}
        if not (cursor := page.next_cursor):
            break
    return list(tools.values()), not cursor


def _bounded(tools: list[Listed]) -> list[Listed]:
    """The server checks what is left out for itself."""
    return [Listed(tool.name, tool.description, bounded(tool.parameters)) for tool in tools]


def _outcome(error: MCPError, status: int) -> Exception:
    if status >= 500:  # A gateway gives these whether or not it has passed the call on.
        return OutcomeUnknownError(f"the tool's server answered HTTP {status}")
    if error.code == types.CONNECTION_CLOSED or (status < 400 and error.code in _NO_ANSWER):
        return OutcomeUnknownError("the answer of the tool's server was lost")
    return ToolError(f"{error.message} (HTTP {status})" if status >= 400 else error.message)
