"""An app's tools, as they are declared."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, TypeAdapter, ValidationError, WrapValidator, model_validator

from antiphon.agents.app.builtins import Builtin
from antiphon.agents.app.forms import FILE_ONLY, Kind, form, picks, shown
from antiphon.agents.app.prices import Amount
from antiphon.agents.app.settings import HttpUrl, Mistake, Outgoing, Secret, Settings, Text, checked, refuse, suggestion
from antiphon.agents.app.values import NameOrFunction, Schema, broken_rule, options_of, templated
from antiphon.agents.app.voice import Fillers

_in_a_call = templated("args", "prepared", "secrets", "approval")
_Question = Annotated[Text, templated("args", "prepared")]
_Address = Annotated[
    str,
    checked(lambda url: url.startswith(("http://", "https://")), "should start with http:// or https://"),
    _in_a_call,
]
_Mode = Annotated[str, picks("modes")]
_Function = Annotated[str, picks("own_functions")]


class Confirm(Settings):
    model_config = form(titles={"text": "Question", "expires_s": "Expires after (seconds)"})

    text: _Question | None = None
    """It is shown with the exact arguments. By default it is made from the tool's description."""
    by: Literal["user", "operator"] = "user"
    """Who decides."""
    expires_s: float = Field(default=3600, gt=0, le=365 * 86400)
    """With no answer by then, it does not run."""


class Auth(Settings):
    """One of: `api_key`; `username` and `password`; or, for MCP, OAuth's `issuer`, `client_id` and `client_secret`."""

    model_config = form(
        kinds=[
            Kind("API key", start={"api_key": ""}, keys=["api_key", "header"]),
            Kind("Password", start={"username": ""}, keys=["username", "password"]),
            Kind("OAuth", start={"issuer": ""}, keys=["issuer", "client_id", "client_secret", "scope"]),
        ]
    )

    api_key: Secret | None = Field(default=None, repr=False)
    """A key that is sent with each request."""
    header: Text | None = None
    """The header that holds `api_key`. By default it is a bearer token in `Authorization`."""
    username: str | None = None
    """For basic authentication."""
    password: Secret | None = Field(default=None, repr=False)
    """It goes with `username`."""
    issuer: HttpUrl | None = None
    """The authorisation server. The secret goes only there, whichever one the MCP server names."""
    client_id: Text | None = None
    """For OAuth's client credentials grant."""
    client_secret: Secret | None = Field(default=None, repr=False)
    """It goes with `client_id`."""
    scope: str | None = None
    """The scopes to ask for, with spaces between them."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        given = {key for key, value in self if value is not None}
        oauth = {"issuer", "client_id", "client_secret"}
        kinds = [({"api_key"}, "header"), ({"username", "password"}, ""), (oauth, "scope")]
        if not any(given - {optional} == needed for needed, optional in kinds):
            needs = "`api_key`; or `username` and `password`; or `issuer`, `client_id` and `client_secret`"
            refuse([((), f"`auth` needs {needs}")])
        return self


class Http(Outgoing):
    model_config = form("url method auth", titles={"auth": "Authentication"})

    url: _Address
    """Values put into it with `{{ … }}` are escaped. One that is missing, empty, `.` or `..` refuses the call."""
    method: Annotated[
        Literal["GET", "POST", "PUT", "PATCH", "DELETE"],
        BeforeValidator(lambda name: name.upper() if isinstance(name, str) else name),
    ] = "GET"
    """The request's."""
    headers: Annotated[dict[str, Secret], _in_a_call] = Field(default={}, repr=False)
    """Sent with each request."""
    query: Annotated[dict[str, JsonValue] | None, _in_a_call] = None
    """For GET and DELETE, by default the arguments that are not in the `url`."""
    body: Annotated[JsonValue, _in_a_call] = None
    """Sent as JSON. By default the arguments, for the other methods."""
    auth: Auth | None = None
    """The key or the password that the address asks for."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.auth and self.auth.client_id:
            refuse([(("auth",), "OAuth is for MCP servers; give an HTTP tool `api_key`, or `username` and `password`")])
        if self.body is not None and self.method == "GET":
            refuse([(("body",), "a GET request has no body; add `method: POST`")])
        return self


class Mcp(Outgoing):
    """Either `url` (streamable HTTP) or `command` (stdio)."""

    model_config = form(
        "url auth command args",
        kinds=[
            Kind("Address", start={"url": ""}, keys=["url", "headers", "auth"]),
            Kind("Program", start={"command": ""}, keys=["command", "args", "env"], file_only=True),
        ],
        titles={"auth": "Authentication"},
    )

    url: HttpUrl | None = None
    """Its streamable HTTP endpoint."""
    headers: dict[str, Secret] = Field(default={}, repr=False)
    """Sent with each request to `url`."""
    auth: Auth | None = None
    """The key, the password or the OAuth client that `url` asks for."""
    command: Annotated[Text | None, FILE_ONLY] = None
    """A program, which is started in the app's folder. `python` is the interpreter that runs Antiphon. Its standard
    error goes to the server's."""
    args: Annotated[list[str], FILE_ONLY] = []
    """The program's arguments."""
    env: Annotated[dict[str, Secret], FILE_ONLY] = Field(default={}, repr=False)
    """The program's variables. Of the server's it gets only HOME, LOGNAME, PATH, SHELL, TERM and USER."""
    send_user: bool = False
    """Whether each call carries the session's user, as `antiphon/user` in its `_meta`."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.url) == bool(self.command):
            refuse([((), "`mcp` needs either `url` or `command`")])
        others, kind = (("args", "env"), "command") if self.url else (("headers", "auth"), "url")
        refuse(((key,), f"`{key}` goes with `{kind}`; remove it") for key in others if getattr(self, key))
        return self


class Untrusted(Settings):
    memory_mb: int = Field(default=512, ge=128, le=1_000_000)
    """Of address space, Python's own included. It is also the most that one file may hold."""
    env: dict[str, Secret] = Field(default={}, repr=False)
    """Its variables, besides PATH, the locale, the time zone and the paths of libraries."""
    read: list[Text] = []
    """Files and folders that it may read, from the app's folder, besides its own source."""


