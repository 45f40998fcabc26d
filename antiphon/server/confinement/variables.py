"""Fills in each `${NAME}`: from the environment where the app's file wrote it, and else from the company's own."""

from collections.abc import Callable, Mapping
from typing import Any

from antiphon.agents.app.definition import App
from antiphon.agents.app.environment import expanded
from antiphon.agents.app.settings import REFERENCE, Mistake, Place, Settings, refuse
from antiphon.server.confinement.authorship import Authorship, parts

_MOST_CHARACTERS = 10_000_000


def filled(app: App, authors: Authorship, of_file: Mapping[str, str], of_console: Mapping[str, str]) -> App:
    """Raises pydantic's `ValidationError`."""
    mistakes, room = list[Mistake](), _MOST_CHARACTERS

    def fill(text: str, place: Place) -> str:
        def value_of(name: str) -> str:
            nonlocal room
            known = of_file if place in authors.kept or name in authors.shown.get(place, ()) else of_console
            if name not in known:
                mistakes.append((place, _missing(name, is_files=f"${{{name}}}" in authors.text)))
            if (room := room - len(value := known.get(name, ""))) < 0:
                refuse([(place, f"the app's variables come to more than {_MOST_CHARACTERS:,} characters in all")])
            return value

        return expanded(text, place, value_of, mistakes)

    def disarm(text: str, place: Place) -> str:
        return text if place in authors.kept else REFERENCE.sub(lambda found: found[0].replace("{", "("), text)

    whole = _with_texts(app, fill, ())
    refuse(mistakes)
    # A setting's rule passes over text that looks as if it had yet to be filled in.
    if (disarmed := _with_texts(whole, disarm, ())) != whole:
        App.model_validate(disarmed)
    return App.model_validate(whole)


def escaped(app: App) -> App:
    """So that resolving it leaves its texts as they are."""
    return App.model_validate(_with_texts(app, lambda text, _: text.replace("${", "$${"), ()))


def _with_texts(value: Any, change: Callable[[str, Place], str], place: Place) -> Any:
    if isinstance(value, Settings | dict | list):
        changed = {key: _with_texts(each, change, (*place, key)) for key, each in parts(value)}
        return list(changed.values()) if isinstance(value, list) else changed
    return change(value, place) if isinstance(value, str) else value


def _missing(name: str, *, is_files: bool) -> str:
    """The same words whether or not the environment has it."""
    advice = "add it under Variables, or ask the server's operator to list it in `console.variables`"
    if is_files:
        return f"`{name}` is used only where and how the app's file uses it; undo the change here, or {advice}"
    return f"there is no variable `{name}`; {advice}"
