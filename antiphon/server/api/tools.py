"""The API's operations on apps' tools."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Literal

from aiohttp import web

from antiphon.agents.app.definition import App
from antiphon.agents.app.fixed_steps import CallTool
from antiphon.agents.app.tools import Confirm, ToolSettings
from antiphon.agents.errors import AntiphonError
from antiphon.agents.tools.toolbox import Source, Toolbox
from antiphon.server.api.apps import MOST_BYTES, Definition, named
from antiphon.server.api.bodies import Answer
from antiphon.server.api.operations import Operation
from antiphon.server.companies.company import Company

_KINDS: tuple[Literal["python", "http", "mcp", "builtin"], ...] = ("python", "http", "mcp", "builtin")
_CONNECT_S = 20


class Function(Answer):
    name: str
    description: str
    allowed: bool


class Functions(Answer):
    functions: list[Function]


class ShownTool(Answer):
    app: str
    name: str
    kind: Literal["python", "http", "mcp", "builtin"]
    description: str
    used_by: list[str]
    """Agents and steps."""
    confirm: Literal["user", "operator"] | None
    """For an MCP server, who confirms any of its functions."""
    read_only: bool
    error: str | None
    """Why an MCP server is not connected."""
    functions: list[Function]


class ToolList(Answer):
    tools: list[ShownTool]


class ToolsApi:
    def __init__(self, company: Company) -> None:
        self._apps, self._host = company.apps, company.host

    def operations(self) -> list[Operation]:
        functions = "/apps/{app}/tools/{tool}/functions"
        return [
            Operation("GET", "/tools", self.list_tools, ToolList, needs="review"),
            Operation(
                "POST", functions, self.list_functions, Functions, body=Definition, needs="build", most_bytes=MOST_BYTES
            ),
        ]

    async def list_tools(self, _: web.Request) -> ToolList:
        """List the tools and MCP servers of the apps that are running."""
        running = [(each.served.app, each.toolbox) for each in self._apps.deployments.values() if each.served]
        return ToolList(tools=[tool for app, toolbox in running if toolbox for tool in _tools(app, toolbox)])

    async def list_functions(self, request: web.Request, body: Definition) -> Functions:
        """Ask an MCP server, as a definition names it, for its functions."""
        app, key = named(request, body.definition), request.match_info["tool"]
        if not isinstance(tools := app.get("tools"), dict) or not isinstance(tools.get(key), dict):
            raise AntiphonError("not_found", f"The definition has no tool `{key}`.")
        # Alone, since the rest may be half made.
        alone = {"name": app["name"], "agents": {"any": {}}, "tools": {key: {"mcp": tools[key].get("mcp")}}}
        prepared = await self._apps.prepare(alone)
        async with contextlib.AsyncExitStack() as closing:
            source = (await self._host.open_toolbox(prepared.running, closing)).source(key)
            assert source
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_CONNECT_S):
                    while not source.tried:  # noqa: ASYNC110 (`ready` would not wait for a slow start)
                        await asyncio.sleep(0.02)
            if trouble := _trouble(source):
                raise AntiphonError("unreachable", f"The MCP server could not be asked: {trouble}.")
            allow = tools[key].get("allow")
            return Functions(functions=_functions(source, allow if isinstance(allow, list) else None))


def _tools(app: App, toolbox: Toolbox) -> Iterator[ShownTool]:
    for key, settings in app.all_tools.items():
        source, own = toolbox.source(key), toolbox.under(key)
        steps = [
            name for name, step in app.steps.items() if isinstance(step, CallTool) and step.tool.split(".")[0] == key
        ]
        yield ShownTool(
            app=app.name,
            name=key,
            kind=next(kind for kind in _KINDS if getattr(settings, kind)),
            description=settings.description or ("" if source or not own else own[0].description),
            used_by=[*(agent for agent in app.agents if key in app.tools_of(agent)), *steps],
            confirm=_confirmer(settings, key),
            read_only=settings.read_only is True,
            error=_trouble(source) if source else None,
            functions=_functions(source, settings.allow) if source else [],
        )


def _confirmer(settings: ToolSettings, key: str) -> Literal["user", "operator"] | None:
    names = settings.confirm if isinstance(settings.confirm, dict) else [key]
    return min((each.by for each in map(settings.confirmation, names) if isinstance(each, Confirm)), default=None)


def _trouble(source: Source) -> str | None:
    return getattr(source, "trouble", None) if source.tried else "it has not answered yet"


def _functions(source: Source, allow: list[str] | None) -> list[Function]:
    return [
        Function(name=each.name, description=each.description, allowed=allow is None or each.name in allow)
        for each in source.listed
    ]
