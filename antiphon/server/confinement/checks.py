"""Finds where the console's part of an app reaches for something of the host's that is not listed."""

import contextlib
import functools
import math
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from jinja2 import TemplateSyntaxError, nodes
from yarl import URL

from antiphon.agents.app.builtins import Builtin
from antiphon.agents.app.carriers import Asterisk, Twilio
from antiphon.agents.app.definition import App
from antiphon.agents.app.knowledge import ENGLISH_MODEL, MULTILINGUAL_MODEL, Embeddings, KnowledgeBase
from antiphon.agents.app.messengers import AmoCrm, Salesbot, Telegram, WhatsApp
from antiphon.agents.app.models import EMBEDDED_MODEL, ModelSettings
from antiphon.agents.app.phone import NUMBER, Phone, Transfer
from antiphon.agents.app.pseudonyms import Pseudonyms
from antiphon.agents.app.records import Webhook
from antiphon.agents.app.settings import Mistake, Place, Settings
from antiphon.agents.app.sip import Sip
from antiphon.agents.app.speech import Recognition, Synthesis
from antiphon.agents.app.steps import Agent
from antiphon.agents.app.tools import Auth, Http, Mcp, ToolSettings, Untrusted
from antiphon.agents.app.triggers import Imap
from antiphon.agents.limiting.validation import bounded
from antiphon.agents.models.protocol import Json
from antiphon.agents.phrases import DEFAULT_VOICES
from antiphon.agents.templates import tree_of
from antiphon.server.confinement.allowed import Allowed
from antiphon.server.confinement.authorship import everything_in
from antiphon.server.confinement.restoring import at

ADDRESSES: dict[type[Settings], str] = {
    **dict.fromkeys((ModelSettings, Recognition, Synthesis, Embeddings), "base_url"),
    **dict.fromkeys((Http, Mcp, Webhook), "url"),
    **dict.fromkeys((Twilio, Telegram, WhatsApp, AmoCrm), "api_base"),
    Salesbot: "account",
    Auth: "issuer",
}
# Each with the key that names what runs on this host, and what the product itself would run.
LOCAL_MODELS: dict[type[Settings], tuple[str, tuple[str, ...]]] = {
    ModelSettings: ("local", (EMBEDDED_MODEL,)),
    Recognition: ("model", (Recognition().model, "openai/whisper-tiny", "openai/whisper-small")),
    Synthesis: ("voice", tuple(DEFAULT_VOICES.values())),
    Embeddings: ("local", (ENGLISH_MODEL, MULTILINGUAL_MODEL)),
    Pseudonyms: ("model", (Pseudonyms().model,)),
}
# Each other size would load another copy of the model.
_CONTEXTS = (2048, 4096, 8192)
_MOST_NODES = 2000
_SLOW_SCHEMA = (
    "this schema could hold up the server; leave out `patternProperties`, `unevaluatedProperties`, `unevaluatedItems`, "
    "any inner `$schema`, and any `pattern` that looks ahead, looks behind, refers back or repeats hundreds of times"
)
_AUTHORITY = re.compile(r"https?://[^/?#]*")
# libpq's other options name files, other hosts, or the host's own credentials.
_POSTGRESQL = {"host", "port", "user", "password", "dbname", "sslmode", "sslnegotiation", "channel_binding"}
_POSTGRESQL |= {"application_name", "connect_timeout", "options", "target_session_attrs"}


