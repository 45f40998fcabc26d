"""The `{{ … }}` in an app's texts: sandboxed Jinja, in which a value is never itself rendered."""

import functools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

import jinja2
from jinja2 import meta
from pydantic_core import from_json

from antiphon.agents.errors import AntiphonError
from antiphon.agents.expressions import FUNCTIONS
from antiphon.agents.limiting.meter import current, metered
from antiphon.agents.limiting.sandbox import MeteredSandbox

Scope = Mapping[str, Any]
NAMES = ("message", "previous", "steps", "vars", "user", "trigger", "item")
TRUSTED = " trusted"
"""In a scope, it lifts the limits on time and memory. No template can spell it."""

_ONE_EXPRESSION = re.compile(r"\{\{-?((?:(?!\}\}).)+?)-?\}\}", re.DOTALL)


class _Sandbox(MeteredSandbox):
    def getattr(self, holder: Any, name: str) -> Any:
        """Jinja would take `order.items` for the dictionary's method, for which it also has the filter `items`."""
        if isinstance(holder, dict) and (name in holder or name != "get"):
            return holder[name] if name in holder else self.undefined(obj=holder, name=name)
        return super().getattr(holder, name)

    def getitem(self, holder: Any, key: Any) -> Any:
        if meter := current.get(None):  # A filter may ask for a long path in each of many elements.
            meter.tick()
        return self.getattr(holder, key) if isinstance(key, str) else super().getitem(holder, key)


def as_text(value: Any) -> str:
    value = list(value) if isinstance(value, Iterator) else value  # As Jinja's `map` and `select` give.
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def _url_part(value: Any) -> str:
    if (text := as_text(value)) in ("", ".", ".."):
        raise ValueError(f"`{text}` cannot be a part of an address")
    return quote(text, safe="")


def _sandbox(undefined: type[jinja2.Undefined], finalize: Callable[[Any], str]) -> _Sandbox:
    # Comments are off, since `{#` turns up in ordinary text.
    return _Sandbox(
        FUNCTIONS, undefined=undefined, finalize=finalize, comment_start_string="\0", keep_trailing_newline=True
    )


_LENIENT = _sandbox(jinja2.ChainableUndefined, as_text)
_STRICT = _sandbox(jinja2.StrictUndefined, as_text)
_URL = _sandbox(jinja2.StrictUndefined, _url_part)


@functools.lru_cache(4096)
def names_in(template: str) -> set[str]:
    """Raises `jinja2.TemplateSyntaxError`."""
    tracker = meta.TrackingCodeGenerator(_LENIENT)
    tracker.optimizer = None  # `meta.find_undeclared_variables` would use it, though the sandbox does not.
    tracker.visit(_LENIENT.parse(template))
    return tracker.undeclared_identifiers


def tree_of(template: str) -> jinja2.nodes.Template:
    return _LENIENT.parse(template)


def is_expression(template: str) -> bool:
    return bool(_ONE_EXPRESSION.fullmatch(template.strip()))


def render(template: str, scope: Scope) -> str:
    """An undefined name is empty."""
    return str(_run(_LENIENT, template, scope))


def render_url(template: str, scope: Scope) -> str:
    """Each value is escaped, and must be defined."""
    return str(_run(_URL, template, scope))


def evaluate(value: Any, scope: Scope, *, strict: bool = False) -> Any:
    """Render every text in a JSON value. One that is a single expression keeps that expression's type.

    An undefined one is an error if `strict`, and otherwise takes its key with it.
    """
    with metered(limited=not scope.get(TRUSTED)):
        return _evaluate(value, scope, strict)


def _evaluate(value: Any, scope: Scope, strict: bool) -> Any:
    match value:
        case dict():
            filled = {key: _evaluate(each, scope, strict) for key, each in value.items()}
            return {key: each for key, each in filled.items() if each is not None or strict or value[key] is None}
        case list():
            return [_evaluate(each, scope, strict) for each in value]
        case str():
            return _run(_STRICT if strict else _LENIENT, value, scope, typed=True)
    return value


def _as_json(value: object) -> list[Any] | str:
    return (
        list(value) if isinstance(value, Iterable) and not isinstance(value, jinja2.Undefined | bytes) else str(value)
    )


def _run(sandbox: _Sandbox, template: str, scope: Scope, *, typed: bool = False) -> Any:
    if "{{" not in template and "{%" not in template:
        return template
    try:
        with metered(limited=not scope.get(TRUSTED)) as meter:
            result = _compiled(sandbox, template, typed)(**scope)
            meter.spend(meter.size(result))
            if isinstance(result, jinja2.Undefined):
                return str(result) or None  # A strict one raises here.
            # Through JSON, which refuses what could be stored and never read again.
            return from_json(json.dumps(result, default=_as_json, allow_nan=False))
    except Exception as error:
        raise AntiphonError("template_failed", f"A template failed: {error}.") from None


@functools.lru_cache(4096)
def _compiled(sandbox: _Sandbox, template: str, typed: bool) -> Callable[..., Any]:
    with current.get().paused():  # Or a long template could fail the first time, and only then.
        if typed and (whole := _ONE_EXPRESSION.fullmatch(template.strip())):
            return sandbox.compile_expression(whole[1], undefined_to_none=False)
        return sandbox.from_string(template).render
