"""Telegram's Bot API as a `Messenger`."""

import asyncio
from typing import Any

import aiohttp

from antiphon.agents.app.messengers import Telegram
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Attachment
from antiphon.agents.models.protocol import Json
from antiphon.channels.http import TRANSFER_S
from antiphon.channels.messengers.arrivals import Media, Message, Press
from antiphon.channels.messengers.client import Client, LaterError, Leaving, RefusedError
from antiphon.channels.messengers.messenger import Document, Part, Rewrite, Text, VoiceNote
from antiphon.channels.messengers.pace import Pace
from antiphon.channels.messengers.telegram.updates import Address
from antiphon.channels.messengers.text import Rich, plain, spans, units

PER_SECOND, PER_CHAT, PER_GROUP = 30, 1, 20 / 60
_MOST_STYLES = 100
_MAX_FILE_BYTES, _MAX_PHOTO_BYTES = 50_000_000, 10_000_000
_TOAST_CHARACTERS = 200


class Bot:
    channel, rewrites, typing_s = "telegram", True, 4.0
    window_s: float | None = None
    most_in_text = 4096
    most_with_buttons = most_in_text - 300  # Its outcome is added later.

    def __init__(self, settings: Telegram) -> None:
        self.settings = settings
        self._client = Client("Telegram", settings.api_base, settings.token, fence=settings._fence)
        self._all, self._chats, self._groups = Pace(PER_SECOND), Pace(PER_CHAT), Pace(PER_GROUP)
        self._username: str | None = None

    async def username(self) -> str:
        self._username = self._username or str((await self.call("getMe", {}))["username"])
        return self._username

    def size(self, rich: Rich) -> int:
        return units(plain(rich))

    def takes(self, file: Attachment) -> bool:
        return 0 < file.size <= _MAX_FILE_BYTES

    async def send(self, chat: str, part: Part, leaving: Leaving) -> str:
        address = Address.read(chat)
        await self._pace(address).wait(address.chat)
        await self._all.wait()
        try:
            return str((await self._send(address, part, leaving))["message_id"])
        finally:
            self._pace(address).count_from(address.chat, asyncio.get_running_loop().time())

    async def fetch(self, media: Media, most: int) -> bytes:
        try:
            path = (await self.call("getFile", {"file_id": media.id}))["file_path"]
        except RefusedError as error:
            if "too big" in str(error):
                raise AntiphonError("too_large", "Telegram gives a bot no file over 20 MB.") from None
            raise
        url = self._client.base / "file" / f"bot{self.settings.token}" / path.lstrip("/")
        if not (answer := await self._client.request("GET", url, seconds=TRANSFER_S, most=most)).ok:
            raise self._client.failure(answer)
        return answer.body

    async def show_typing(self, message: Message | Press) -> None:
        await self.call("sendChatAction", _to(Address.read(message.chat)) | {"action": "typing"})

    async def acknowledge(self, press: Press, words: str) -> bool:
        await self.call("answerCallbackQuery", {"callback_query_id": press.id, "text": words[:_TOAST_CHARACTERS]})
        return True

    async def close(self) -> None:
        await self._client.close()

    async def call(
        self, method: str, fields: Json | aiohttp.FormData, leaving: Leaving | None = None, **options: Any
    ) -> Any:
        body: Json = {"json": fields} if isinstance(fields, dict) else {"data": fields, "seconds": TRANSFER_S}
        url = self._client.base / f"bot{self.settings.token}" / method
        answer = await self._client.request("POST", url, leaving, **body | options)
        if (reply := answer.fields).get("ok"):
            return reply["result"]
        if after_s := reply.get("parameters", {}).get("retry_after"):
            raise LaterError(self._client.cause(answer, reply.get("description")), after_s)
        if answer.status == 404 or not reply:  # The token is malformed, or this is not Telegram that answers.
            raise LaterError(self._client.cause(answer, reply.get("description")))
        raise self._client.failure(answer, reply.get("description"))

    def _pace(self, address: Address) -> Pace:
        return self._groups if address.chat.startswith("-") else self._chats

    async def _send(self, address: Address, part: Part, leaving: Leaving) -> Any:
        match part:
            case Text():
                keys = [{"text": each.label, "callback_data": each.data} for each in part.buttons]
                markup = {"reply_markup": {"inline_keyboard": [keys]}} if keys else {}
                return await self.call("sendMessage", _to(address) | _styled(part.rich) | markup, leaving)
            case Rewrite():
                which = {"chat_id": address.chat, "message_id": int(part.remote)}
                return await self.call("editMessageText", which | _styled(part.rich), leaving)
            case VoiceNote():
                return await self.call("sendVoice", _form(address, "voice", "reply.ogg", part.ogg), leaving)
        assert isinstance(part, Document)
        file = part.file
        if file.type in ("image/png", "image/jpeg") and file.size <= _MAX_PHOTO_BYTES:
            try:
                return await self.call("sendPhoto", _form(address, "photo", file.name, part.content), leaving)
            except RefusedError:  # It is too wide or too long for a photo.
                await self._pace(address).wait(address.chat)
        return await self.call("sendDocument", _form(address, "document", file.name, part.content), leaving)


def _to(address: Address) -> Json:
    return {"chat_id": address.chat} | ({"message_thread_id": int(address.topic)} if address.topic else {})


def _styled(rich: Rich) -> Json:
    """Entities, unlike markup, cannot be malformed. A preview would fetch whatever address a model wrote."""
    found = sorted(spans(rich, units), key=lambda span: (span[1], -span[2]))[:_MOST_STYLES]
    entities = [{"type": style, "offset": start, "length": end - start} for style, start, end in found]
    return {"text": plain(rich), "entities": entities, "link_preview_options": {"is_disabled": True}}


def _form(address: Address, field: str, name: str, content: bytes) -> aiohttp.FormData:
    form = aiohttp.FormData({key: str(value) for key, value in _to(address).items()}, quote_fields=False)
    form.add_field(field, content, filename=name)
    return form