@dataclass(frozen=True)
class Checks:
    app: App
    """With its variables filled in."""
    file: App | None
    kept: set[Place]
    allowed: Allowed

    def mistakes(self) -> Iterator[Mistake]:
        for place, group in everything_in(self.app):
            if isinstance(group, str) and place not in self.kept and _is_too_long(group):
                yield place, f"this template has too many parts, over {_MOST_NODES:,}; split it between several steps"
            elif isinstance(group, float) and place not in self.kept and not math.isfinite(group):
                yield place, "should be a finite number"
            elif isinstance(group, Settings):
                found = (*self._address(group), *self._model(group), *self._others(group, place))
                yield from (((*place, *where), text) for where, text in found if (*place, *where) not in self.kept)

    def _address(self, group: Settings) -> Iterator[Mistake]:
        if not ((key := ADDRESSES.get(type(group))) and (address := getattr(group, key))):
            return
        if not (address.isprintable() or "{" in address):
            yield (key,), "holds a line break or another character that cannot be seen; remove it"
        if not (start := _AUTHORITY.match(address)):
            return
        try:
            url = URL(start[0])
        except ValueError:  # A template. The fence judges what it comes to.
            return
        yield from self._host(url.host or "", url.port, (key,))

    def _host(self, host: str, port: int | None, where: Place) -> Iterator[Mistake]:
        if self.allowed.fence.plainly_refuses(host, port):
            whole = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
            yield where, f"this is a private address; use a public one, or {_ask('addresses', whole)}"

    def _model(self, group: Settings) -> Iterator[Mistake]:
        key, defaults = LOCAL_MODELS.get(type(group), ("", ()))
        if not key or getattr(group, "base_url", None) or not (source := getattr(group, key)):
            return
        if source not in (*defaults, *self.allowed.models):
            yield (key,), f"this would run on the server itself; choose `{defaults[0]}`, or {_ask('models', source)}"
        if isinstance(group, ModelSettings) and group.context_tokens not in _CONTEXTS:
            yield ("context_tokens",), f"for a model on the server, choose from {', '.join(map(str, _CONTEXTS))}"

    def _others(self, group: Settings, place: Place) -> Iterator[Mistake]:
        match group:
            case App():
                yield from self._secrets_for_python()
            case Agent():
                yield from self._schema(group.output, (*place, "output"))
            case ToolSettings():
                yield from self._schema(group.parameters, (*place, "parameters"))
                for key in ("python", "prepare"):
                    if callable(function := getattr(group, key)):
                        yield (key,), "this function belongs to the app's program, and runs only as that sets it up"
                    elif function is not None and function not in self.allowed.python:
                        yield (key,), f"Python code runs on the server itself; {_ask('python', function)}"
            case Untrusted():
                yield from self._paths(group.read, "read")
                yield from _no_environment(group, kept=place in self.kept)
            case Mcp(command=str(command)):
                if not self.allowed.has_command(words := [command, *group.args]):
                    advice = f"give the MCP server's address, or {_ask('commands', shlex.join(words))}"
                    yield ("command",), f"a command runs on the server itself; {advice}"
                yield from _no_environment(group, kept=place in self.kept)
            case Http():
                yield from self._secrets_read_by(group)
            case KnowledgeBase():
                yield from self._paths(group.paths, "paths", "upload the documents, or ")
            case Builtin(url=str(url)):
                yield from self._database(url)
            case Imap():
                yield from self._host(
                    group.host, group.port or (993 if group.encryption == "implicit" else 143), ("host",)
                )
                yield from self._path(group.ca_file, ("ca_file",)) if group.ca_file else ()
            case Sip() | Asterisk():
                yield (), "this channel uses the server's own telephone lines, so only the app's file can set it up"
            case Phone(overflow=str(to)):
                yield from self._destination(to, "overflow")
            case Transfer():
                yield from self._destination(group.to, "to")

    def _schema(self, schema: Json | None, place: Place) -> Iterator[Mistake]:
        filed: object = functools.reduce(at, place, self.file)
        if schema and schema != filed and bounded(schema) != schema:
            yield place[-1:], _SLOW_SCHEMA

    def _paths(self, paths: list[str], key: str, otherwise: str = "") -> Iterator[Mistake]:
        for index, path in enumerate(paths):
            yield from self._path(path, (key, index), otherwise)

    def _path(self, path: str, where: Place, otherwise: str = "") -> Iterator[Mistake]:
        if not self.allowed.has_path(path):
            advice = "give a full path that the server's operator has listed in `console.paths`"
            yield where, f"this is a place on the server's own disk; {otherwise}{advice}"

    def _destination(self, to: str, key: str) -> Iterator[Mistake]:
        if (self.app.channels.sip or self.app.channels.asterisk) and not NUMBER.fullmatch(to):
            yield (key,), "the server itself would dial this address, so only the app's file can name it; give a number"
        elif (sip := self.app.channels.sip) and not sip.server:
            yield (key,), "a number is called through `channels.sip.server`, which the app's file does not set"

    def _database(self, url: str) -> Iterator[Mistake]:
        if url.startswith("sqlite"):
            yield from self._path(url.removeprefix("sqlite:///"), ("url",), "use PostgreSQL, or ")
            return
        import psycopg.conninfo  # It is slow to import.

        try:
            options = psycopg.conninfo.conninfo_to_dict(re.sub(r"^[\w+]+", "postgresql", url))
        except (psycopg.Error, ValueError):
            options = {}
        host, port = str(options.get("host", "")), str(options.get("port", "5432"))
        known = _POSTGRESQL | ({"sslrootcert"} if options.get("sslrootcert") == "system" else set())
        if others := sorted(options.keys() - known):
            yield ("url",), f"the option `{others[0]}` can be used only in an app's file; remove it"
        elif not (re.fullmatch(r"[^,@][^,]*", host) and re.fullmatch("[0-9]{1,5}", port) and options.get("user")):
            yield ("url",), "should name a user and one host, like postgresql://USER:PASSWORD@HOST/NAME"
        elif host.startswith("/"):
            yield from self._path(host, ("url",), "name a host, or ")
        else:
            yield from self._host(host, int(port), ("url",))

    def _secrets_read_by(self, http: Http) -> Iterator[Mistake]:
        own = {name for name in self.app.secrets if ("secrets", name) not in self.kept}
        if own == self.app.secrets.keys():
            return
        for where, text in everything_in(http):
            if isinstance(text, str) and where[0] != "auth" and not _reads_only(own, text):
                advice = "add a secret of your own, and read it by its name, like {{ secrets.mine }}"
                yield where, f"the secrets of the app's file are only for the tools that the file sets up; {advice}"

    def _secrets_for_python(self) -> Iterator[Mistake]:
        """The file's code may take an address from one, and send it the others."""
        if self.file and any(tool.python or tool.prepare for tool in self.file.all_tools.values()):
            for name in self.app.secrets.keys() & self.file.secrets.keys():
                yield ("secrets", name), "the app's Python code reads this secret, so only its file can change it"


def _is_too_long(text: str) -> bool:
    """It is compiled on the event loop."""
    with contextlib.suppress(TemplateSyntaxError, RecursionError):
        return ("{{" in text or "{%" in text) and len(list(tree_of(text).find_all(nodes.Node))) > _MOST_NODES
    return False


def _reads_only(secrets: set[str], template: str) -> bool:
    tree = tree_of(template)
    by_name = [each.node for each in tree.find_all(nodes.Getattr) if each.attr in secrets]
    by_name += [
        each.node
        for each in tree.find_all(nodes.Getitem)
        if isinstance(each.arg, nodes.Const) and each.arg.value in secrets
    ]
    return {id(each) for each in tree.find_all(nodes.Name) if each.name == "secrets"} <= set(map(id, by_name))


def _no_environment(group: Mcp | Untrusted, *, kept: bool) -> Iterator[Mistake]:
    if group.env and not kept:
        yield ("env",), "only an app's file can set the variables of a program on the server; remove them"


def _ask(key: str, entry: str) -> str:
    return f"ask the server's operator to list `{entry[:200]}` in `console.{key}`"
