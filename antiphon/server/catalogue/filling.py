"""Makes an app's files from a template and its constants.

A template's `files` are for both languages, and its `en` and `ru` for one. A file that ends in `.jinja` is filled in:
`<< value >>` and `<% statement %>` leave the app's own `{{ }}` alone. A line that ends in `@en` or `@ru` is for that
language, so a text stands beside its translation in one flow. Each value is written as YAML, unless it is `verbatim`.
"""

import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NoReturn

import jinja2
import jwt

from antiphon.agents.errors import AntiphonError
from antiphon.server.catalogue.definition import SHARED, TEMPLATES, Language, Template, holds

_TAGGED = re.compile(r"^(.*?) +@(en|ru)\n", re.MULTILINE)


@dataclass(frozen=True)
class Filled:
    files: Mapping[str, str]
    """By their paths in the app's folder."""
    secrets: Mapping[str, str]
    """The variables that the files refer to as `${NAME}`."""


class _Verbatim(str):
    """Text of the template's own, which is written as it is."""


def fill(
    template: Template, name: str, language: Language, values: Mapping[str, Any], *, in_console: bool = False
) -> Filled:
    """`values` come from `read_answers`. Raises `AntiphonError` if they do not go together.

    With `in_console`, the app uses nothing of the host's: no other file, no command, and only the default models.
    """
    folder, files, kept, key = TEMPLATES / template.name, dict[str, str](), dict[str, str](), secrets.token_hex(32)

    def source_of(path: str) -> str:
        text = (SHARED / path).read_text("utf-8")  # An absolute path stays as it is.
        return _TAGGED.sub(lambda line: f"{line[1]}\n" * (line[2] == language), text)

    def secret(variable: str, value: str) -> _Verbatim:
        kept[variable] = value
        return _Verbatim(f'"${{{variable}}}"')

    def user_token(user: str, days: int) -> str:
        return jwt.encode({"sub": user, "aud": name, "exp": datetime.now(UTC) + timedelta(days)}, key, "HS256")

    def day(offset: int) -> str:
        return (datetime.now(UTC).date() + timedelta(offset)).isoformat()

    jinja = jinja2.Environment(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        loader=jinja2.FunctionLoader(source_of),
        undefined=jinja2.StrictUndefined,
        finalize=_as_yaml,
        extensions=["jinja2.ext.do"],
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters |= {"literal": _literal, "verbatim": _Verbatim}
    jinja.globals |= {"secret": secret, "user_token": user_token, "day": day, "refuse": _refuse}
    jinja.globals |= {**values, "name": name, "language": language, "signing_key": key, "in_console": in_console}
    for root in (folder / "files", folder / language):
        for path in sorted(root.rglob("*.*")):
            own = path.relative_to(root)
            if "__pycache__" not in own.parts and holds(template.only_if.get(own.parts[0], {}), values):
                text = jinja.get_template(str(path)).render() if path.suffix == ".jinja" else path.read_text("utf-8")
                files[own.as_posix().removesuffix(".jinja")] = text
    return Filled(files, kept)


def top_names(template: Template) -> list[str]:
    """Of the files and folders that it may put directly in the app's folder."""
    return sorted({path.name.removesuffix(".jinja") for path in (TEMPLATES / template.name).glob("*/*")})


def _as_yaml(value: Any) -> str:
    """JSON is YAML in which no text can pass for anything else. `$${` is how an app's file spells `${`."""
    if isinstance(value, _Verbatim | jinja2.Undefined):
        return str(value)
    return json.dumps(value, ensure_ascii=False).replace("${", "$${")


def _literal(text: str) -> str:
    """For a setting that is itself a template."""
    return text.replace("{", "{{ '{' }}") if re.search("{[{%]", text) else text


def _refuse(message: str) -> NoReturn:
    raise AntiphonError("bad_settings", message)
