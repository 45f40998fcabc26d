"""An app's knowledge bases, as they are declared."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, WrapValidator, model_validator

from antiphon.agents.app.forms import FILE_ONLY, Kind, form
from antiphon.agents.app.settings import ApiKey, HttpUrl, LanguageCode, Outgoing, Settings, Text, refuse

ENGLISH_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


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
    api_key: ApiKey | None = Field(default=None, repr=False)
    """Sent to the endpoint as a bearer token."""
    local: Text | None = None
    """A sentence encoder on the hub or in a folder: `tokenizer.json`, and ONNX or the safetensors of a plain BERT."""
    query_prefix: str = ""
    """Put before each question, for a model that was trained so, such as E5's `"query: "`."""
    passage_prefix: str = ""
    """Put before each passage, such as E5's `"passage: "`."""
    min_similarity: float | None = Field(default=None, ge=0, le=1)
    """The cosine that a passage needs to be found by its meaning alone: by default 0.3 in English and otherwise 0.35,
    which suit the default models."""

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
    language: LanguageCode | None = None
    """Of its documents: by default the app's. It picks the stemmer, the default model and the words of a source."""
    embeddings: Annotated[Embeddings | Literal[False], WrapValidator(_settings_or_off)] = Embeddings()
    """By default a local model. With `false`, passages are found by their words alone, and no model is loaded."""
    passages: int = Field(default=4, ge=1, le=50)
    """The most that one search adds to a request."""
