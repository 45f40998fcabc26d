"""The Cloud API as a `Messenger`."""

from typing import Any

import aiohttp
from yarl import URL

from antiphon.agents.app.messengers import WhatsApp
from antiphon.agents.events import Attachment
from antiphon.agents.models.protocol import Json
from antiphon.channels import http
from antiphon.channels.messengers.arrivals import Media, Message, Press
from antiphon.channels.messengers.client import Client, ClosedError, LaterError, Leaving
from antiphon.channels.messengers.messenger import Document, Knock, Part, Text, VoiceNote
from antiphon.channels.messengers.pace import Pace
from antiphon.channels.messengers.text import Rich, plain, units
from antiphon.channels.messengers.whatsapp.events import WINDOW_CLOSED
from antiphon.channels.messengers.whatsapp.markup import marked

PER_SECOND, PER_USER, BURST = 80, 1 / 6, 40
_BUTTON_CHARACTERS, _PARAMETER_CHARACTERS = 20, 500
# These come as HTTP 400: limits on rate, an expired token, and an outage.
_TOO_FAST_FOR_USER = 131056
_PASSING = (4, 80007, 130429, _TOO_FAST_FOR_USER, 190, 131016)
_OFFICE = "application/vnd.openxmlformats-officedocument."
_DOCUMENTS = (
    *("text/plain", "application/pdf", "application/msword"),
    *("application/vnd.ms-excel", "application/vnd.ms-powerpoint"),
    *(f"{_OFFICE}wordprocessingml.document", f"{_OFFICE}spreadsheetml.sheet", f"{_OFFICE}presentationml.presentation"),
)
_KINDS = {
    **dict.fromkeys(_DOCUMENTS, ("document", 100_000_000)),
    **dict.fromkeys(("image/jpeg", "image/png"), ("image", 5_000_000)),
    **dict.fromkeys(("audio/aac", "audio/mpeg", "audio/mp4"), ("audio", 16_000_000)),
    "video/mp4": ("video", 16_000_000),
}


class Number:
    channel, rewrites, typing_s = "whatsapp", False, 20.0
    most_in_text, most_with_buttons = 4096, 1024
    window_s: float | None = 24 * 3600

    def __init__(self, settings: WhatsApp) -> None:
        self.settings = settings
        self._client = Client("WhatsApp", settings.api_base, settings.token, fence=settings._fence)
        self._own = self._client.base / settings.phone_number_id
        self._bearer = {"Authorization": f"Bearer {settings.token}"}
        self._all, self._users = Pace(PER_SECOND), Pace(PER_USER, BURST)

    def size(self, rich: Rich) -> int:
        return units(marked(rich))

    def takes(self, file: Attachment) -> bool:
        return 0 < file.size <= _KINDS.get(_declared(file), ("", 0))[1]

    async def send(self, chat: str, part: Part, leaving: Leaving) -> str:
        kind, content = await self._content(part)
        await self._users.wait(chat)
        await self._all.wait()
        to = {"to": f"+{chat}"} if chat.isdecimal() else {"recipient": chat}
        body = {"messaging_product": "whatsapp", "recipient_type": "individual", **to, "type": kind, kind: content}
        return str((await self._call("POST", self._own / "messages", leaving, json=body))["messages"][0]["id"])

    async def fetch(self, media: Media, most: int) -> bytes:
        about = await self._call("GET", self._client.base / media.id)
        http.check_size(int(about.get("file_size", 0)), most, "A file")
        url = URL(about["url"], encoded=True)
        answer = await self._client.request("GET", url, headers=self._bearer, seconds=http.TRANSFER_S, most=most)
        if not answer.ok:
            raise self._client.failure(answer)
        return answer.body

    async def show_typing(self, message: Message | Press) -> None:
        read = {"status": "read", "message_id": message.id, "typing_indicator": {"type": "text"}}
        await self._call("POST", self._own / "messages", json={"messaging_product": "whatsapp"} | read)

    async def acknowledge(self, press: Press, words: str) -> bool:
        return False

    async def close(self) -> None:
        await self._client.close()

    async def _content(self, part: Part) -> tuple[str, Json]:
        match part:
            case Text() if part.buttons:
                replies = [{"id": each.data, "title": each.label[:_BUTTON_CHARACTERS]} for each in part.buttons]
                action = {"buttons": [{"type": "reply", "reply": reply} for reply in replies]}
                return "interactive", {"type": "button", "body": {"text": plain(part.rich)}, "action": action}
            case Text():
                return "text", {"body": marked(part.rich), "preview_url": False}
            case VoiceNote():
                return "audio", {"id": await self._upload("reply.ogg", "audio/ogg", part.ogg), "voice": True}
            case Knock():
                return "template", self._template(part)
        assert isinstance(part, Document)
        kind, name = _KINDS[declared := _declared(part.file)][0], part.file.name
        return kind, {"id": await self._upload(name, declared, part.content)} | (
            {"filename": name} if kind == "document" else {}
        )

    def _template(self, knock: Knock) -> Json:
        template = self.settings.template
        assert template
        # A parameter can be neither empty nor more than a line.
        texts = [" ".join(each.split())[:_PARAMETER_CHARACTERS] or "-" for each in knock.parameters]
        body = {"type": "body", "parameters": [{"type": "text", "text": text} for text in texts]}
        return {"name": template.name, "language": {"code": template.language}} | (
            {"components": [body]} if texts else {}
        )

    async def _upload(self, name: str, media_type: str, content: bytes) -> str:
        form = aiohttp.FormData({"messaging_product": "whatsapp", "type": media_type}, quote_fields=False)
        form.add_field("file", content, filename=name, content_type=media_type)
        return str((await self._call("POST", self._own / "media", data=form, seconds=http.TRANSFER_S))["id"])

    async def _call(self, method: str, url: URL, leaving: Leaving | None = None, **options: Any) -> Json:
        answer = await self._client.request(method, url, leaving, headers=self._bearer, **options)
        if answer.ok and answer.fields:
            return answer.fields
        fault = answer.fields.get("error", {})
        code, details = fault.get("code"), fault.get("error_data", {}).get("details")
        words = fault and f"error {code}, {fault.get('message')} {details or ''}"
        if code in _PASSING:
            raise LaterError(self._client.cause(answer, words), 1 / PER_USER if code == _TOO_FAST_FOR_USER else None)
        if code == WINDOW_CLOSED:
            raise ClosedError(self._client.cause(answer, words))
        raise self._client.failure(answer, words)


def _declared(file: Attachment) -> str:
    """CSV and the like are not among the types that it takes, and go as plain text under their own names."""
    return "text/plain" if file.type.startswith("text/") or file.type == "application/json" else file.type
