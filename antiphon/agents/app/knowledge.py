"""An app's knowledge bases, as they are declared."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, WrapValidator, model_validator

from antiphon.agents.app.connections import _ApiKey
from antiphon.agents.app.forms import FILE_ONLY, Kind, form
from antiphon.agents.app.settings import HttpUrl, Outgoing, Settings, Text, checked, refuse

ENGLISH_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_LANGUAGE = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*")


class Embeddings(Outgoing):
    """Either `base_url` and `model`, or `local`. With neither, a small local model that knows the base's language."""

    model_config = form(
        kinds=[
            Kind("On this server", keys=["local"]),
            Kind("An endpoint", start={"base_url": ""}, keys=["base_url", "model", "api_key"]),
        ]
    )

    base_url: HttpUrl | None = None
    """An OpenAI-compatible endpoint, up to but without `/embeddings`."""
    model: Text | None = None
    """The model's name at that endpoint."""
    api_key: _ApiKey | None = Field(default=None, repr=False)
    local: Text | None = None
    """A sentence encoder on the hub or in a folder: ONNX, or safetensors of the BERT architecture."""
    query_prefix: str = ""
    """Put before each question, for a model that was trained so."""
    passage_prefix: str = ""
    min_similarity: float | None = Field(default=None, ge=0, le=1)
    """The cosine below which a passage is not found by its meaning alone."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        given = [key for key in ("base_url", "model", "api_key") if getattr(self, key)]
        if self.local:
            refuse(((key,), f"`{key}` is for an endpoint; remove either it or `local`") for key in given)
        elif given and not (self.base_url and self.model):
            refuse([((), "embeddings need either `base_url` and `model`, or `local`")])
        elif self.base_url and self.base_url.rstrip("/").endswith("/embeddings"):
            refuse([(("base_url",), "remove `/embeddings` from the end of `base_url`")])
        return self


def _settings_or_off(value: Any, _: object) -> Embeddings | Literal[False]:
    return False if value is False else Embeddings.model_validate({} if value is True else value)


class KnowledgeBase(Settings):
    model_config = form(
        "paths language passages",
        kinds=[Kind("Knowledge", "Documents that an agent answers from.", "book-open", name="knowledge")],
    )

    paths: Annotated[
        list[Text], BeforeValidator(lambda paths: [paths] if isinstance(paths, str) else paths), FILE_ONLY
    ] = []
    """Files and folders, from the app's own folder. With none, it holds only what is uploaded."""
    language: Annotated[str, checked(_LANGUAGE.fullmatch, "should be a language code, such as en")] | None = None
    """Of its documents: by default the app's."""
    embeddings: Annotated[Embeddings | Literal[False], WrapValidator(_settings_or_off)] = Embeddings()
    """With `false`, passages are found by their words alone."""
    passages: int = Field(default=4, ge=1, le=50)
    """The most that one search adds to a request."""
