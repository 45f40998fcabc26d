"""How an agent behaves on a call. None of this has any effect on text."""

from typing import Annotated, Any, Literal

from pydantic import Field

from antiphon.agents.app.forms import form, shown
from antiphon.agents.app.settings import Settings, Text, or_own
from antiphon.agents.app.speech import Synthesis
from antiphon.agents.app.values import templated

_Milliseconds = Annotated[int, Field(ge=0, le=86_400_000)]


class Fillers(Settings):
    after_ms: _Milliseconds = 2000
    """How long the silence before a reply lasts before one is spoken."""
    phrases: list[Text] = Field(min_length=1)
    """One is spoken at a time, and never the same twice running."""


class Idle(Settings):
    after_ms: _Milliseconds = 15_000
    """How long the caller may be silent before the prompt, and then again before the goodbye. 0 means for ever."""
    prompt: Text | None = None
    """Said to a caller who has been silent."""
    goodbye: Text | None = None
    """Said before hanging up on one."""


class Voice(Settings):
    model_config = form(
        titles={"barge_in": "Interruptions", "barge_in_delay_ms": "Protected opening (milliseconds)", "idle": "Silence"}
    )

    barge_in: Literal["speech_start", "phrase_end", "ignore"] = "speech_start"
    """When the agent stops for a caller who talks over it."""
    barge_in_delay_ms: _Milliseconds = 0
    """This much of a reply is always spoken."""
    llm_timeout_ms: Annotated[int, Field(gt=0, le=86_400_000)] | None = None
    """How long to wait for the model's first output. With fillers, it starts when the filler does."""
    fillers: Fillers | None = None
    """Short phrases that are spoken while a reply is slow to come."""
    patience: float = Field(default=1, ge=0.25, le=5)
    """Multiplies the wait for the end of the caller's turn."""
    idle: Idle = Idle()
    """What is done about a caller who says nothing."""
    longest_call_s: float = Field(default=3600, gt=0, le=86400)
    """After this long the agent says so, and hangs up."""


class AgentSpeech(Settings):
    model_config = form(titles={"tts": "Synthesis"})

    tts: Annotated[Any, or_own(Synthesis, "synthesise")]
    """A voice of its own."""


class Greeting(Settings):
    model_config = form(shorthand="text")

    text: Annotated[Text, templated(), shown("prompt")]
    """The words."""
    interruptible: bool = True
    """Whether a caller can talk over it."""
