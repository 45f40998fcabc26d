"""What every step of an app's flow has, and the step that is an agent."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import Field, GetPydanticSchema, model_validator
from pydantic_core import core_schema

from antiphon.agents.app.forms import Kind, form, leads, picks, shown
from antiphon.agents.app.settings import Mistake, Place, Settings, refuse
from antiphon.agents.app.values import NameOrFunction, Schema, Template, name_of
from antiphon.agents.app.voice import AgentSpeech, Voice
from antiphon.agents.templates import names_in

# As a plain union, a mistake in the list would be reported once for each alternative.
_names_or_all = GetPydanticSchema(
    lambda union, handler: core_schema.union_schema(
        handler(union)["choices"],
        custom_error_type="rule",
        custom_error_message='should be a list of agents, such as [sales], or "*"',
    )
)


class Sampling(Settings):
    """Each is sent to the model only when it is set."""

    temperature: float | None = Field(default=None, ge=0, le=2)
    """Lower is more predictable, and higher more varied."""
    top_p: float | None = Field(default=None, gt=0, le=1)
    """Only the likeliest tokens, up to this share, are chosen from."""
    presence_penalty: float | None = Field(default=None, ge=-2, le=2)
    """Higher makes a token less likely once it has occurred."""
    frequency_penalty: float | None = Field(default=None, ge=-2, le=2)
    """Higher makes a token less likely the more often it has occurred."""
    max_tokens: int | None = Field(default=None, ge=1)
    """The longest answer, in tokens."""


class Limits(Settings):
    """Counted from a user's message to the reply."""

    steps: int = Field(default=5, ge=1)
    """How many times in a row the model may answer with tool calls, handoffs included."""
    tools_per_step: int = Field(default=10, ge=1)
    """How many different tools it may call in one answer."""
    seconds: float = Field(default=60, gt=0, le=86400)
    """How long the model and the tools may take. Speaking, and waiting for a person, do not count."""


class Context(Settings):
    shared: bool = True
    """Whether it sees the other agents' tool calls, and the variables."""
    last_messages: int | None = Field(default=None, ge=0)
    """How many messages it sees, a call's result counting as one. By default, or with 0, all."""
    tokens: int | None = Field(default=None, ge=0)
    """The most that a request should hold, estimated at 3.5 bytes a token. By default, or with 0, no limit."""
    tool_groups: int = Field(default=3, ge=1)
    """How many groups of tools stay loaded. The one that was wanted longest ago makes room for another."""
    summary: bool = False
    """Whether what no longer fits is kept as a running summary."""

    @model_validator(mode="after")
    def _has_something_to_summarise(self) -> Self:
        if self.summary and not (self.last_messages or self.tokens):
            refuse([(("summary",), "`summary` needs `last_messages` or `tokens`")])
        return self


class Step(Settings):
    next: Annotated[str | None, leads()] = None
    """The step that follows. With none, the flow has run out."""
    retries: int = Field(default=0, ge=0, le=10)
    """How often it is tried again if it fails. A refusal, or a write of unknown outcome, is not."""
    on_error: Annotated[str | None, leads("error"), Field(title="If it fails")] = None
    """The step that follows if it fails. The cause is then `steps.NAME.error`."""
    enabled: bool = True
    """If not, the flow passes straight to `next`, and no agent can hand off to it or ask it."""

    def ways_on(self) -> Iterator[tuple[Place, str]]:
        """The steps that it names, each with the key that does."""
        yield from (((key,), name) for key in ("next", "on_error") if (name := getattr(self, key)))


class Agent(Step):
    model_config = form(
        "role goal instructions model dialogue tools knowledge handoffs next",
        kinds=[Kind("Agent", "A model that talks, uses tools and hands off.", "bot", {"dialogue": True}, name="agent")],
        titles={
            "dialogue": "Keeps the conversation",
            "reply": "Replies to the user",
            "handoffs": "Hands off to",
            "output": "Structured output",
            "voice": "On a call",
            "speech": "Its own voice",
        },
        summary=["goal", "role", "instructions"],
    )

    role: Template = ""
    """Who the agent is."""
    goal: Annotated[Template, shown("prompt")] = ""
    """What it is to achieve. Other agents choose whom to hand off to, or to ask, by this."""
    instructions: Annotated[Template, shown("prompt", rows=8)] = ""
    """How it should behave, and what it needs to know."""
    model: Annotated[str, picks("models")] = "default"
    """One of the app's `models`."""
    sampling: Sampling = Sampling()
    """How the model chooses its words."""
    dialogue: bool = False
    """Whether it keeps the conversation until it calls `finish`. If not, it handles one message."""
    reply: bool = True
    """Whether the user gets its answer. If not, only the next step does."""
    query: Annotated[Template | None, shown("prompt")] = None
    """What it is asked in place of the user's message. Ignored in dialogue mode."""
    output: Schema | None = None
    """The fields of its answer, as a JSON Schema. The answer then goes only to later steps."""
    limits: Limits = Limits()
    """How much it may do for one message."""
    context: Context = Context()
    """How much of the conversation it sees."""
    tools: list[
        Annotated[NameOrFunction, picks("tools", "tool_groups", "agents", "builtins", "actions", way="uses")]
    ] = []
    """Tools, groups of tools, agents that it may ask, and the built-in tools."""
    knowledge: list[Annotated[str, picks("knowledge", way="uses")]] = []
    """The knowledge bases whose passages are added to its requests, and which it may search."""
    handoffs: Annotated[list[Annotated[str, picks("agents", way="handoff")]] | Literal["*"], _names_or_all] = []
    """The agents to which it may pass the conversation, or `"*"` for all."""
    voice: Voice = Voice()
    """How it takes turns. This has no effect on text."""
    speech: AgentSpeech | None = None
    """Its own voice, in place of the app's."""

    @property
    def tool_names(self) -> list[str]:
        return list(dict.fromkeys(map(name_of, self.tools)))

    @property
    def speaks(self) -> bool:
        return self.reply and self.output is None

    @property
    def reads_message(self) -> bool:
        return self.dialogue or not self.query or "message" in names_in(self.query)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        refuse(self._mistakes())
        return self

    def _mistakes(self) -> Iterator[Mistake]:
        if self.output is not None:
            rule = "an agent with `output` does not reply, hold a dialogue, call tools or hand off"
            for key in ("reply", "dialogue", "tools", "handoffs"):
                if key in self.model_fields_set and getattr(self, key):
                    yield (key,), f"{rule}; remove `{key}`, or give that job to the `next` agent"
        elif self.dialogue and not self.reply:
            yield ("reply",), "an agent that does not reply cannot hold a dialogue; remove `reply` or `dialogue`"
