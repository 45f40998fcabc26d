"""Reads Telegram's updates."""

import functools
import logging
import re
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import BaseModel, Field, ValidationError

from antiphon.agents.app.messengers import Telegram, user_id
from antiphon.agents.models.protocol import Json
from antiphon.channels.messengers import arrivals
from antiphon.channels.messengers.arrivals import Media, Message, Press

log = logging.getLogger(__name__)

KINDS = ["message", "callback_query"]
_UNREADABLE = ("poll", "dice", "game", "story", "paid_media", "checklist", "invoice")


class _User(BaseModel):
    id: int
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""
    username: str | None = None
    language_code: str | None = None


class _Chat(BaseModel):
    id: int
    type: str


class _File(BaseModel):
    file_id: str
    file_name: str | None = None
    emoji: str | None = None


class _Contact(BaseModel):
    phone_number: str
    first_name: str = ""
    last_name: str = ""


class _Location(BaseModel):
    latitude: float
    longitude: float


class _Quoted(BaseModel):
    sender: _User | None = Field(default=None, alias="from")
    forum_topic_created: Json | None = None


class _Message(BaseModel, extra="allow"):
    message_id: int
    date: datetime
    chat: _Chat
    sender: _User | None = Field(default=None, alias="from")
    message_thread_id: int | None = None
    is_topic_message: bool = False
    reply_to_message: _Quoted | None = None
    text: str = ""
    caption: str = ""
    voice: _File | None = None
    video_note: _File | None = None
    photo: list[_File] = []
    document: _File | None = None
    audio: _File | None = None
    video: _File | None = None
    sticker: _File | None = None
    contact: _Contact | None = None
    location: _Location | None = None


class _Query(BaseModel):
    id: str
    sender: _User = Field(alias="from")
    data: str = ""
    message: _Message | None = None


class _Update(BaseModel):
    message: _Message | None = None
    callback_query: _Query | None = None


@dataclass(frozen=True)
class Address:
    """In a group each person has their own conversation, and their own in each topic."""

    chat: str
    person: str = ""
    topic: str = ""

    @classmethod
    def read(cls, text: str) -> "Address":
        return cls(*text.split("/"))

    def __str__(self) -> str:
        return f"{self.chat}/{self.person}/{self.topic}".rstrip("/")


def read_update(fields: object, settings: Telegram, username: str) -> Message | Press | None:
    """None for what is not for the agents."""
    try:
        update = _Update.model_validate(fields)
    except ValidationError as error:
        log.warning("A Telegram update is skipped, as `%s` is not as documented", error.errors()[0]["loc"])
        return None
    if query := update.callback_query:
        chat = _address(query.message, query.sender) if query.message else str(query.sender.id)
        return Press(id=query.id, chat=chat, user=_user(query.sender), sent_at=datetime.now(UTC), data=query.data)
    if not (message := update.message) or not (sender := message.sender) or sender.is_bot:
        return None
    # In a group, a command names its bot.
    text, mentions = re.subn(rf"(?i)(?<!\S)(/\w+)?@{re.escape(username)}\b", r"\1", message.text or message.caption)
    if message.chat.type != "private" and not _is_for_the_bot(message, settings, mentioned=bool(mentions)):
        return None
    if settings.allow is not None and str(sender.id) not in settings.allow:
        _say_once(f"Telegram's user {sender.id} is not answered, as `allow` does not list them")
        return None
    text, media = text.strip() or _in_words(message) or ("" if _media(message) else message.text), _media(message)
    if not (text or media or any(kind in (message.model_extra or {}) for kind in _UNREADABLE)):
        return None  # Someone has joined, or pinned a message.
    return Message(
        id=f"{settings.bot_id}/{message.chat.id}/{message.message_id}",  # Each bot has its own numbering.
        chat=_address(message, sender),
        user=_user(sender),
        sent_at=message.date,
        place=message.message_id,
        text=text,
        media=media,
        purpose="start" if text.split()[:1] == ["/start"] else "talk",
    )


def _is_for_the_bot(message: _Message, settings: Telegram, *, mentioned: bool) -> bool:
    if not settings.groups:
        _say_once(f"Telegram's group {message.chat.id} is not answered, as `groups` is off")
        return False
    quoted = message.reply_to_message
    quoted_id = quoted.sender.id if quoted and quoted.sender and not quoted.forum_topic_created else None
    return mentioned or str(quoted_id) == settings.bot_id


def _address(message: _Message, sender: _User) -> str:
    topic = str(message.message_thread_id) if message.is_topic_message else ""
    alone = message.chat.type == "private" and not topic
    return str(Address(str(message.chat.id), "" if alone else str(sender.id), topic))


def _user(sender: _User) -> Json:
    name = f"{sender.first_name} {sender.last_name}".strip()
    about = {"name": name, "username": sender.username, "language": sender.language_code}
    return {"id": user_id("telegram", str(sender.id))} | {key: value for key, value in about.items() if value}


def _media(message: _Message) -> Media | None:
    if note := message.voice or message.video_note:
        return Media(id=note.file_id, name="voice", voice=True)
    files = {
        "file": message.document,
        "audio.mp3": message.audio,
        "video.mp4": message.video,
        "photo.jpg": message.photo[-1] if message.photo else None,
    }
    return next((Media(id=file.file_id, name=file.file_name or name) for name, file in files.items() if file), None)


def _in_words(message: _Message) -> str:
    if place := message.location:
        return arrivals.location(place.latitude, place.longitude)
    if card := message.contact:
        return arrivals.contact(f"{card.first_name} {card.last_name}".strip(), card.phone_number)
    return f"[Sticker {message.sticker.emoji or ''}".rstrip() + "]" if message.sticker else ""


@functools.lru_cache(1000)
def _say_once(line: str) -> None:
    log.warning(line)
