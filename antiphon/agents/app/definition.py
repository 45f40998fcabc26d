"""An app and its agents, the same whether they were written in a file or in Python."""

import re
import zoneinfo
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, GetPydanticSchema, PrivateAttr, model_validator
from pydantic_core import core_schema

from antiphon.agents.app.connections import EMBEDDED_MODEL, Channels, ModelSettings, Speech, Synthesis
from antiphon.agents.app.settings import REFERENCE, Mistake, Settings, Text, checked, or_own, refuse, suggestion
from antiphon.agents.models.protocol import Model
from antiphon.agents.phrases import DEFAULT_VOICES

# With `transfer_to_` in front, an agent's name has to fit the 64 characters of a tool's name.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,51}")
_NAME_RULE = "may hold only Latin letters, digits, `_` and `-`, and at most 52 of them"
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*")
_timezones = cache(zoneinfo.available_timezones)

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
    top_p: float | None = Field(default=None, gt=0, le=1)
    presence_penalty: float | None = Field(default=None, ge=-2, le=2)
    frequency_penalty: float | None = Field(default=None, ge=-2, le=2)
    max_tokens: int | None = Field(default=None, ge=1)


class Limits(Settings):
    """Counted from a user's message to the reply."""

    steps: int = Field(default=5, ge=1)
    """How many times in a row the model may answer with tool calls."""
    seconds: float = Field(default=60, gt=0, le=86400)
    """How long the model may take. Speaking the reply does not count."""


class Agent(Settings):
    role: str = ""
    """Who the agent is."""
    goal: str = ""
    """What it is to achieve. Other agents choose whom to hand off to by this."""
    instructions: str = ""
    model: str = "default"
    """One of the app's `models`."""
    sampling: Sampling = Sampling()
    dialogue: bool = False
    """Whether it keeps the conversation after its reply. If not, the next message goes to `start`."""
    handoffs: Annotated[list[str] | Literal["*"], _names_or_all] = []
    """The agents to which it may pass the conversation, or `"*"` for all."""
    limits: Limits = Limits()


class App(Settings):
    name: str
    """Part of the app's URLs."""
    language: Annotated[str, checked(_LANGUAGE.fullmatch, "should be a language code, such as en or pt-BR")] = "en"
    timezone: Annotated[
        str, checked(lambda name: name in _timezones(), "should be a time zone's name, such as Europe/London")
    ] = "UTC"
    """Agents are told today's date in it."""
    start: str | None = None
    """The agent that takes the first message: by default the first."""
    greeting: Text | None = None
    """Said once, when a session begins."""
    models: dict[str, Annotated[ModelSettings | Model, or_own(ModelSettings, "stream")]] = {}
    """With none, `default` is the embedded model."""
    speech: Speech = Speech()
    agents: dict[str, Agent] = Field(min_length=1)
    channels: Channels = Channels()
    """With none listed, `web` alone."""

    _folder: Path = PrivateAttr(default=Path())

    @property
    def first_agent(self) -> str:
        return self.start or next(iter(self.agents))

    @property
    def language_code(self) -> str:
        return re.split("[-_]", self.language)[0].lower()

    @property
    def expects_calls(self) -> bool:
        """Whether speech models load at the start. Otherwise they load when someone first calls."""
        return "speech" in self.model_fields_set or self.channels.twilio is not None

    def models_in_use(self) -> dict[str, ModelSettings | Model]:
        models = self.models or {"default": ModelSettings(local=EMBEDDED_MODEL)}
        return {agent.model: models[agent.model] for agent in self.agents.values()}

    def handoffs_of(self, name: str) -> list[str]:
        handoffs = self.agents[name].handoffs
        return [other for other in dict.fromkeys(self.agents if handoffs == "*" else handoffs) if other != name]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        refuse(self._mistakes())
        return self

    def _mistakes(self) -> Iterator[Mistake]:
        def look_up(kind: str, name: str, known: Any, *place: str | int) -> Iterator[Mistake]:
            if name not in known and not REFERENCE.search(name):
                yield place, f"there is no {kind} `{name}`; {suggestion(name, known)}"

        if not _NAME.fullmatch(self.name):
            yield ("name",), f"`name` is part of URLs, so it {_NAME_RULE}"
        yield from look_up("agent", self.first_agent, self.agents, "start")
        for name, agent in self.agents.items():
            if not _NAME.fullmatch(name):
                yield ("agents", name), f"an agent's name {_NAME_RULE}"
            yield from look_up("model", agent.model, self.models or ["default"], "agents", name, "model")
            for index, target in enumerate([] if agent.handoffs == "*" else agent.handoffs):
                yield from look_up("agent", target, self.agents, "agents", name, "handoffs", index)
        voiceless = self.speech.tts == Synthesis() and self.language_code not in DEFAULT_VOICES
        if self.expects_calls and voiceless and not REFERENCE.search(self.language):
            yield ("language",), f"`{self.language}` has no default voice; name a Piper voice in `speech.tts.voice`"
