"""Fills in what an app takes from its surroundings: `${NAME}` references, model files and Python functions."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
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
    except UnicodeDecodeError:
        advice = "this is not text in UTF-8; save it as UTF-8, which `>` in Windows PowerShell does not"
        raise AntiphonError("bad_settings", f"{folder / '.env'}: {advice}") from None
    except OSError as error:
        raise AntiphonError("bad_settings", f"{folder / '.env'}: {error.strerror}") from None
    return {name: value for name, value in written.items() if value is not None} | dict(os.environ)


def located(folder: Path, path: str) -> Path:
    return (folder / os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path's own raises on an unknown user)


def expanded(text: str, place: Place, value_of: Callable[[str], str], mistakes: list[Mistake]) -> str:
    """With each `${NAME}` filled in. One that is malformed is added to `mistakes`."""

    def filled(reference: re.Match[str]) -> str:
        if (name := reference[1]) is None:
            return "${"
        if name.isidentifier():
            return value_of(name)
        mistakes.append((place, f"`{reference[0]}` should hold only a variable's name; `$${{` gives `${{`"))
        return ""

    return REFERENCE.sub(filled, text)


def resolve(settings: S, folder: Path, variables: Mapping[str, str]) -> S:
    """A copy to run with. Raises pydantic's `ValidationError`, which names each missing variable or file."""
    resolved = (surroundings := _Surroundings(folder, variables)).fill(settings, ())
    refuse(surroundings.mistakes)
    return type(settings).model_validate(resolved)


class _Surroundings:
    def __init__(self, folder: Path, variables: Mapping[str, str]) -> None:
        self._folder, self._variables = folder, variables
        self.mistakes: list[Mistake] = []

    def fill(self, value: Any, place: Place) -> Any:
        """Settings become a dictionary of the keys that were given."""
        match value, place:
            case Recognition(base_url=None) | Synthesis(base_url=None), _:
                fields, key = self._fields(value, place), "model" if isinstance(value, Recognition) else "voice"
                return fields | {key: self._model(fields[key], (*place, key))} if fields.get(key) else fields
            case ToolSettings(untrusted=Untrusted() as confined), _:
                return self._untrusted(value, confined, place)
            case Settings(), _:
                return self._fields(value, place)
            case dict(), _:
                return {key: self.fill(each, (*place, key)) for key, each in value.items()}
            case list(), _:
                return [self.fill(each, (*place, index)) for index, each in enumerate(value)]
            case str(), ("models", _, "local"):
                return self._model(self._text(value, place), place)
            case str(), ("tools", _, "python" | "prepare"):
                return self._function(self._text(value, place), place)
            case str(), _:
                return self._text(value, place)
        return value

    def _fields(self, group: Settings, place: Place, without: Iterable[str] = ()) -> dict[str, Any]:
        wanted = group.model_fields_set.difference(without)
        return {key: self.fill(each, (*place, key)) for key, each in group if key in wanted}

    def _text(self, text: str, place: Place) -> str:
        def value_of(name: str) -> str:
            if name not in self._variables:
                advice = f"the environment variable `{name}` is not set; export it or put it in .env"
                self.mistakes.append((place, advice))
            return self._variables.get(name, "")

        return expanded(text, place, value_of, self.mistakes)

    def _model(self, source: str, place: Place) -> str:
        """Its absolute path, or else its name on the hub."""
        path = self._folder / os.path.expanduser(source)  # noqa: PTH111 (Path's own raises on an unknown user)
        if source and os.path.exists(path):  # noqa: PTH110 (Path's own raises on a name that is too long)
            return str(path.resolve())
        if _PATH_LIKE.match(source):
            self.mistakes.append((place, f"there is no file or folder {path}"))
        return source

    def _function(self, reference: str, place: Place) -> Any:
        try:
            Function(imported := import_function(reference, self._folder))
        except (ImportError, TypeError) as error:
            self.mistakes.append((place, str(error)))
            return reference
        return imported

    def _untrusted(self, tool: ToolSettings, confined: Untrusted, place: Place) -> dict[str, Any]:
        named = {key: text for key in ("python", "prepare") if isinstance(text := getattr(tool, key), str)}
        fields = self._fields(tool, place, without=named)
        confined = confined.model_copy(update=fields["untrusted"])
        readable = [self._folder / path for path in confined.read]
        for index, path in enumerate(readable):
            if not os.path.exists(path):  # noqa: PTH110
                self.mistakes.append(((*place, "untrusted", "read", index), f"there is no file or folder {path}"))
        fields["untrusted"]["read"] = [str(path.absolute()) for path in readable]
        for key, text in named.items():
            try:
                fields[key] = Unimported(self._text(text, (*place, key)), self._folder, confined)
            except ImportError as error:
                self.mistakes.append(((*place, key), str(error)))
                continue
            for option in sorted({*fields[key].options} - tool.model_fields_set):
                advice = f"an untrusted file's own settings are not used; give this tool its `{option}` here"
                self.mistakes.append(((*place, key), advice))
        return fields
