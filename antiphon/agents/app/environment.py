"""Fills in what an app takes from its surroundings: `${NAME}` references, model files and Python functions."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from dotenv import dotenv_values

from antiphon.agents.app.functions import import_function
from antiphon.agents.app.settings import REFERENCE, Mistake, Place, Settings, refuse
from antiphon.agents.app.speech import Recognition, Synthesis
from antiphon.agents.app.tools import ToolSettings, Untrusted
from antiphon.agents.errors import AntiphonError
from antiphon.agents.tools.function import Function
from antiphon.agents.tools.untrusted.functions import Unimported

S = TypeVar("S", bound=Settings)

_PATH_LIKE = re.compile(r"[./~]|.*\.(gguf|onnx)$")


def read_variables(folder: Path) -> dict[str, str]:
    """The environment, over the folder's `.env`."""
    try:
        written = dotenv_values(folder / ".env", encoding="utf-8-sig", interpolate=False)
    except (OSError, UnicodeDecodeError) as error:
        raise AntiphonError("bad_settings", f"{folder / '.env'}: cannot be read as UTF-8 text: {error}") from None
    return {name: value for name, value in written.items() if value is not None} | dict(os.environ)


def resolve(settings: S, folder: Path, variables: Mapping[str, str]) -> S:
    """A copy to run with. Raises pydantic's `ValidationError`, which names each missing variable or file."""
    mistakes: list[Mistake] = []

    def expand(text: str, place: Place) -> str:
        def value_of(reference: re.Match[str]) -> str:
            if (name := reference[1]) is None:
                return "${"
            if not name.isidentifier():
                mistakes.append((place, f"`{reference[0]}` should hold only a variable's name; `$${{` gives `${{`"))
            elif name not in variables:
                mistakes.append((place, f"the environment variable `{name}` is not set; export it or put it in .env"))
            return variables.get(name, "")

        return REFERENCE.sub(value_of, text)

    def locate(source: str, place: Place) -> str:
        path = folder / os.path.expanduser(source)  # noqa: PTH111 (Path's own raises on an unknown user)
        if source and os.path.exists(path):  # noqa: PTH110 (Path's own raises on a name that is too long)
            return str(path.resolve())
        if _PATH_LIKE.match(source):
            mistakes.append((place, f"there is no file or folder {path}"))
        return source

    def function(reference: str, place: Place) -> Any:
        try:
            Function(imported := import_function(reference, folder))
        except (ImportError, TypeError) as error:
            mistakes.append((place, str(error)))
            return reference
        return imported

    def unimported(tool: ToolSettings, confined: Untrusted, place: Place) -> dict[str, Any]:
        named = {key: text for key in ("python", "prepare") if isinstance(text := getattr(tool, key), str)}
        fields = {key: walk(each, (*place, key)) for key, each in tool if key in tool.model_fields_set - named.keys()}
        confined = confined.model_copy(update=fields["untrusted"])
        for index, path in enumerate(confined.read):
            if not os.path.exists(folder / path):  # noqa: PTH110
                mistakes.append(((*place, "untrusted", "read", index), f"there is no file or folder {folder / path}"))
        fields["untrusted"]["read"] = [str((folder / path).absolute()) for path in confined.read]
        for key, text in named.items():
            try:
                fields[key] = Unimported(expand(text, (*place, key)), folder, confined)
            except ImportError as error:
                mistakes.append(((*place, key), str(error)))
                continue
            for option in sorted({*fields[key].options} - tool.model_fields_set):
                advice = f"an untrusted file's own settings are not used; give this tool its `{option}` here"
                mistakes.append(((*place, key), advice))
        return fields

    def walk_fields(group: Settings, place: Place) -> dict[str, Any]:
        return {key: walk(each, (*place, key)) for key, each in group if key in group.model_fields_set}

    def walk(value: Any, place: Place) -> Any:
        match value, place:
            case Recognition(base_url=None) | Synthesis(base_url=None), _:
                fields, key = walk_fields(value, place), "model" if isinstance(value, Recognition) else "voice"
                return fields | {key: locate(fields[key], (*place, key))} if fields.get(key) else fields
            case ToolSettings(untrusted=Untrusted() as confined), _:
                return unimported(value, confined, place)
            case Settings(), _:
                return walk_fields(value, place)
            case dict(), _:
                return {key: walk(each, (*place, key)) for key, each in value.items()}
            case list(), _:
                return [walk(each, (*place, index)) for index, each in enumerate(value)]
            case str(), ("models", _, "local"):
                return locate(expand(value, place), place)
            case str(), ("tools", _, "python" | "prepare"):
                return function(expand(value, place), place)
            case str(), _:
                return expand(value, place)
        return value

    resolved = walk(settings, ())
    refuse(mistakes)
    return type(settings).model_validate(resolved)
