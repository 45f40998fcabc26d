"""Tools that stay out of a prompt until they are wanted, and modes that keep tools from a session."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from antiphon.agents.app.fixed_steps import changes_of_vars
from antiphon.agents.app.forms import Kind, form, picks
from antiphon.agents.app.settings import REFERENCE, Mistake, Place, Settings, Text, checked, suggestion
from antiphon.agents.app.values import name_of
from antiphon.agents.tools.builtin import FETCH_TOOLSET

if TYPE_CHECKING:
    from antiphon.agents.app.definition import App

MODE = "mode"
"""The variable that holds a session's mode."""
WORD = re.compile(r"[^\W_]+")


class ToolGroup(Settings):
    model_config = form(
        kinds=[Kind("Tool group", "Tools that are loaded only when wanted.", "boxes", {"tools": []}, name="group")]
    )

    description: str = ""
    """All that a model sees of it until it is loaded, besides its name."""
    tools: list[Annotated[Text, picks("tools", "builtins", "functions", way="uses")]] = Field(min_length=1)
    """Tools, whole MCP servers, or some of a server's tools, as `crm.find_contact` or `crm.invoice_*`."""
    keywords: list[Annotated[str, checked(WORD.search, "should hold a word")]] = []
    """Words or phrases that load it when the user says them, in any of their forms."""

    @property
    def sources(self) -> list[str]:
        """The keys in the app's `tools` that it draws on."""
        return list(dict.fromkeys(entry.partition(".")[0] for entry in self.tools))


def mistakes_in_groups(app: "App") -> Iterator[Mistake]:
    for kind, names in (("tools", app.all_tools), ("agents", app.agents), ("tool_groups", app.tool_groups)):
        if app.tool_groups and FETCH_TOOLSET in names:
            yield (kind, FETCH_TOOLSET), f"`{FETCH_TOOLSET}` is the tool that loads a group; rename this"
    for name, group in app.tool_groups.items():
        if name in app.all_tools:
            yield ("tool_groups", name), f"`{name}` is also a tool's name; rename one"
        for index, entry in enumerate(group.tools):
            if fault := _fault_in_member(entry, app):
                yield ("tool_groups", name, "tools", index), fault
    for name, agent in app.agents.items():
        for index, key in enumerate(map(name_of, agent.tools)):
            if key in app.all_tools and not app.all_tools[key].for_agents:
                yield ("agents", name, "tools", index), _not_for_agents(key)
    yield from _in_modes(app)


def _fault_in_member(entry: str, app: "App") -> str | None:
    source, _, remote = entry.partition(".")
    if not (tool := app.all_tools.get(source)):
        return f"a group holds tools, and there is no tool `{source}`; {suggestion(source, app.all_tools)}"
    if not tool.for_agents:
        return _not_for_agents(source)
    if remote and not tool.mcp:
        return f"`{source}` is one tool; remove `.{remote}`"
    if remote and "*" not in remote and tool.allow is not None and remote not in tool.allow:
        return f"`{remote}` is not in `allow`; {suggestion(remote, tool.allow)}"
    return None


def _not_for_agents(key: str) -> str:
    return f"`{key}` has `for_agents: false`, so only a `tool` step may call it"


def _in_modes(app: "App") -> Iterator[Mistake]:
    named: list[tuple[Place, object]] = []
    for key, tool in app.all_tools.items():
        lists = tool.modes.values() if isinstance(tool.modes, dict) else [tool.modes or []]
        named += [(("tools", key, "modes"), mode) for each in lists for mode in each]
    if app.modes:
        written = changes_of_vars(app.vars, app.steps)
        named += [((*place, MODE), changes[MODE]) for place, changes in written if MODE in changes]
    for place, mode in named:
        if mode not in app.modes and "{" not in str(mode) and not REFERENCE.search(str(app.modes)):
            advice = suggestion(str(mode), app.modes) if app.modes else "list the app's `modes`"
            yield place, f"there is no mode `{mode}`; {advice}"
