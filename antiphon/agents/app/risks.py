"""Finds what an app's author probably did not mean, though it can run."""

import itertools
import os
import re
from collections.abc import Collection, Iterator

from antiphon.agents.app.builtin_checks import risks_in_builtins
from antiphon.agents.app.definition import App
from antiphon.agents.app.environment import located
from antiphon.agents.app.fixed_steps import changes_of_vars
from antiphon.agents.app.flow_risks import risks_in_flow
from antiphon.agents.app.readings import readings_in, texts_in
from antiphon.agents.app.settings import REFERENCE, Mistake, Place, suggestion
from antiphon.agents.app.tools import ToolSettings

_MOST = 100
_SECRET = re.compile(r"(^|_)((API)?KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|CREDENTIALS?)$", re.IGNORECASE)
_NO_SECRET = re.compile(r"(^|_)(PUBLIC|PUBLISHABLE|(PROJECT|SITE|CACHE|SORT|STORE|PRIMARY)_KEY)(_|$)", re.IGNORECASE)


def warnings_for(written: App, app: App) -> Iterator[Mistake]:
    """`app` is `written` resolved, so that its functions are known."""
    found = _risks(written, app)
    yield from dict.fromkeys(itertools.islice(found, _MOST))
    if more := next(found, None):
        yield more[0], f"there are more warnings, from here on; only the first {_MOST} are shown"


def _risks(written: App, app: App) -> Iterator[Mistake]:
    scheduled = {trigger.start or app.first_step for trigger in app.triggers.values()}
    for key, tool in app.tools.items():
        yield from _in_tool(key, tool)
        if any(reference[1] for reference in REFERENCE.finditer(str(written.tools[key].bind))):
            yield ("tools", key, "bind"), "bound values are stored with each call; keep a secret in `auth` or `headers`"
    for name, agent in app.agents.items():
        if agent.query and agent.dialogue:
            yield ("agents", name, "query"), "`query` is ignored in dialogue mode"
        if name == app.first_step and not (agent.speaks or agent.next or agent.handoffs or name in scheduled):
            yield ("agents", name), f"`{name}` does not reply and has no `next`, so the user gets no answer"
    voices = [(("agents", name, "voice"), agent.voice.fillers) for name, agent in app.agents.items()]
    for place, fillers in [*voices, *((("tools", key), tool.fillers) for key, tool in app.tools.items())]:
        if fillers and fillers.after_ms < 500:
            yield (*place, "fillers", "after_ms"), "below 500 ms a filler comes before most replies, and delays them"
    if (web := app.channels.web) and "color" in web.model_fields_set and not web.color:
        yield ("channels", "web", "color"), '`color` has no value, since # begins a comment; write it like "#0b6bcb"'
    for name, base in app.knowledge.items():
        for path in base.paths:
            if not os.path.exists(located(written._folder, path)):  # noqa: PTH110
                yield ("knowledge", name, "paths"), f"there is no file or folder `{path}`, so the server will not start"
    yield from _secrets_in_vars(written)
    yield from risks_in_builtins(app, written._folder)
    yield from risks_in_flow(app)


def _in_tool(key: str, tool: ToolSettings) -> Iterator[Mistake]:
    names = [key] if tool.allow is None else tool.allow
    if unmarked := [name for name in names if not tool.is_("read_only", name) and tool.confirmation(name) is None]:
        listed = ", ".join(f"`{name}`" for name in unmarked)
        subject = f"the tools of `{key}`" if tool.mcp and tool.allow is None else listed
        yield ("tools", key), f"{subject} can run unconfirmed; set `read_only`, or `confirm` to a question or false"
    if not tool.mcp:
        shown = [name for name in tool.parameter_names if name not in tool.bind]
        yield from _unknown_args(tool.confirm, ("tools", key, "confirm"), dict.fromkeys(shown))
        yield from _unknown_args(tool.http, ("tools", key, "http"), dict.fromkeys([*shown, *tool.bind]))


def _unknown_args(value: object, place: Place, known: Collection[str]) -> Iterator[Mistake]:
    for reading in readings_in(value, place):
        if reading.holder == "args" and reading.name is not None and reading.name not in known:
            yield reading.place, f"`{reading.spelt()}` is never defined here; {suggestion(reading.name, known)}"


def _secrets_in_vars(written: App) -> Iterator[Mistake]:
    declared = {reference[1] for text in written.secrets.values() for reference in REFERENCE.finditer(text)}
    changes = changes_of_vars(written.vars, written.steps)
    for place, text in (found for at, values in changes for found in texts_in(values, at)):
        for name in filter(None, REFERENCE.findall(text)):
            if name in declared or (_SECRET.search(name) and not _NO_SECRET.search(name)):
                yield place, f"`${{{name}}}` looks like a secret, and agents and transcripts see `vars`; use `secrets`"
