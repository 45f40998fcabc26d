"""Puts back into a definition what JSON cannot hold of its file: secrets, functions and a program's own objects."""

from typing import Any

from antiphon.agents.app.definition import App
from antiphon.agents.app.settings import MASK, Place, Settings, refuse
from antiphon.agents.app.values import name_of
from antiphon.agents.models.protocol import Json

LOST_SECRET = (
    "this secret belongs to the app's file, and is used only where and how the file uses it; "
    "undo the change beside it, or enter a secret of your own"
)


def restored(definition: Json, file: App | None) -> tuple[App, set[Place]]:
    """And the places of the secrets that were put back. Raises pydantic's `ValidationError`."""
    secrets, lost = set[Place](), list[Place]()
    agents = file.agents.values() if file else ()
    functions = {name_of(entry): entry for agent in agents for entry in agent.tools if callable(entry)}

    def walk(value: Any, dumped: Any, own: Any, place: Place) -> Any:
        match value, place:
            case str(), ("agents", _, "tools", int()):
                return functions.get(value, value)
            case _ if own is not None and value == dumped and not isinstance(own, Settings | dict | list):
                secrets.update([place] if value == MASK else [])
                return own
            case dict(), _:
                return {key: walk(each, at(dumped, key), at(own, key), (*place, key)) for key, each in value.items()}
            case list(), _:
                return [walk(each, at(dumped, key), at(own, key), (*place, key)) for key, each in enumerate(value)]
            case str(), _ if value == MASK:
                lost.append(place)
        return value

    whole = walk(definition, file and file.model_dump(mode="json", exclude_unset=True), file, ())
    refuse(
        (place, LOST_SECRET if file else "these stars stand for a secret; enter the secret itself") for place in lost
    )
    return App.model_validate(whole), secrets


def at(holder: Any, key: str | int) -> Any:
    """None if it has no such part."""
    match holder, key:
        case Settings(), str() if key in type(holder).model_fields:
            return getattr(holder, key)
        case dict(), _:
            return holder.get(key)
        case list(), int() if key < len(holder):
            return holder[key]
    return None
