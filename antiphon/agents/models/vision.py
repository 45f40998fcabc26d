"""Adds pictures to the requests of a model that can see."""

import asyncio
import base64
import dataclasses
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from antiphon.agents.files.content import as_jpeg
from antiphon.agents.models.attempts import note_pictures
from antiphon.agents.models.protocol import Completion, Json, Model, ModelRequest
from antiphon.agents.models.resilience import Choice, Resilient

# Each is paid for again on every turn.
_LATEST_PICTURES = 5
_CACHED_PICTURES = 32
# One at a time, since a small file can take much memory to decode.
_decoder = ThreadPoolExecutor(1, "pictures")


class Seeing:
    def __init__(self, model: Model, read_file: Callable[[str], Awaitable[bytes]]) -> None:
        self._model, self._read_file = model, read_file
        self._parts: dict[str, Json] = {}

    async def stream(self, request: ModelRequest) -> AsyncIterator[str | Completion]:
        messages, unseen = list(request.messages), dict(list(request._pictures.items())[-_LATEST_PICTURES:])
        for index, message in reversed(list(enumerate(messages))):
            if notes := [note for note in unseen if message["role"] == "user" and note in message["content"]]:
                pictures = [await self._part(unseen.pop(note)) for note in notes]
                note_pictures(len(pictures))
                messages[index] = message | {"content": [{"type": "text", "text": message["content"]}, *pictures]}
        async for part in self._model.stream(dataclasses.replace(request, messages=messages)):
            yield part

    async def _part(self, file: str) -> Json:
        if not (part := self._parts.pop(file, None)):
            part = {"type": "text", "text": "[This picture is damaged, and cannot be shown.]"}
            if jpeg := await decoded(await self._read_file(file)):
                part = picture_part(jpeg)
        self._parts = dict(list(self._parts.items())[1 - _CACHED_PICTURES :]) | {file: part}
        return part


async def decoded(picture: bytes) -> bytes | None:
    """The JPEG that a model is sent, or None if the picture is damaged."""
    return await asyncio.wrap_future(_decoder.submit(as_jpeg, picture))


def picture_part(jpeg: bytes) -> Json:
    return {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"}}


def can_see(model: Model) -> bool:
    return isinstance(model, Resilient) and _sees(model.choices[0])


def showing(model: Model, pictures: Sequence[Json]) -> Model:
    """It, with these parts put into the last message, and less the fallbacks that cannot see and would invent."""
    assert isinstance(model, Resilient)
    seeing = filter(_sees, model.choices)
    return dataclasses.replace(
        model, choices=[dataclasses.replace(each, model=_Shown(each.model, pictures)) for each in seeing]
    )


def _sees(choice: Choice) -> bool:
    """Only a program's own model has no check of its reach. It has no `vision` either, and is taken to see."""
    return isinstance(choice.model, Seeing) or not choice.is_reachable


@dataclasses.dataclass(frozen=True)
class _Shown:
    """Pictures are added last of all, since what rewrites a request on its way reads only text."""

    model: Model
    pictures: Sequence[Json]

    def stream(self, request: ModelRequest) -> AsyncIterator[str | Completion]:
        *earlier, last = request.messages
        note_pictures(sum(part["type"] == "image_url" for part in self.pictures))
        shown = last | {"content": [*self.pictures, {"type": "text", "text": last["content"]}]}
        return self.model.stream(dataclasses.replace(request, messages=[*earlier, shown]))
