"""Loads settings from a file, and reports each mistake with its file, its line and the fix."""

import contextlib
import functools
import operator
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml.nodes import MappingNode, ScalarNode

from antiphon.agents.app.definition import App
from antiphon.agents.app.document import Document
from antiphon.agents.app.environment import S, read_variables, resolve
from antiphon.agents.app.risks import warnings_for
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json

_MAX_REPORTED = 20
_GROUP = "should be a group of `key: value` lines, indented under it"
_EXPECTED = {
    "model_type": _GROUP,
    "dict_type": _GROUP,
    "list_type": "should be a list, such as [one, two]",
    "string_type": "should be text; put quotes round text that holds `: ` or starts with a bracket",
    "too_short": "should hold at least one entry",
    "bool_parsing": "should be true or false",
    "bool_type": "should be true or false",
    "float_parsing": "should be a number, such as 0.5",
    "int_parsing": "should be a whole number",
}


def load_app(path: str | Path) -> App:
    """Read an app from YAML or JSON. Raises `AntiphonError` with a line for each mistake."""
    app = load_settings(App, Path(path))
    app._folder = Path(path).absolute().parent
    return app


def warnings_in(path: Path) -> list[str]:
    """What is risky in an app that has no mistakes."""
    written, document = load_app(path), Document.read(path)
    app = resolve(written, path.parent, read_variables(path.parent))
    return [f"{path}:{document.line_of(place)}: warning: {text}" for place, text in warnings_for(written, app)]


def load_settings(kind: type[S], path: Path) -> S:
    """The settings as written, once it is known that they can be resolved."""
    with _mistakes_located(document := Document.read(path)):
        settings = _validate(kind, document)
        resolve(settings, path.parent, read_variables(path.parent))
    return settings


def values_in(kind: type[S], name: str, content: bytes) -> Json:
    """Of a file that is not on this host, so that nothing in it is looked up or imported."""
    with _mistakes_located(document := Document.parse(Path(name), content)):
        _validate(kind, document)
    return dict(document.values)


def explained(error: ErrorDetails) -> str:
    """For beside the setting that it is about."""
    return (
        "is missing; add it"
        if error["type"] == "missing"
        else error["msg"].removeprefix("Input ").removeprefix("Value error, ")
    )


@contextlib.contextmanager
def _mistakes_located(document: Document) -> Iterator[None]:
    try:
        yield
    except ValidationError as refusal:
        errors = sorted(refusal.errors(), key=lambda error: document.line_of(error["loc"]))
        lines = [f"{document.path}:{document.line_of(error['loc'])}: {_explain(error, document)}" for error in errors]
        if len(lines) > _MAX_REPORTED:
            lines[_MAX_REPORTED:] = [f"and {len(lines) - _MAX_REPORTED} more"]
        raise AntiphonError("bad_settings", "\n".join(lines)) from None


def _validate(kind: type[S], document: Document) -> S:
    """YAML guesses a type for each bare value, and only the settings know where that guess is wrong."""
    values = {} if document.values is None else document.values
    while True:
        try:
            return kind.model_validate(values)
        except ValidationError as refusal:
            mended = False
            for error in refusal.errors():
                node = document.nodes.get(error["loc"])
                if not error["loc"] or not isinstance(node, ScalarNode):
                    continue
                *path, key = error["loc"]
                holder = functools.reduce(operator.getitem, path, values)
                if isinstance(holder, dict) and key not in holder:
                    continue
                if holder[key] is None and error["type"] == "model_type":
                    holder[key] = {}
                elif holder[key] is None and isinstance(holder, dict) and error["type"] != "unknown_key":
                    del holder[key]  # A key with nothing after it has its default.
                elif holder[key] is not None and error["type"] == "string_type":
                    holder[key] = node.value  # `0123` and `3.10` stay as they were typed.
                else:
                    continue
                mended = True
            if not mended:
                raise


def _explain(error: ErrorDetails, document: Document) -> str:
    place, kind, message = error["loc"], error["type"], error["msg"]
    name = ".".join(map(str, place))
    if kind == "unknown_key":
        holder = document.nodes[place[:-1]]
        if isinstance(holder, MappingNode) and holder.flow_style and document.nodes[place].value == "":
            return f"unknown key `{place[-1]}`; inside {{ }}, put quotes round text with a comma, and a space after `:`"
    if kind in ("mistake", "unknown_key"):
        return message
    if kind == "missing":
        return f"`{name}` is missing; add it"
    if not place:
        return "the file should hold `key: value` lines"
    return f"`{name}` {_EXPECTED.get(kind) or message.removeprefix('Input ')}"
