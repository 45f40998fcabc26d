"""Tells which parts of an app are still as its file has them, and so are trusted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from antiphon.agents.app.builtins import Builtin
from antiphon.agents.app.carriers import Asterisk, Twilio
from antiphon.agents.app.definition import App
from antiphon.agents.app.fixed_steps import CallTool
from antiphon.agents.app.knowledge import Embeddings, KnowledgeBase
from antiphon.agents.app.messengers import AmoCrm, Salesbot, Telegram, WhatsApp
from antiphon.agents.app.models import ModelSettings
from antiphon.agents.app.records import Webhook
from antiphon.agents.app.settings import REFERENCE, Place, Settings
from antiphon.agents.app.sip import Sip
from antiphon.agents.app.speech import Recognition, Synthesis
from antiphon.agents.app.tools import Http, Mcp, ToolSettings
from antiphon.agents.app.triggers import Imap
from antiphon.agents.templates import names_in
from antiphon.server.confinement.restoring import at

AIMED_BY: dict[type[Settings], tuple[str, ...]] = {
    ModelSettings: ("base_url", "extra_body"),  # Some gateways take an address to forward to from the body.
    Recognition: ("base_url", "extra_body"),
    Synthesis: ("base_url", "extra_body"),
    Embeddings: ("base_url",),
    Builtin: ("name", "url"),
    Webhook: ("url",),
    Imap: ("host", "port", "tls", "ca_file", "username", "folder"),
    Twilio: ("api_base", "account_sid"),
    Telegram: ("api_base",),
    WhatsApp: ("api_base", "phone_number_id"),
    AmoCrm: ("api_base", "channel_id", "account_id"),
    Salesbot: ("account",),
    **{kind: tuple(kind.model_fields) for kind in (Http, Mcp, Sip, Asterisk)},
}
"""The keys that decide where a group's secrets go. If one changes, all of the group is the console's."""

_UNSHOWN = {ToolSettings: ("python", "prepare", "bind"), CallTool: ("args",), KnowledgeBase: ("paths",)}
_OPEN_HOST = re.compile(r"[^/]*//[^/?#]*\{[{%]")
_TAG = re.compile(r"\{\{.*\}\}|\{%.*%\}", re.DOTALL)


@dataclass(frozen=True)
class Authorship:
    kept: set[Place] = field(default_factory=set)
    """The values that are the file's, and the groups of settings that are aimed as the file aims them."""
    shown: dict[Place, set[str]] = field(default_factory=dict)
    """The variables that the file spells out in a text such as a prompt, where they outlast an edit of that text."""
    text: str = ""
    """The file, as the console shows it."""


def authorship(app: App, file: App, running_file: App) -> Authorship:
    found = Authorship(text=file.model_dump_json(exclude_unset=True))

    def aim(group: Any, owner: App, place: Place) -> object:
        match group:
            case CallTool():
                key = group.tool.partition(".")[0]
                return group.tool, aim(owner.all_tools.get(key), owner, ("tools", key))
            case ToolSettings():
                target = group.python, group.untrusted, group.http, group.mcp, aim(group.builtin, owner, place)
                http = at(at(running_file.tools, place[1]), "http")
                return target, http and _choosing_the_host(http.url, group, owner, file)
        return [getattr(group, key) for key in AIMED_BY.get(type(group), ())]

    def walk(value: Any, filed: Any, place: Place, *, shown: bool) -> None:
        if isinstance(value, Settings):
            if type(filed) is type(value) and aim(value, app, place) == aim(filed, file, place):
                found.kept.add(place)
                for key in type(value).model_fields:
                    walk(at(value, key), at(filed, key), (*place, key), shown=shown and _is_shown(value, key))
        elif isinstance(value, dict | list):
            for key, each in parts(value):
                moved = isinstance(value, list) and isinstance(filed, list) and each in filed
                walk(each, each if moved else at(filed, key), (*place, key), shown=shown)
        else:
            found.kept.update([place] if value == filed else [])
            if shown and isinstance(filed, str):
                found.shown[place] = set(REFERENCE.findall(_TAG.sub("", filed))) - {""}

    walk(app, file, (), shown=True)
    return found


def parts(value: Any) -> Iterator[tuple[Any, Any]]:
    """Of settings, only those that were given."""
    if isinstance(value, Settings):
        yield from ((key, each) for key, each in value if key in value.model_fields_set)
    elif isinstance(value, dict | list):
        yield from value.items() if isinstance(value, dict) else enumerate(value)


def everything_in(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    yield place, value
    for key, each in parts(value):
        yield from everything_in(each, (*place, key))


def _is_shown(group: Settings, key: str) -> bool:
    kind = type(group)
    return kind.model_fields[key].repr and kind not in AIMED_BY and key not in _UNSHOWN.get(kind, ())


def _choosing_the_host(url: str, tool: ToolSettings, app: App, file: App) -> object:
    """The settings that could, where the address has a template before its path."""
    if not _OPEN_HOST.match(url):
        return None
    secrets = [app.secrets.get(name) for name in file.secrets] if "secrets" in (names := names_in(url)) else None
    others = tool.bind, tool.parameters, tool.for_agents, app.vars, app.steps, at(app.channels.web, "vars") or []
    return secrets, others if names - {"secrets"} else None
