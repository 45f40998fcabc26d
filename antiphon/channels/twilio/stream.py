"""One media stream's messages, as a line."""

import base64
import logging
from typing import Literal

from aiohttp import WSMessage, WSMsgType, web
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from antiphon.agents.errors import AntiphonError
from antiphon.channels.outbox import Outbox
from antiphon.channels.twilio import g711
from antiphon.voice.line import Line

log = logging.getLogger(__name__)


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Format(_Part):
    encoding: Literal["audio/x-mulaw"] = "audio/x-mulaw"
    sample_rate: Literal[8000] = 8000


class Start(_Part):
    call_sid: str
    stream_sid: str
    custom_parameters: dict[str, str] = {}
    media_format: _Format = _Format()


class _Media(_Part):
    payload: str


class _Mark(_Part):
    name: str


class _Message(_Part):
    event: str
    start: Start | None = None
    media: _Media | None = None
    mark: _Mark | None = None


async def await_start(socket: web.WebSocketResponse) -> Start | None:
    async for frame in socket:
        try:
            if start := _parse(frame).start:
                return start
        except AntiphonError as error:
            log.warning("A Twilio stream was refused: %s", error)
            break
    return None


class TwilioLine(Line):
    echoes_marks, has_text = True, False

    def __init__(self, stream_sid: str, outbox: Outbox) -> None:
        super().__init__(g711.RATE)
        self._stream_sid, self._outbox = stream_sid, outbox

    def play(self, pcm: bytes) -> None:
        self._send("media", media={"payload": base64.b64encode(g711.encode(pcm)).decode()})

    def mark(self, name: str) -> None:
        self._send("mark", mark={"name": name})

    def clear(self) -> None:
        self._send("clear")

    async def listen_to(self, socket: web.WebSocketResponse) -> None:
        """Until the stream stops. A message that makes no sense is skipped, and the call goes on."""
        async for frame in socket:
            try:
                message = _parse(frame)
                if message.event == "stop":
                    return
                if message.media:
                    self.report_audio(g711.decode(base64.b64decode(message.media.payload, validate=True)))
                elif message.mark:
                    self.report_played(message.mark.name)
            except (AntiphonError, ValueError) as error:
                log.warning("A message of Twilio stream %s was skipped: %s", self._stream_sid, error)

    def _send(self, event: str, **fields: object) -> None:
        self._outbox.put({"event": event, "streamSid": self._stream_sid, **fields})


def _parse(frame: WSMessage) -> _Message:
    if frame.type is not WSMsgType.TEXT:
        raise AntiphonError("bad_frame", f"it is {frame.type.name}, not text")
    try:
        return _Message.model_validate_json(frame.data)
    except ValidationError as error:
        first = error.errors()[0]
        raise AntiphonError("bad_frame", " ".join([*map(str, first["loc"]), first["msg"]])) from None
