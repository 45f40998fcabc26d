"""An app's speech engines: detection, recognition and synthesis."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from antiphon.agents.app.forms import form
from antiphon.agents.app.settings import ApiKey, HttpUrl, Outgoing, Settings, Text, or_own, refuse


class Detection(Settings):
    model: Literal["silero", "webrtc"] = "silero"
    """`webrtc` is cheaper, and takes more noise for speech."""


class _Engine(Outgoing):
    """It runs on this host, unless it has a `base_url`."""

    base_url: HttpUrl | None = None
    """An OpenAI-compatible endpoint, up to but without `/audio`. With none, the engine runs on this server."""
    api_key: ApiKey | None = Field(default=None, repr=False)
    """Sent as a bearer token."""
    extra_body: dict[str, JsonValue] = {}
    """Fields added to every request, such as `speed`."""
    fallback_after_s: float = Field(default=3, gt=0, le=10)
    """How long this engine may take before its `fallback` is asked."""

    def _check(self, *, needs: tuple[str, ...], endpoint_only: tuple[str, ...] = ()) -> Self:
        given = {key for key in self.model_fields_set if getattr(self, key)}
        if not self.base_url:
            stray = [key for key in ("api_key", "extra_body", *endpoint_only) if key in given]
            refuse(((key,), f"`{key}` is for an endpoint; add `base_url`, or remove it") for key in stray)
        elif tail := re.search("/audio(/speech|/transcriptions)/?$", self.base_url):
            refuse([(("base_url",), f"remove `{tail[0]}` from the end of `base_url`")])
        else:
            refuse((("base_url",), f"an endpoint needs `{key}` as well; add it") for key in needs if key not in given)
        return self


class Recognition(_Engine):
    model_config = form("model hints base_url api_key")

    model: Text = "openai/whisper-base"
    """A Whisper model on the hub or in a folder, as safetensors (converted once) or for CTranslate2. With `base_url` it
    is required, and is the name there."""
    hints: list[Text] = []
    """Names and terms that callers are likely to say. A fallback has the same, unless it lists its own."""
    fallback: "Annotated[Any, or_own(Recognition, 'recognise')] | None" = None
    """The recogniser that answers when this one fails, local or remote. `{}` is the default local one."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        return self._check(needs=("model",))


class Synthesis(_Engine):
    model_config = form("voice base_url model api_key")

    model: Text | None = None
    """The model's name at the endpoint. Required with `base_url`."""
    voice: Text | None = None
    """A Piper voice's name on the hub, or the path of its `.onnx` file: by default `en_US-ljspeech-medium`, or in
    Russian `ru_RU-denis-medium`. With `base_url` it is required, and is the name there."""
    fallback: "Annotated[Any, or_own(Synthesis, 'synthesise')] | None" = None
    """The synthesiser that answers when this one fails, local or remote. `{}` is the default local one."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        return self._check(needs=("model", "voice"), endpoint_only=("model",))


class Speech(Settings):
    model_config = form("stt tts vad", titles={"stt": "Recognition", "tts": "Synthesis", "vad": "Detection"})

    vad: Annotated[Any, or_own(Detection, "listen")] = Detection()
    """What tells speech from silence and noise. It always runs on this server."""
    stt: Annotated[Any, or_own(Recognition, "recognise")] = Recognition()
    """What turns the caller's speech into text."""
    tts: Annotated[Any, or_own(Synthesis, "synthesise")] = Synthesis()
    """What speaks the replies."""
