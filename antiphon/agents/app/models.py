"""An app's language models: an endpoint, or one on this server."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from antiphon.agents.app.forms import Kind, form, picks
from antiphon.agents.app.prices import Price
from antiphon.agents.app.settings import ApiKey, HttpUrl, Outgoing, Text, refuse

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
    """Sent as a bearer token. Without it the token is `none`, and never a key from the environment."""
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
