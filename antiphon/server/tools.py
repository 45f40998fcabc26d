"""Builds each app's toolbox, and owns the connections that its tools use."""

import asyncio
import contextlib
from collections.abc import Collection
from typing import TypeVar

import httpx2

from antiphon.agents.app.definition import App
from antiphon.agents.errors import AntiphonError
from antiphon.agents.fence import Fence
from antiphon.agents.tools.http import HttpTool, shared_client
from antiphon.agents.tools.protocol import Run
from antiphon.agents.tools.toolbox import Source, Toolbox
from antiphon.agents.tools.untrusted.functions import Isolation

T = TypeVar("T", bound=Toolbox)


async def open_toolbox(
    app: App, closing: contextlib.AsyncExitStack, kind: type[T], *, without: Collection[str] = ()
) -> T:
    """MCP servers connect in the background, except those in `without`."""
    clients: dict[Fence | None, httpx2.AsyncClient] = {}
    http, sources = dict[str, Run](), dict[str, Source]()
    for key, settings in app.all_tools.items():
        if settings.http:
            if (fence := settings.http._fence) not in clients:
                clients[fence] = await closing.enter_async_context(await asyncio.to_thread(shared_client, fence))
            http[key] = HttpTool(settings.http, clients[fence]).run
        elif settings.mcp and key not in without:
            from antiphon.agents.tools.mcp import McpServer  # The SDK is slow to import.

            sources[key] = server = McpServer(key, settings.mcp, app._folder)
            closing.push_async_callback(server.close)
            server.start()
    closing.push_async_callback((isolation := Isolation()).close)
    try:
        toolbox = kind(app.all_tools, http, sources, isolation)
    except TypeError as error:
        raise AntiphonError("bad_settings", f"In the app `{app.name}`, {error}") from None
    toolbox.add_transfers(app.phone)
    return toolbox
