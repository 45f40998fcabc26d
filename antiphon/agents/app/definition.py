"""An app, the same whether it was written in a file or in Python."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, JsonValue, PrivateAttr, TypeAdapter, WrapValidator, model_validator

from antiphon.agents.app.builtins import BUILTINS, SEARCH_KNOWLEDGE
from antiphon.agents.app.channels import Channels
from antiphon.agents.app.consistency import mistakes_in
from antiphon.agents.app.fixed_steps import CallTool, FixedStep, Say
from antiphon.agents.app.forms import form, leads, shown
from antiphon.agents.app.groups import MODE, ToolGroup
from antiphon.agents.app.knowledge import KnowledgeBase
from antiphon.agents.app.models import EMBEDDED_MODEL, ModelSettings
from antiphon.agents.app.phone import Phone
from antiphon.agents.app.pseudonyms import Pseudonymise
from antiphon.agents.app.records import Days, Recording, Webhook
from antiphon.agents.app.settings import LanguageCode, Secret, Settings, Text, Timezone, checked, or_own, refuse
from antiphon.agents.app.speech import Speech, Synthesis
from antiphon.agents.app.steps import Agent, Step
from antiphon.agents.app.tools import ToolSettings
from antiphon.agents.app.triggers import Trigger
from antiphon.agents.app.values import name_of, templated
from antiphon.agents.app.voice import Greeting
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Model
from antiphon.agents.phrases import Phrase, phrase
from antiphon.agents.tools.builtin import END_CALL, HAND_TO_OPERATOR

_Concealable = Annotated[
    Secret, checked(lambda text: len(text) >= 8, "should have 8 characters or more, so that it can be blanked out")
]
_NO_AGENT = Agent()
_text: TypeAdapter[str] = TypeAdapter(Annotated[Text, templated()])


def _greeting(value: Any, _: object) -> Greeting | str | None:
    if isinstance(value, dict | Greeting):
        return Greeting.model_validate(value)
    return None if value is None else _text.validate_python(value)


class App(Settings):
    model_config = form(
        pages=[
            ("General", ["name", "greeting", "start", "language", "timezone"]),
            ("Models", ["models"]),
            ("Speech", ["speech"]),
            ("Channels", ["channels"]),
            ("Triggers", ["triggers"]),
            ("Telephone", ["phone"]),
            ("Variables", ["vars", "secrets", "modes"]),
            ("Privacy", ["keep_days", "pseudonymise", "recording"]),
            ("Webhooks", ["webhook", "operator_webhook"]),
            ("Limits", ["max_steps", "timeout_s", "expires_s", "operator_wait_s"]),
            ("Phrases", ["phrases"]),
        ],
        titles={
            "start": "Starts at",
            "vars": "Session variables",
            "phone": "Telephone",
            "expires_s": "Idle time (seconds)",
            "keep_days": "Keep conversations for (days)",
        },
    )

    name: Annotated[str, shown(fixed=True)]
    """Part of the app's URLs: up to 52 Latin letters, digits, `_` and `-`."""
    language: LanguageCode = "en"
    """The one that is recognised and spoken, as a code such as `en` or `pt-BR`."""
    timezone: Timezone = "UTC"
    """Agents are told today's date in it."""
    start: Annotated[str | None, leads()] = None
    """Where the flow starts: by default at the first agent, or with none at the first step."""
    greeting: Annotated[Greeting | str | None, WrapValidator(_greeting)] = None
    """Said once, when a session begins."""
    phrases: dict[Phrase, Text] = {}
    """Replaces what the server itself says."""
    models: Annotated[
        dict[str, Annotated[ModelSettings | Model, or_own(ModelSettings, "stream")]], shown(first_name="default")
    ] = {}
    """The language models, by name. With none, `default` is the embedded model."""
    speech: Speech = Speech()
    """How callers are heard, and the voice that answers them."""
    agents: dict[str, Agent] = {}
    """The steps that a model plays, by name."""
    tools: dict[str, ToolSettings] = {}
    """What agents and steps can call, by name."""
    tool_groups: dict[str, ToolGroup] = {}
    """An agent that lists one among its tools is shown only its name and description, until it is loaded."""
    modes: list[Text] = []
    """A session is in one, at first the first, which is `vars.mode`. A tool can be limited to some."""
    knowledge: dict[str, KnowledgeBase] = {}
    """The knowledge bases that agents answer from, by name."""
    pseudonymise: Pseudonymise = False
    """Whether personal data is replaced by placeholders before anything goes to a model."""
    steps: dict[str, FixedStep] = {}
    """The steps that no model plays. They share their names with the agents."""
    max_steps: int = Field(default=100, ge=1, le=10_000)
    """How many steps the flow may take without a person. Each pass of a loop is counted by itself."""
    timeout_s: float | None = Field(default=None, gt=0, le=10**9)
    """A session or a run ends this long after it began. By default never."""
    vars: dict[str, JsonValue] = {}
    """The variables with which each session starts."""
    secrets: dict[str, _Concealable] = Field(default={}, repr=False)
    """For tools alone. They are blanked out of what a tool returns."""
    triggers: dict[str, Trigger] = {}
    """What starts a run with no user there."""
    channels: Channels = Channels()
    """With none listed, `web` alone. Otherwise only those listed are served."""
    phone: Phone = Phone()
    """Transfers and outbound calls. The line itself is one of the `channels`."""
    recording: Recording | None = None
    """Without it, no audio is kept."""
    webhook: Webhook | None = None
    """Gets each session's transcript and outcome when it ends."""
    operator_webhook: Webhook | None = None
    """Is told of approvals and takeovers."""
    operator_wait_s: float = Field(default=300, gt=0, le=10**8)
    """How long an agent's request for a person stands. Then the agent carries on."""
    expires_s: float | None = Field(default=None, gt=0, le=10**9)
    """A session ends when its user has done nothing for this long. By default never."""
    keep_days: Days | None = None
    """A conversation or a run is deleted this long after its last event. By default never, unless the host says."""

    _folder: Path = PrivateAttr(default=Path())
    _for_runs: bool = PrivateAttr(default=False)
    _edited: bool = PrivateAttr(default=False)
    """Whether the console has made or changed it."""

    @property
    def first_agent(self) -> str:
        """Empty if there are none."""
        return self.start if self.start and self.start in self.agents else next(iter(self.agents), "")

    @property
    def first_step(self) -> str:
        return self.start or self.first_agent or next(iter(self.steps))

    @property
    def language_code(self) -> str:
        return re.split("[-_]", self.language)[0].lower()

    @property
    def expects_calls(self) -> bool:
        """Whether speech models load at the start. Otherwise they load when someone first calls."""
        return "speech" in self.model_fields_set or bool(self.own_voices) or self.channels.has_telephone

    @property
    def own_voices(self) -> dict[str, Any]:
        """The `speech.tts` of each agent that has one."""
        return {name: agent.speech.tts for name, agent in self.agents.items() if agent.speech}

    @property
    def common_voice(self) -> Any:
        """`speech.tts`; or, if that is not set and every agent that speaks has its own voice, the first one's."""
        speakers = [name for name in (self.first_agent, *self.agents) if self.agent(name).speaks]
        if self.speech.tts == Synthesis() and speakers and self.own_voices.keys() >= set(speakers):
            return self.own_voices[speakers[0]]
        return self.speech.tts

    @cached_property
    def all_tools(self) -> dict[str, ToolSettings]:
        """With the functions that agents list directly, and the built-in tools that are used by their own names."""
        functions = [entry for agent in self.agents.values() for entry in agent.tools if callable(entry)]
        named = {name for agent in self.agents.values() for name in agent.tool_names}
        named |= {step.tool for step in self.steps.values() if isinstance(step, CallTool)}
        named |= {source for group in self.tool_groups.values() for source in group.sources}
        named |= {SEARCH_KNOWLEDGE} if self.knowledge else set()
        builtins = [name for name in BUILTINS if name in named - self.agents.keys() - self.tool_groups.keys()]
        return (
            {name: ToolSettings.model_validate({"builtin": name}) for name in builtins}
            | {name_of(function): ToolSettings.model_validate(function) for function in functions}
            | self.tools
        )

    @property
    def first_vars(self) -> dict[str, JsonValue]:
        return {MODE: self.modes[0], **self.vars} if self.modes else dict(self.vars)

    @property
    def greeting_text(self) -> str:
        return self.greeting.text if isinstance(self.greeting, Greeting) else self.greeting or ""

    @property
    def fixed_phrases(self) -> list[str]:
        """What is worth synthesising before anyone calls."""
        holders = [*(agent.voice for agent in self.agents.values()), *self.all_tools.values()]
        fillers = [text for each in holders if (own := getattr(each, "fillers", None)) for text in own.phrases]
        said = [step.say for step in self.steps.values() if isinstance(step, Say)]
        texts = [self.greeting_text, *fillers, self.phrase("failed"), *said]
        return [text for text in texts if "{" not in text]

    def agent(self, name: str) -> Agent:
        """Default settings stand in where a flow has no agent."""
        return self.agents.get(name, _NO_AGENT)

    def tools_of(self, agent: str) -> list[str]:
        """What it lists, with the tools and servers of each group in that group's place."""
        groups, listed = self.tool_groups, self.agent(agent).tool_names
        return [key for name in listed for key in (groups[name].sources if name in groups else [name])]

    def check_mode(self, changes: Mapping[str, Any]) -> None:
        """Raises `AntiphonError` if those variables would put a session in a mode that the app does not have."""
        if self.modes and (mode := changes.get(MODE, self.modes[0])) not in self.modes:
            raise AntiphonError(
                "bad_frame", f"There is no mode `{str(mode)[:60]}`; choose from {', '.join(self.modes)}."
            )

    def step(self, name: str | None) -> Step | None:
        return self.agents.get(name or "") or self.steps.get(name or "")

    def for_runs(self) -> Self:
        """As it is with no user there: no agent replies, holds a dialogue or has a call to end."""
        silent, absent = {"reply": False, "dialogue": False}, {END_CALL, HAND_TO_OPERATOR}.difference(self.all_tools)
        agents = {
            name: agent.model_copy(
                update=silent
                | {"handoffs": self.handoffs_of(name), "tools": [each for each in agent.tools if each not in absent]}
            )
            for name, agent in self.agents.items()
        }
        (app := self.model_copy(update={"agents": agents, "greeting": None}))._for_runs = True
        return app

    def phrase(self, name: Phrase) -> str:
        return self.phrases.get(name) or phrase(name, self.language_code)

    def models_in_use(self) -> dict[str, ModelSettings | Model]:
        models = self.models or {"default": ModelSettings(local=EMBEDDED_MODEL)}
        chosen = [agent.model for agent in self.agents.values()]
        named = (tool.builtin.model for tool in self.all_tools.values() if tool.builtin)
        chosen += [name for name in named if name and name in models]
        return {name: models[name] for first in chosen for name in self.with_fallbacks(first)}

    def with_fallbacks(self, model: str) -> list[str]:
        chain = [model]
        while (spare := getattr(self.models.get(chain[-1]), "fallback", None)) and spare not in chain:
            chain.append(spare)
        return chain

    def handoffs_of(self, name: str) -> list[str]:
        handoffs = self.agents[name].handoffs
        listed = [other for other, agent in self.agents.items() if agent.speaks] if handoffs == "*" else handoffs
        return [other for other in dict.fromkeys(listed) if other != name and self.agents[other].enabled]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        refuse(mistakes_in(self))
        return self
