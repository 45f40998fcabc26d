"""Finds what is wrong in how an app's parts refer to each other."""

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from antiphon.agents.app.builtin_checks import mistakes_in_builtins
from antiphon.agents.app.builtins import BUILTINS
from antiphon.agents.app.fixed_steps import CallTool, Send
from antiphon.agents.app.groups import mistakes_in_groups
from antiphon.agents.app.models import ModelSettings
from antiphon.agents.app.settings import REFERENCE, Mistake, Place, suggestion
from antiphon.agents.app.speech import Synthesis
from antiphon.agents.app.values import name_of
from antiphon.agents.phrases import DEFAULT_VOICES
from antiphon.agents.tools.builtin import ASK_USER, END_CALL, HAND_TO_OPERATOR, TRANSFER_CALL, is_builtin

if TYPE_CHECKING:
    from antiphon.agents.app.definition import App

MAX_NESTING = 3
# With `transfer_to_` in front, an agent's name has to fit the 64 characters of a tool's name.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,51}")
_NAME_RULE = "may hold only Latin letters, digits, `_` and `-`, and at most 52 of them"


def mistakes_in(app: "App") -> Iterator[Mistake]:
    if not _NAME.fullmatch(app.name):
        yield ("name",), f"`name` is part of URLs, so it {_NAME_RULE}"
    if not (app.agents or app.steps):
        yield ("agents",), "an app needs at least one agent or step; add `agents`"
    yield from mistakes_in_builtins(app)
    yield from _names(app)
    yield from _references(app)
    yield from _fixed_steps(app)
    yield from _nesting(app)
    yield from mistakes_in_groups(app)
    if (crm := app.channels.amocrm) and not any(getattr(app.channels, each, True) for each in crm.channels):
        yield ("channels", "amocrm"), "this copies other channels' conversations; add one, such as `web` or `telegram`"
    if app.expects_calls and app.language_code not in DEFAULT_VOICES and not REFERENCE.search(app.language):
        yield from _missing_voices(app)


def _missing_voices(app: "App") -> Iterator[Mistake]:
    voices = {f"agents.{name}.speech.tts": voice for name, voice in app.own_voices.items()}
    if app.common_voice is app.speech.tts:
        voices["speech.tts"] = app.speech.tts
    for key, first in voices.items():
        voice, depth = first, 0
        while isinstance(voice, Synthesis):
            if not voice.voice:
                missing = f"{key}{'.fallback' * depth}.voice"
                yield ("language",), f"`{app.language}` has no default voice; name a Piper voice in `{missing}`"
            voice, depth = voice.fallback, depth + 1


def _names(app: "App") -> Iterator[Mistake]:
    for group in ("agents", "steps", "tools", "tool_groups"):
        for name in app.all_tools if group == "tools" else getattr(app, group):
            if not _NAME.fullmatch(name):
                yield (group, name), f"the name `{name}` {_NAME_RULE}"
            elif group != "agents" and name in app.agents:
                yield (group, name), f"`{name}` is also an agent's name; rename one"
            elif group.startswith("tool") and is_builtin(name):
                yield (group, name), f"`{name}` is a built-in tool's name; rename it"
    for group, others in (("triggers", app.triggers), ("knowledge", app.knowledge)):
        yield from (((group, name), f"the name `{name}` {_NAME_RULE}") for name in others if not _NAME.fullmatch(name))
    for name, agent in app.agents.items():
        for index, entry in enumerate(agent.tools):
            if callable(entry) and app.all_tools[name_of(entry)].python != entry:
                yield ("agents", name, "tools", index), f"two tools are named `{name_of(entry)}`; rename one"


def _references(app: "App") -> Iterator[Mistake]:
    def look_up(kind: str, name: str | None, known: Collection[str], *place: str | int) -> Iterator[Mistake]:
        if name is not None and name not in known and not REFERENCE.search(name):
            yield place, f"there is no {kind} `{name}`; {suggestion(name, known)}"

    steps, step = app.agents | app.steps, "agent or step" if app.steps else "agent"
    provided = [ASK_USER, END_CALL, TRANSFER_CALL, HAND_TO_OPERATOR, *BUILTINS]
    tools = dict.fromkeys([*app.all_tools, *app.tool_groups, *app.agents, *provided])
    yield from look_up(step, app.start, steps, "start")
    for name, each in steps.items():
        for key, target in each.ways_on():
            yield from look_up(step, target, steps, "agents" if name in app.agents else "steps", name, *key)
        if isinstance(each, Send):
            yield from look_up(step, each.start, steps, "steps", name, "start")
        elif isinstance(each, CallTool):
            yield from look_up("tool", each.tool.partition(".")[0], app.all_tools, "steps", name, "tool")
    for name, trigger in app.triggers.items():
        yield from look_up(step, trigger.start, steps, "triggers", name, "start")
    for name, model in app.models.items():
        if isinstance(model, ModelSettings):
            yield from look_up("model", model.fallback, app.models, "models", name, "fallback")
    for name, agent in app.agents.items():
        at: Place = ("agents", name)
        yield from look_up("model", agent.model, app.models or ["default"], *at, "model")
        for index, target in enumerate([] if agent.handoffs == "*" else agent.handoffs):
            yield from look_up("agent", target, app.agents, *at, "handoffs", index)
        for index, base in enumerate(agent.knowledge):
            yield from look_up("knowledge base", base, app.knowledge, *at, "knowledge", index)
        for index, entry in enumerate(agent.tools):
            yield from look_up("tool", name_of(entry), tools, *at, "tools", index)
            if entry == TRANSFER_CALL and not (app.phone.transfers or entry in app.all_tools or entry in app.agents):
                yield (*at, "tools", index), "`transfer_call` needs somewhere to go; add `phone.transfers`"
            if entry in app.agents and is_builtin(str(entry)):
                yield (*at, "tools", index), f"`{entry}` is a built-in tool's name; rename that agent"


def _fixed_steps(app: "App") -> Iterator[Mistake]:
    for name, step in app.steps.items():
        if isinstance(step, CallTool):
            source, _, remote = step.tool.partition(".")
            if (tool := app.all_tools.get(source)) and bool(tool.mcp) != bool(remote):
                advice = f"is an MCP server; name one of its tools, as `{source}.NAME`" if tool.mcp else "is one tool"
                yield ("steps", name, "tool"), f"`{source}` {advice}"
            elif tool and tool.allow is not None and remote not in tool.allow:
                yield ("steps", name, "tool"), f"`{remote}` is not in `allow`; {suggestion(remote, tool.allow)}"
        elif isinstance(step, Send) and not any(getattr(app.channels, each) for each in step.possible_channels):
            yield ("steps", name, "channel"), f"`{step.channel}` is not among the app's `channels`; add it"
        elif isinstance(step, Send) and step.dials and not app.phone.outbound:
            yield (
                ("steps", name, "channel"),
                "this places a call; list what may be dialled in `phone.outbound.prefixes`",
            )


def _nesting(app: "App") -> Iterator[Mistake]:
    asks = {name: [each for each in agent.tool_names if each in app.agents] for name, agent in app.agents.items()}
    deep = set(asks)
    for _ in range(MAX_NESTING + 1):
        deep = {name for name in deep if deep.intersection(asks[name])}
    for name in filter(deep.__contains__, asks):
        rule = f"sub-agents nest at most {MAX_NESTING} deep, and never in a circle"
        yield ("agents", name, "tools"), f"{rule}; take an agent out of these tools"
