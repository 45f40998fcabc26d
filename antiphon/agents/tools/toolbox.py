"""An app's registry of tools."""

import asyncio
import dataclasses
import functools
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, Protocol

from antiphon.agents import schemas
from antiphon.agents.app.definition import App
from antiphon.agents.app.phone import Phone
from antiphon.agents.app.tools import Confirm, ToolSettings, function_of
from antiphon.agents.models.protocol import Json
from antiphon.agents.tools.builtin import NO_PARAMETERS, TRANSFER_CALL, valid_name
from antiphon.agents.tools.builtins import function_for
from antiphon.agents.tools.function import Function, as_json
from antiphon.agents.tools.protocol import Listed, Run, Tool, ToolContext
from antiphon.agents.tools.transfer import transfer_call
from antiphon.agents.tools.untrusted.functions import Isolation, Unimported

log = logging.getLogger(__name__)


class Source(Protocol):
    """A server with a list of tools that can change."""

    listed: Sequence[Listed]
    """The last list that it gave. A new list is a new object."""

    @property
    def tried(self) -> bool:
        """Whether its first attempt to connect is over."""

    async def ready(self) -> None:
        """Wait a few seconds at most for that attempt."""

    async def call(self, name: str, arguments: Json, context: ToolContext) -> str: ...


class Toolbox:
    def __init__(
        self,
        tools: Mapping[str, ToolSettings],
        http: Mapping[str, Run],
        sources: Mapping[str, Source],
        isolation: Isolation,
    ) -> None:
        """`http` and `sources` run the HTTP tools and the MCP servers, by their keys in `tools`."""
        self._settings, self._sources = tools, sources
        self._listed: dict[str, Sequence[Listed]] = {}
        self._matched: dict[str, list[Tool]] = {}
        self._tools: dict[str, list[Tool]] = {key: [] for key in tools}
        for key, settings in tools.items():
            if code := function_for(settings.builtin) if settings.builtin else settings.python:
                self._tools[key] = [_python(key, settings, function_of(code), isolation)]
            elif settings.http:
                # Otherwise the model could add fields of its own to the request.
                closed = NO_PARAMETERS | {"additionalProperties": False} | (settings.parameters or {})
                self._tools[key] = [_tool(key, settings, Listed(key, "", closed), http[key])]

    def add_transfers(self, phone: Phone) -> None:
        if phone.transfers and TRANSFER_CALL not in self._tools:
            self._tools[TRANSFER_CALL] = [_tool(TRANSFER_CALL, *transfer_call(phone))]

    def is_transfer(self, name: str) -> bool:
        """Whether that is the built-in `transfer_call`."""
        return name == TRANSFER_CALL and name in self._tools and name not in self._settings

    def is_ready(self, app: App, agent: str) -> bool:
        return all(self._sources[key].tried for key in app.tools_of(agent) if key in self._sources)

    async def ready(self, keys: Sequence[str]) -> None:
        if waiting := [self._sources[key].ready() for key in keys if key in self._sources]:
            await asyncio.gather(*waiting)

    def find(self, source: str, target: str) -> Tool | None:
        return next((tool for tool in self.under(source) if tool.target == target), None)

    def source(self, key: str) -> Source | None:
        return self._sources.get(key)

    def has(self, key: str) -> bool:
        return key in self._settings

    def matching(self, entry: str) -> list[Tool]:
        """What an agent gets by listing that, or a group does: `key`, or `key.PATTERN` for some of a server's tools."""
        key, _, pattern = entry.partition(".")
        tools = self.under(key)
        if entry not in self._matched:
            self._matched[entry] = [
                each for each in tools if each.settings.for_agents and fnmatchcase(each.target, pattern or "*")
            ]
            if tools and pattern and not self._matched[entry]:
                log.error("The MCP server `%s` has no tool like `%s`, which a group lists", key, pattern)
        return self._matched[entry]

    def under(self, key: str) -> list[Tool]:
        """One tool, or an MCP server's."""
        if (source := self._sources.get(key)) and source.listed is not self._listed.get(key):
            self._listed[key], self._tools[key] = source.listed, list(self._remote(key, source))
            self._matched.clear()
        return self._tools.get(key, [])

    def _remote(self, key: str, source: Source) -> Iterator[Tool]:
        settings, names = self._settings[key], {each.name for each in source.listed}
        confirmed = settings.confirm if isinstance(settings.confirm, dict) else {}
        lists = (each for each in (settings.allow, settings.read_only, settings.idempotent) if isinstance(each, list))
        missing = set(confirmed).union(*lists) - names if names else set()
        if missing:
            log.error("The MCP server `%s` has no tool %s; it has %s", key, sorted(missing), sorted(names))
        parameters = {name for about in source.listed for name in about.parameters.get("properties", {})}
        if names and (unbound := sorted(settings.bind.keys() - parameters)):
            # If that is a misspelling, the model would choose the argument that was meant to be fixed.
            log.error("The MCP server `%s` is not used, as none of its tools has %s from `bind`", key, unbound)
            return
        if names and isinstance(settings.modes, dict) and (unknown := sorted(settings.modes.keys() - names)):
            # A tool that was misspelt here, or has been renamed, would be there in every mode.
            log.error("The MCP server `%s` is not used, as it has no tool %s from `modes`", key, unknown)
            return
        for about in source.listed:
            if settings.allow is not None and about.name not in settings.allow:
                continue
            if fault := schemas.fault_in_schema(about.parameters):
                log.error("The tool `%s` of `%s` is left out, as its schema is broken: %s", about.name, key, fault)
                continue
            tool = _tool(key, settings, about, functools.partial(source.call, about.name))
            # The name that is missing may be a misspelling of this one, or this one may be its new name.
            doubtful = missing & confirmed.keys() and not tool.read_only and settings.confirmation(about.name) is None
            yield dataclasses.replace(tool, confirm=Confirm()) if doubtful else tool


