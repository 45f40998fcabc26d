"""What an app is connected to: its models, its speech engines and its channels."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator
from yarl import URL

from antiphon.agents.app.carriers import Asterisk, Twilio
from antiphon.agents.app.forms import FILE_ONLY, Kind, form, picks, shown
from antiphon.agents.app.messengers import AmoCrm, Salesbot, Telegram, WhatsApp
from antiphon.agents.app.prices import Price
from antiphon.agents.app.settings import (
    ApiKey,
    HttpUrl,
    Outgoing,
    Secret,
    Settings,
    Text,
    checked,
    is_http_url,
    or_own,
    refuse,
)
from antiphon.agents.app.sip import Sip

EMBEDDED_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

_ENDPOINT_KEYS = {"base_url", "model", "api_key", "max_tokens_parameter", "extra_body", "vision"}


class ModelSettings(Outgoing):
    """Either `base_url` and `model`, or `local`."""

    model_config = form(
        "base_url model api_key local price fallback",
        kinds=[
            Kind("An endpoint", start={"base_url": "https://api.openai.com/v1"}, keys=sorted(_ENDPOINT_KEYS)),
            Kind("On this server", start={"local": EMBEDDED_MODEL}, keys=["local", "context_tokens"]),
        ],
        titles={"local": "Model"},
    )

    base_url: HttpUrl | None = None
    """An OpenAI-compatible endpoint, up to but without `/chat/completions`."""
    model: Text | None = None
    """The model's name at that endpoint."""
    api_key: ApiKey | None = Field(default=None, repr=False)
    """Sent as a bearer token. No key is sent unless it is given here."""
    max_tokens_parameter: Literal["max_tokens", "max_completion_tokens"] | None = None
    """What the endpoint calls its output limit: by default the second for OpenAI, and the first elsewhere."""
    extra_body: dict[str, JsonValue] = {}
    """Fields added to every request, such as `{reasoning_effort: none}`."""
    vision: bool = False
    """Whether it is sent the pictures that users attach."""
    local: Text | None = None
    """A GGUF file, a hub repository of them, or Llama-architecture safetensors in a folder or on the hub."""
    context_tokens: int = Field(default=4096, ge=256)
    """The context size of a `local` model."""
    fallback: Annotated[str | None, picks("models")] = None
    """Another of the app's models, which answers when this one fails. It may have a fallback of its own."""
    fallback_after_s: float = Field(default=10, gt=0)
    """How long this one may stay silent before that is asked."""
    price: Price | None = None
    """What its tokens cost, unless the company's plan says."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.local:
            given = sorted(key for key in _ENDPOINT_KEYS if getattr(self, key))
            refuse(((key,), f"`{key}` is for an endpoint; remove either it or `local`") for key in given)
        elif not (self.base_url and self.model):
            refuse([((), "a model needs either `base_url` and `model`, or `local`")])
        elif self.base_url.rstrip("/").endswith("/chat/completions"):
            refuse([(("base_url",), "remove `/chat/completions` from the end of `base_url`")])
        return self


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


def _is_origin(text: str) -> bool:
    return text == "*" or (is_http_url(text) and URL(text).path_qs == "/" and "*" not in text)


_COLOR = re.compile("#([0-9a-fA-F]{3}){1,2}")
_SigningKey = Annotated[
    Secret, checked(lambda key: len(key) >= 32, "should have 32 characters or more; `openssl rand -hex 32` makes one")
]


class Web(Settings):
    model_config = form(
        "title color suggestions origins calls uploads",
        titles={"color": "Colour", "origins": "Sites", "vars": "Variables"},
    )

    origins: list[Annotated[str, checked(_is_origin, 'should be like https://example.com, with no path, or "*"')]] = []
    """Sites whose pages may connect, besides the server's own; or `"*"` for any."""
    vars: list[Text] = []
    """The variables that a client may set in its `hello`. Anyone can choose their values."""
    user_secret: _SigningKey | None = Field(default=None, repr=False)
    """The key, of 32 characters or more, with which the site signs user tokens."""
    signed_in_only: bool = False
    """Whether a client needs a user token."""
    title: Text | None = None
    """The widget's heading: by default the app's name."""
    color: Annotated[
        Annotated[str, checked(_COLOR.fullmatch, 'should be like "#0b6bcb", in quotes')] | None, shown("colour")
    ] = None
    """The widget's colour, such as `"#0b6bcb"`."""
    position: Literal["right", "left"] = "right"
    """The side of the window on which the widget floats."""
    suggestions: list[Text] = []
    """First messages that the widget offers."""
    calls: bool = True
    """Whether the widget offers voice calls."""
    uploads: bool = True
    """Whether users can attach files."""

    @model_validator(mode="after")
    def _can_sign_in(self) -> Self:
        if self.signed_in_only and not self.user_secret:
            refuse([(("signed_in_only",), "nobody could sign in; add `user_secret`")])
        return self


# In YAML, `web:` with nothing after it lists the channel.
_listed = BeforeValidator(lambda settings: {} if settings is None else settings)


class Channels(Settings):
    model_config = form(
        titles={"web": "Web widget", "whatsapp": "WhatsApp", "amocrm": "amoCRM", "salesbot": "amoCRM Salesbot"},
        implied={"web": {}},
    )

    web: Annotated[Web | None, _listed] = Field(default=None, exclude_if=lambda web: web is None)
    """Chat and calls on your site, and on the app's own page."""
    twilio: Annotated[Twilio | None, _listed] = Field(default=None, exclude_if=lambda twilio: twilio is None)
    """Telephone calls through a Twilio number."""
    sip: Annotated[Sip | None, _listed, FILE_ONLY] = Field(default=None, exclude_if=lambda sip: sip is None)
    """Telephone calls through a PBX, a provider or a trunk."""
    asterisk: Annotated[Asterisk | None, _listed, FILE_ONLY] = Field(
        default=None, exclude_if=lambda asterisk: asterisk is None
    )
    """Telephone calls through Asterisk's AudioSocket."""
    telegram: Annotated[Telegram | None, _listed] = Field(default=None, exclude_if=lambda telegram: telegram is None)
    """A Telegram bot."""
    whatsapp: Annotated[WhatsApp | None, _listed] = Field(default=None, exclude_if=lambda whatsapp: whatsapp is None)
    """A number on Meta's Cloud API."""
    amocrm: Annotated[AmoCrm | None, _listed] = Field(default=None, exclude_if=lambda amocrm: amocrm is None)
    """Copies conversations into amoCRM or Kommo, where a manager can answer."""
    salesbot: Annotated[Salesbot | None, _listed] = Field(default=None, exclude_if=lambda salesbot: salesbot is None)
    """Answers from a Salesbot's step."""

    @property
    def has_messenger(self) -> bool:
        return bool(self.telegram or self.whatsapp or self.amocrm or self.salesbot)

    @property
    def has_telephone(self) -> bool:
        return bool(self.twilio or self.sip or self.asterisk)

    @model_validator(mode="before")
    @classmethod
    def _web_by_default(cls, data: Any) -> Any:
        return {"web": {}} if data == {} else data
