"""The steps that no model plays. Each kind is named by its first key."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, WrapValidator, model_validator

from antiphon.agents.app.forms import Kind, form, leads, picks, shown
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
_Message = Annotated[_Text, shown("prompt")]
_Value = Annotated[JsonValue, templated()]
_Values = Annotated[dict[str, JsonValue], templated()]


class Say(Step):
    model_config = form("say next", kinds=[Kind("Say", "Says a fixed text.", "message-square", {"say": "Thank you."})])

    say: _Message
    """The words, exactly as the user gets them."""


class Ask(Step):
    model_config = form(
        "ask next",
        kinds=[
            Kind(
                "Ask",
                "Puts a question and waits for the answer.",
                "message-circle-question-mark",
                {"ask": "How can I help?"},
            )
        ],
    )

    ask: _Message
    """The question. The user's next message is its answer."""


class CallTool(Step):
    model_config = form(
        "tool args next",
        kinds=[Kind("Call a tool", "Runs a tool without a model.", "play", {"tool": ""}, name="call")],
        titles={"args": "Arguments"},
    )

    tool: Annotated[Text, picks("tools", "builtins", "functions", way="uses")]
    """One of the app's `tools`, or `SERVER.TOOL` for an MCP server's."""
    args: _Values = {}
    """What the tool is given, by the names of its parameters."""


class SetVars(Step):
    model_config = form(
        "set next",
        kinds=[Kind("Set variables", "Remembers values in this session.", "variable", {"set": {"name": ""}})],
    )

    set: _Values = Field(min_length=1)
    """The session's variables to change. `null` removes one."""


class Way(Settings):
    model_config = form(titles={"next": "Go to"})

    when: Annotated[Text, BeforeValidator(_braced), templated(), AfterValidator(_one_expression), shown("expression")]
    """A condition, such as `vars.total > 100`."""
    next: Annotated[str, leads("branch")]
    """The step that follows if it holds."""

    @model_validator(mode="before")
    @classmethod
    def _has_condition(cls, data: Any) -> Any:
        if isinstance(data, dict) and "when" not in data:
            refuse([((), "each way needs `when` and `next`; the step's own `next` is taken when none holds")])
        return data


class Branch(Step):
    model_config = form(
        "branch next",
        kinds=[
            Kind(
                "Branch",
                "Takes the first way whose condition holds.",
                "split",
                {"branch": [{"when": "message == 'yes'"}]},
            )
        ],
        titles={"branch": "Ways", "next": "Otherwise"},
    )

    branch: list[Way] = Field(min_length=1)
    """The first whose condition holds is taken. If none does, `next` is."""

    def ways_on(self) -> Iterator[tuple[Place, str]]:
        yield from ((("branch", index, "next"), way.next) for index, way in enumerate(self.branch))
        yield from super().ways_on()


class ForEach(Step):
    model_config = form(
        "for_each do next",
        kinds=[Kind("Loop", "Repeats steps for each item of a list.", "repeat", {"for_each": "previous"}, name="loop")],
        titles={"do": "Each time", "next": "Afterwards"},
    )

    for_each: Annotated[JsonValue, BeforeValidator(_braced), templated(), shown("expression")]
    """A list. Its present element is `item`."""
    do: Annotated[str, BeforeValidator(_one_name), leads("loop")]
    """The step with which each pass begins. A pass ends when it runs out of steps."""

    def ways_on(self) -> Iterator[tuple[Place, str]]:
        yield ("do",), self.do
        yield from super().ways_on()


class Wait(Step):
    model_config = form(
        "wait next", kinds=[Kind("Wait", "Pauses for a while, or until a time.", "hourglass", {"wait": "10m"})]
    )

    wait: Annotated[_Value, AfterValidator(_is_time)]
    """A length of time, such as `10m` or `3 days`, or the time to wait until."""


class Load(Step):
    model_config = form(
        "load default next",
        kinds=[Kind("Load", "Reads from the app's store.", "download", {"load": "key"})],
        titles={"load": "Key"},
    )

    load: _Text
    """A key in the app's store."""
    default: _Value = None
    """Its answer if the key holds nothing."""


class Save(Step):
    model_config = form(
        "save value next",
        kinds=[Kind("Save", "Keeps a value beyond this session.", "save", {"save": "key", "value": "{{ previous }}"})],
        titles={"save": "Key"},
    )

    save: _Text
    """A key in the app's store."""
    value: Annotated[JsonValue, templated("saved")]
    """`saved` is what the key holds now. `null` removes it."""


class Send(Step):
    model_config = form(
        "send to channel next",
        kinds=[Kind("Send", "Messages or calls someone else.", "send", {"send": "{{ previous }}", "to": ""})],
        titles={"start": "They go on at", "vars": "Variables"},
    )

    send: _Message
    """The message."""
    to: _Text
    """A user's id, or a number."""
    channel: Literal["web", "twilio", "sip", "telegram", "whatsapp"] = "web"
    """By default the web, or the messenger that the user's id names."""
    start: Annotated[str | None, leads("handoff")] = None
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
    model_config = form(
        "output",
        kinds=[Kind("End", "Ends the conversation or the run.", "circle-stop", {"end": True})],
        hidden=["end", "next"],
    )

    end: Literal[True]
    """Ends the session."""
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


def changes_of_vars(
    first: dict[str, JsonValue], steps: Mapping[str, Fixed]
) -> Iterator[tuple[Place, dict[str, JsonValue]]]:
    """An app's `vars`, and what its steps write to their own session's variables or to another's."""
    yield ("vars",), first
    for name, step in steps.items():
        if isinstance(step, SetVars):
            yield ("steps", name, "set"), step.set
        elif isinstance(step, Send):
            yield ("steps", name, "vars"), step.vars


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
