"""The base of every group of settings, and the kinds of value that they share."""

import difflib
import functools
import ipaddress
import re
import zoneinfo
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    GetPydanticSchema,
    PlainSerializer,
    PrivateAttr,
    ValidationError,
    model_validator,
)
from pydantic_core import InitErrorDetails, PydanticCustomError, core_schema
from yarl import URL

from antiphon.agents.app.forms import shown, title_of
from antiphon.agents.fence import Fence

Place = tuple[str | int, ...]
Mistake = tuple[Place, str]

MASK = "********"
"""Stands for a secret in an app's JSON."""
REFERENCE = re.compile(r"\$\$\{|\$\{([A-Za-z_][^{}]*)\}")
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*")


def suggestion(wrong: str, known: Iterable[str]) -> str:
    names = list(known)
    if close := difflib.get_close_matches(wrong.lower(), names, n=1):
        return f"did you mean `{close[0]}`?"
    return "choose from " + ", ".join(f"`{name}`" for name in names) if names else "there are none"


def refuse(mistakes: Iterable[Mistake]) -> None:
    """Raise them all at once, each at its own place, if there are any."""
    errors = [
        InitErrorDetails(type=PydanticCustomError("mistake", "{text}", {"text": text}), loc=place, input=None)
        for place, text in mistakes
    ]
    if errors:
        raise ValidationError.from_exception_data("settings", errors, hide_input=True)


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
        field_title_generator=title_of,
    )

    @model_validator(mode="wrap")
    @classmethod
    def _name_unknown_keys(cls, data: Any, validate: Callable[[Any], Self]) -> Self:
        if not isinstance(data, dict) or data.keys() <= cls.model_fields.keys():
            return validate(data)
        errors: list[Any] = []
        for key in [key for key in data if key not in cls.model_fields]:
            text = f"unknown key `{key}`; {suggestion(str(key), cls.model_fields)}"
            error = PydanticCustomError("unknown_key", "{text}", {"text": text})
            errors.append({"type": error, "loc": (key,), "input": None})
        try:
            validate({key: value for key, value in data.items() if key in cls.model_fields})
        except ValidationError as others:
            # A key that seems to be missing, or a rule that seems broken, is most likely the misspelt key again.
            errors += [
                {"type": PydanticCustomError(each["type"], "{text}", {"text": each["msg"]}), "loc": each["loc"]}
                for each in others.errors()
                if each["type"] == "unknown_key" or (each["loc"] and each["type"] not in ("missing", "mistake"))
            ]
        raise ValidationError.from_exception_data(cls.__name__, errors, hide_input=True)


class Outgoing(Settings):
    # Settings that lead to connections. Those that came from the console have a fence, which their client obeys.
    _fence: Fence | None = PrivateAttr(default=None)


def checked(valid: Callable[[str], object], advice: str) -> AfterValidator:
    """A rule for text. Text that holds a `${NAME}` is checked once that has been filled in."""

    def check(text: str) -> str:
        if REFERENCE.search(text) or valid(text):
            return text
        raise PydanticCustomError("rule", advice)

    return AfterValidator(check)


def or_own(settings: type[Settings], method: str) -> GetPydanticSchema:
    """Takes those settings or a program's own object with that method, which is stored as the name of its class."""

    def validate(value: Any, as_settings: Callable[[Any], Any]) -> Any:
        return value if callable(getattr(value, method, None)) else as_settings(value)

    def serialise(value: Any, as_settings: Callable[[Any], Any]) -> Any:
        if isinstance(value, settings):
            return as_settings(value)
        return {"python": f"{type(value).__module__}:{type(value).__qualname__}"}

    return GetPydanticSchema(
        lambda _, handler: core_schema.no_info_wrap_validator_function(
            validate,
            handler.generate_schema(settings),
            serialization=core_schema.wrap_serializer_function_ser_schema(
                serialise, schema=handler.generate_schema(settings)
            ),
        )
    )


def is_http_url(text: str) -> bool:
    try:
        url = URL(text)
    except ValueError:
        return False
    return url.scheme in ("http", "https") and bool(url.host)


def _is_network(text: str) -> bool:
    try:
        return bool(ipaddress.ip_network(text, strict=False))
    except ValueError:
        return False


def _masked(secret: str) -> str:
    return secret if REFERENCE.fullmatch(secret) else MASK


Text = Annotated[str, checked(str.strip, "should not be empty")]
HttpUrl = Annotated[str, checked(is_http_url, "should be an address that starts with http:// or https://")]
Addresses = Annotated[str, checked(_is_network, "should be like 10.0.0.5 or 10.0.0.0/8")]
Address = Annotated[str, checked(lambda text: "/" not in text and _is_network(text), "should be like 10.0.0.2")]
LanguageCode = Annotated[str, checked(_LANGUAGE.fullmatch, "should be a language code, such as en or pt-BR")]
_timezones = functools.cache(zoneinfo.available_timezones)
Timezone = Annotated[
    str,
    checked(lambda name: name in _timezones(), "should be a time zone's name, such as Europe/London"),
    shown("timezone"),
]
Secret = Annotated[str, PlainSerializer(_masked, when_used="json"), shown(secret=True)]
ApiKey = Annotated[
    Secret, checked(lambda key: key.isascii() and key.isprintable(), "holds a line break or a letter outside ASCII")
]