def _confinement(value: Any, _: object) -> Untrusted | bool | None:
    if value is None or value is False:
        return value
    if not (value is True or isinstance(value, dict | Untrusted)):
        raise broken_rule("should be true, false, or settings such as {memory_mb: 256}")
    return Untrusted.model_validate({} if value is True else value)


_question: TypeAdapter[str] = TypeAdapter(_Question)


def _one_confirmation(value: Any, _: object) -> Any:
    if value is None or isinstance(value, bool):
        return value
    if value in ("no", "off", "yes", "on"):
        raise broken_rule("should be true, false or a question")
    return _question.validate_python(value) if isinstance(value, str) else Confirm.model_validate(value)


_One = Annotated[bool | str | Confirm, WrapValidator(_one_confirmation)]
_by_tool: TypeAdapter[dict[str, _One]] = TypeAdapter(dict[str, _One])


def _confirmations(value: Any, handler: object) -> Any:
    by_tool = isinstance(value, dict) and value and not value.keys() & Confirm.model_fields.keys()
    return _by_tool.validate_python(value) if by_tool else _one_confirmation(value, handler)


_some: TypeAdapter[list[str]] = TypeAdapter(Annotated[list[str], Field(min_length=1)])
_some_by_tool: TypeAdapter[dict[str, list[str]]] = TypeAdapter(dict[str, Annotated[list[str], Field(min_length=1)]])


def _modes(value: Any, _: object) -> Any:
    return None if value is None else (_some_by_tool if isinstance(value, dict) else _some).validate_python(value)


_flag, _names = TypeAdapter(bool), TypeAdapter(list[str])


def _flag_or_names(value: Any, _: object) -> Any:
    return _names.validate_python(value) if isinstance(value, list) else _flag.validate_python(value)


_Which = Annotated[bool | list[_Function], WrapValidator(_flag_or_names)]