def without(parameters: Json, bound: Json) -> Json:
    properties = {name: each for name, each in parameters.get("properties", {}).items() if name not in bound}
    shown = parameters | {"properties": properties}
    return (
        shown | {"required": [name for name in shown["required"] if name not in bound]}
        if "required" in shown
        else shown
    )


def _python(key: str, settings: ToolSettings, code: Callable[..., Any], isolation: Isolation) -> Tool:
    described = code if isinstance(code, Unimported) else Function(code)
    about = Listed(key, described.description, described.parameters)
    if not settings.untrusted:
        assert isinstance(described, Function)
        return _tool(key, settings, about, described.run, described)
    tool = _tool(key, settings, about, isolation.runner(code, settings))
    prepare = isolation.runner(function_of(settings.prepare), settings) if settings.prepare else None
    return dataclasses.replace(
        tool, prepare=prepare, normalised=lambda arguments: tool.normalised(as_json(described.defaults) | arguments)
    )


def _tool(key: str, settings: ToolSettings, about: Listed, run: Run, function: Function | None = None) -> Tool:
    properties = about.parameters.get("properties", {})
    # An MCP server's tools share one `bind`, and each takes the names that it knows.
    bind = {name: value for name, value in settings.bind.items() if not settings.mcp or name in properties}
    shown = without(about.parameters, bind)
    confirm, read_only = settings.confirmation(about.name), settings.is_("read_only", about.name)
    return Tool(
        kind="tool",
        name=valid_name(about.name),
        description=(not settings.mcp and settings.description) or about.description,
        parameters=shown,
        target=about.name,
        source=key,
        settings=settings,
        bind=bind,
        confirm=confirm if isinstance(confirm, Confirm) else None,
        read_only=read_only,
        repeatable=read_only or settings.is_("idempotent", about.name),
        fault_in=function.fault_in if function else lambda arguments, _: schemas.fault_in(arguments, shown),
        normalised=function.normalised if function else lambda arguments: schemas.normalised(arguments, properties),
        run=run,
        prepare=Function(function_of(settings.prepare)).run if settings.prepare and not settings.untrusted else None,
    )
