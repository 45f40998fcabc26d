"""Checks and reads what Meta posts to the webhook."""

import hmac
import logging
import mimetypes
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from antiphon.agents.app.messengers import user_id
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.channels import http
from antiphon.channels.messengers import arrivals
from antiphon.channels.messengers.arrivals import Arrival, Bounce, Media, Message, Press
from antiphon.channels.messengers.client import fields_of
from antiphon.channels.served import Served

log = logging.getLogger(__name__)

WINDOW_CLOSED = 131047
_MAX_BODY_BYTES = 4_000_000
_NOT_MESSAGES = ("reaction", "system", "request_welcome", "edit", "revoke")


class _Body(BaseModel):
    body: str


class _File(BaseModel):
    id: str
    mime_type: str = ""
    filename: str | None = None
    caption: str = ""
    voice: bool = False


class _Choice(BaseModel):
    id: str
    title: str


class _Interactive(BaseModel):
    button_reply: _Choice | None = None
    list_reply: _Choice | None = None


class _QuickReply(BaseModel):
    text: str


class _Location(BaseModel):
    latitude: float
    longitude: float
    name: str | None = None
    address: str | None = None


class _Card(BaseModel):
    name: dict[str, str] = {}
    phones: list[dict[str, str]] = []


class _Message(BaseModel):
    id: str
    timestamp: datetime
    type: str
    phone: str | None = Field(default=None, alias="from")
    from_user_id: str | None = None
    text: _Body | None = None
    audio: _File | None = None
    image: _File | None = None
    document: _File | None = None
    video: _File | None = None
    interactive: _Interactive | None = None
    button: _QuickReply | None = None
    location: _Location | None = None
    contacts: list[_Card] = []


class _Fault(BaseModel):
    code: int
    title: str = ""


class _Status(BaseModel):
    id: str
    status: str
    errors: list[_Fault] = []


class _Sender(BaseModel):
    wa_id: str | None = None
    user_id: str | None = None
    profile: Json = {}


class _Value(BaseModel):
    metadata: Json = {}
    contacts: list[_Sender] = []
    messages: list[Any] = []
    statuses: list[_Status] = []


class _Change(BaseModel):
    field: str
    value: Any


class _Entry(BaseModel):
    changes: list[_Change] = []


class _Delivery(BaseModel):
    entry: list[_Entry]


async def challenge(request: web.Request, served: Served) -> web.StreamResponse:
    settings = served.app.channels.whatsapp
    assert settings
    given = request.query.get("hub.verify_token", "").encode(errors="replace")
    if request.query.get("hub.mode") != "subscribe" or not hmac.compare_digest(given, settings.verify_token.encode()):
        raise AntiphonError("forbidden", "`hub.verify_token` is not the app's `verify_token`.")
    return web.Response(text=request.query.get("hub.challenge", ""), headers={"X-Content-Type-Options": "nosniff"})


async def read_webhook(request: web.Request, served: Served) -> list[Arrival]:
    settings = served.app.channels.whatsapp
    assert settings
    body = await http.read_body(request, _MAX_BODY_BYTES, "A webhook")
    expected = b"sha256=" + hmac.digest(settings.app_secret.encode(), body, "sha256").hex().encode()
    given = request.headers.get("X-Hub-Signature-256", "").encode(errors="surrogateescape")
    if not hmac.compare_digest(given, expected):
        raise AntiphonError("unauthorised", "`X-Hub-Signature-256` does not fit this body and `app_secret`.")
    changes = (change for entry in http.validated(_Delivery, fields_of(body)).entry for change in entry.changes)
    values = (http.validated(_Value, change.value) for change in changes if change.field == "messages")
    # One Meta app has one webhook for all of its numbers.
    own = (value for value in values if value.metadata.get("phone_number_id") == settings.phone_number_id)
    return [arrival for value in own for arrival in _arrivals(value)]


def _arrivals(value: _Value) -> Iterator[Arrival]:
    senders = {address: each for each in value.contacts for address in (each.wa_id, each.user_id) if address}
    for fields in value.messages:
        try:
            message = _Message.model_validate(fields)
        except ValidationError as error:  # Refusing it would have Meta deliver the whole batch for a week.
            log.warning("A WhatsApp message is skipped, as `%s` is not as documented", error.errors()[0]["loc"])
            continue
        if (chat := message.phone or message.from_user_id) and message.type not in _NOT_MESSAGES:
            yield _arrival(message, chat, senders.get(chat, _Sender()))
    for status in (each for each in value.statuses if each.status == "failed"):
        cause = "; ".join(f"error {each.code}, {each.title}" for each in status.errors) or "no cause is given"
        yield Bounce(
            id=f"{status.id}/failed",
            chat=status.id,
            remote=status.id,
            cause=f"WhatsApp could not deliver it: {cause}",
            closed=any(each.code == WINDOW_CLOSED for each in status.errors),
        )


def _arrival(message: _Message, chat: str, sender: _Sender) -> Message | Press:
    about = {"name": sender.profile.get("name"), "phone": message.phone and f"+{message.phone}"}
    user = {"id": user_id("whatsapp", chat)} | {key: value for key, value in about.items() if value}
    common: Json = {"id": message.id, "chat": chat, "user": user, "sent_at": message.timestamp}
    common["alias"] = message.from_user_id or sender.user_id
    if message.interactive and (pressed := message.interactive.button_reply):
        return Press(**common, data=pressed.id)
    if file := message.audio or message.image or message.document or message.video:
        ending = mimetypes.guess_extension(file.mime_type.partition(";")[0]) or ""
        media = Media(id=file.id, name=file.filename or message.type + ending, voice=file.voice)
        return Message(**common, text=file.caption, media=media)
    return Message(**common, text=_in_words(message), purpose="open" if message.button else "talk")


def _in_words(message: _Message) -> str:
    if place := message.location:
        return arrivals.location(place.latitude, place.longitude, place.name, place.address)
    if message.interactive and message.interactive.list_reply:
        return message.interactive.list_reply.title
    if message.text:
        return message.text.body
    if message.button:
        return message.button.text
    cards = [
        arrivals.contact(card.name.get("formatted_name"), *(each.get("phone") for each in card.phones))
        for card in message.contacts
    ]
    return "[Sticker]" if message.type == "sticker" else "\n".join(cards)
