"""The steps that no model plays. Each kind is named by its first key."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, WrapValidator, model_validator

from antiphon.agents.app.messengers import CHATS
from antiphon.agents.app.settings import REFERENCE, Place, Settings, Text, refuse, suggestion
from antiphon.agents.app.steps import Step
from antiphon.agents.app.values import broken_rule, templated
from antiphon.agents.expressions import duration, moment
from antiphon.agents.templates import is_expression


def _braced(value: Any) -> Any:
    if isinstance(value, bool):
        value = str(value)
    return f"{{{{ {value} }}}}" if isinstance(value, str) and "{{" not in value else value


def _one_expression(value: Any) -> Any:
    if isinstance(value, str) and not is_expression(value):
        raise broken_rule("should be one expression, all of it inside {{ }}, since any text would count as true")
    return value


def _is_time(value: Any) -> Any:
    if not (isinstance(value, str) and ("{" in value or REFERENCE.search(value))) and duration(value) is None:
        try:
            moment(value, ZoneInfo("UTC"))
        except ValueError:
            raise broken_rule("should be seconds, or like 10m, 2h or 3 days, or a time like 2027-01-31T09:30") from None
    return value


def _one_name(value: Any) -> Any:
    if isinstance(value, list | dict):
        raise broken_rule("should be the name of the first step of each pass, which leads on by its `next`")
    return value


_Text = Annotated[Text, templated()]
_Value = Annotated[JsonValue, templated()]
_Values = Annotated[dict[str, JsonValue], templated()]


class Say(Step):
    say: _Text


class Ask(Step):
    ask: _Text
    """The question. The user's next message is its answer."""


class CallTool(Step):
    tool: Text
    """One of the app's `tools`, or `SERVER.TOOL` for an MCP server's."""
    args: _Values = {}


class SetVars(Step):
    set: _Values = Field(min_length=1)
    """The session's variables to change. `null` removes one."""


class Way(Settings):
    when: Annotated[Text, BeforeValidator(_braced), templated(), AfterValidator(_one_expression)]
    next: str

    @model_validator(mode="before")
    @classmethod
    def _has_condition(cls, data: Any) -> Any:
        if isinstance(data, dict) and "when" not in data:
            refuse([((), "each way needs `when` and `next`; the step's own `next` is taken when none holds")])
        return data


class Branch(Step):
    branch: list[Way] = Field(min_length=1)
    """The first whose condition holds is taken. If none does, `next` is."""

    def ways_on(self) -> Iterator[tuple[Place, str]]:
        yield from ((("branch", index, "next"), way.next) for index, way in enumerate(self.branch))
        yield from super().ways_on()


class ForEach(Step):
    for_each: Annotated[JsonValue, BeforeValidator(_braced), templated()]
    """A list. Its present element is `item`."""
    do: Annotated[str, BeforeValidator(_one_name)]
    """The step with which each pass begins. A pass ends when it runs out of steps."""

    def ways_on(self) -> Iterator[tuple[Place, str]]:
        yield ("do",), self.do
        yield from super().ways_on()


class Wait(Step):
    wait: Annotated[_Value, AfterValidator(_is_time)]
    """A length of time, or the time to wait until."""


class Load(Step):
    load: _Text
    """A key in the app's store."""
    default: _Value = None


class Save(Step):
    save: _Text
    """A key in the app's store."""
    value: Annotated[JsonValue, templated("saved")]
    """`saved` is what the key holds now. `null` removes it."""


class Send(Step):
    send: _Text
    """The message."""
    to: _Text
    """A user's id, or a number."""
    channel: Literal["web", "twilio", "sip", "telegram", "whatsapp"] = "web"
    """By default the web, or the messenger that the user's id names."""
    start: str | None = None
    """The step at which their conversation goes on. Without it, the message is all."""
    vars: _Values = {}
    """Variables for their session."""

    @property
    def dials(self) -> bool:
        return self.channel in ("twilio", "sip")

    @property
    def possible_channels(self) -> tuple[str, ...]:
        return (self.channel,) if "channel" in self.model_fields_set else ("web", *CHATS)


class End(Step):
    end: Literal[True]
    output: _Value = None
    """A run's output: by default the last step's answer."""

    @model_validator(mode="after")
    def _is_last(self) -> Self:
        if self.next:
            refuse([(("next",), "nothing follows an `end` step; remove `next`")])
        return self


Fixed = Say | Ask | CallTool | SetVars | Branch | ForEach | Wait | Load | Save | Send | End
KINDS: dict[str, type[Fixed]] = {
    next(key for key in kind.model_fields if key not in Step.model_fields): kind for kind in get_args(Fixed)
}


def fixed_step(value: Any) -> Fixed:
    if isinstance(value, Fixed):
        return value
    if not isinstance(value, dict):
        return Say.model_validate(value)
    # `end: false`, or a kind's key with nothing after it, names no kind.
    given = {key: each for key, each in value.items() if key not in KINDS or not (each is None or each is False)}
    named = [key for key in given if key in KINDS]
    if len(named) > 1:
        refuse([((), f"a step does one thing; make two steps of `{named[0]}` and `{named[1]}`")])
    if "else" in given or "otherwise" in given:
        refuse([((), "a branch's own `next` is taken when no condition holds; write that")])
    if not named:
        if empty := next((key for key in value if key in KINDS), None):
            refuse([((), "write `end: true`" if empty == "end" else f"`{empty}` needs a value")])
        known = dict.fromkeys(key for kind in KINDS.values() for key in kind.model_fields)
        refuse(((key,), f"unknown key `{key}`; {suggestion(str(key), known)}") for key in given if key not in known)
        refuse([((), f"a step needs one of {', '.join(f'`{key}`' for key in KINDS)}")])
    return KINDS[named[0]].model_validate(given)


FixedStep = Annotated[Fixed, WrapValidator(lambda value, _: fixed_step(value))]