class ToolSettings(Settings):
    """One of `python`, `http`, `mcp` and `builtin`. An MCP server is many tools, which some keys can name singly."""

    model_config = form(
        "description python http mcp builtin parameters allow confirm read_only",
        kinds=[
            Kind(
                "HTTP tool",
                "Calls an address of yours.",
                "globe",
                {"http": {"url": ""}},
                ["http", "parameters"],
                "tool",
            ),
            Kind(
                "MCP server",
                "Takes tools from an MCP server.",
                "plug",
                {"mcp": {"url": ""}},
                ["mcp", "allow"],
                "server",
            ),
            Kind(
                "Built-in tool", "Dates, sums, files, charts and SQL.", "wrench", {"builtin": "calculate"}, ["builtin"]
            ),
            Kind("Python tool", "Runs a function.", "code", {"python": ""}, ["python", "untrusted"], file_only=True),
        ],
        titles={
            "http": "Request",
            "mcp": "Server",
            "builtin": "Built-in tool",
            "allow": "Functions",
            "confirm": "Who confirms it",
            "bind": "Fixed arguments",
            "read_only": "Only reads",
        },
    )

    python: Annotated[NameOrFunction | None, FILE_ONLY] = None
    """`file.py:function` beside the app, or `module:function`."""
    http: Http | None = None
    """The request that each call makes."""
    mcp: Mcp | None = None
    """The server whose tools it stands for."""
    builtin: Builtin | None = None
    """A ready-made tool."""
    untrusted: Annotated[Untrusted | bool | None, WrapValidator(_confinement), FILE_ONLY] = None
    """Whether its Python code runs in a confined process."""
    allow: Annotated[list[str] | None, shown("functions")] = None
    """Which of an MCP server's tools are offered: by default all, including any that it adds later."""
    for_agents: bool = True
    """If not, only `tool` steps may call it."""
    modes: Annotated[list[_Mode] | dict[str, list[_Mode]] | None, WrapValidator(_modes)] = None
    """The modes in which it can be used: by default all."""
    description: Annotated[str | None, shown("prompt")] = None
    """Tells the model what it does, and when to use it. By default a function's docstring."""
    parameters: Schema | None = None
    """The arguments that the model gives an HTTP tool."""
    bind: Annotated[dict[str, JsonValue], templated()] = {}
    """Arguments that are fixed here, and hidden from the model and from clients."""
    confirm: Annotated[
        bool | str | Confirm | dict[str, _One] | None, WrapValidator(_confirmations), shown("confirm")
    ] = None
    """The question to put before it runs, or false to say that none is needed."""
    prepare: Annotated[NameOrFunction | None, FILE_ONLY] = None
    """A function that runs before the question. Its result is `prepared`; if it raises, the call is refused."""
    read_only: _Which = False
    """Whether it changes nothing, and so is safe to run early or again."""
    idempotent: _Which = False
    """Whether running it twice with one call id is the same as running it once."""
    fillers: Fillers | None = None
    """Spoken on a call while it runs, in place of the agent's."""
    cost: Amount | None = None
    """What each call costs."""
    timeout_s: float = Field(default=20, gt=0, le=86400)
    """How long one try may take."""
    max_result_characters: int = Field(default=8000, ge=100)
    """A longer result is cut."""

    @property
    def parameter_names(self) -> list[str]:
        """Of an imported function, a built-in tool or an HTTP tool."""
        if self.builtin:
            return self.builtin.parameter_names
        if callable(self.python):
            return list(inspect.signature(self.python).parameters)
        properties = (self.parameters or {}).get("properties")
        return list(properties) if isinstance(properties, dict) else []

    def confirmation(self, name: str) -> Confirm | bool | None:
        """False if it was declared to need none, and None if nothing was said."""
        given = self.confirm.get(name) if isinstance(self.confirm, dict) else self.confirm
        if isinstance(given, str):
            return Confirm(text=given)
        return Confirm() if given is True else given

    def modes_of(self, name: str) -> list[str] | None:
        return self.modes.get(name) if isinstance(self.modes, dict) else self.modes

    def is_(self, quality: Literal["read_only", "idempotent"], name: str) -> bool:
        which: bool | list[str] = getattr(self, quality)
        return name in which if isinstance(which, list) else which

    @model_validator(mode="before")
    @classmethod
    def _with_decorated_options(cls, data: Any) -> Any:
        data = {"python": data} if callable(data) else data
        if not isinstance(data, dict):
            return data
        decorated = {key: value for key, value in options_of(data.get("python")).items() if key != "name"}
        with contextlib.suppress(ValidationError):  # The field itself reports a mistake, at its place.
            decorated |= Builtin.model_validate(data.get("builtin")).defaults
        return data | {key: value for key, value in decorated.items() if data.get(key) is None}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        refuse(self._mistakes())
        return self

    def _mistakes(self) -> Iterator[Mistake]:
        if sum(kind is not None for kind in (self.python, self.http, self.mcp, self.builtin)) != 1:
            yield (), "a tool needs one of `python`, `http`, `mcp` and `builtin`"
        if self.parameters is not None and not self.http:
            yield ("parameters",), "`parameters` is for HTTP tools; the others describe their own"
        if self.parameters and self.parameters.get("type", "properties" in self.parameters and "object") != "object":
            yield ("parameters",), "`parameters` should have `type: object`, with the arguments under `properties`"
        if self.prepare and not self.confirm and not isinstance(self.python, str):
            yield ("prepare",), "`prepare` runs before a question; add `confirm`"
        for name in self.bind if callable(self.python) or self.builtin else ():
            if name not in self.parameter_names:
                yield ("bind",), f"the function has no parameter `{name}`; {suggestion(name, self.parameter_names)}"
        if self.untrusted and not self.python:
            yield ("untrusted",), "`untrusted` is for Python tools; remove it"
        if self.allow is not None and not self.mcp:
            yield ("allow",), "`allow` is for MCP servers; remove it"
        if isinstance(self.modes, dict) and not self.mcp:
            yield ("modes",), "`modes` should be a list, such as [staff]"
        for name in self.modes if isinstance(self.modes, dict) and self.allow is not None else ():
            if name not in (self.allow or ()):
                yield ("modes", name), f"`{name}` is not in `allow`; {suggestion(name, self.allow or ())}"
        for key in ("confirm", "read_only", "idempotent"):
            names = getattr(self, key)
            for name in names if isinstance(names, dict | list) else ():
                if not self.mcp and key == "confirm":
                    yield (key, name), f"unknown key `{name}`; {suggestion(name, Confirm.model_fields)}"
                elif not self.mcp:
                    yield (key,), f"`{key}` should be true or false"
                elif self.allow is not None and name not in self.allow:
                    yield (key, name), f"`{name}` is not in `allow`; {suggestion(name, self.allow)}"


def function_of(setting: str | Callable[..., Any]) -> Callable[..., Any]:
    assert callable(setting), "Resolving an app imports its functions."
    return setting
