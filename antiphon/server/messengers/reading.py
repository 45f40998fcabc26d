"""Makes one turn of a user's messages: it fetches their files, hears their voice notes, and turns away the rest."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Attachment, Receipt, TurnedAway, UserSaid
from antiphon.agents.phrases import Phrase
from antiphon.agents.session import MAX_MESSAGE_CHARACTERS, Session
from antiphon.channels.messengers import voice_notes
from antiphon.channels.messengers.arrivals import Media, Message
from antiphon.channels.messengers.client import LaterError, PlatformError
from antiphon.channels.messengers.messenger import Messenger
from antiphon.channels.served import Served
from antiphon.server.database.chats import Waiting

log = logging.getLogger(__name__)

TOO_LATE = timedelta(days=1)
_TRIES = 5


@dataclass(frozen=True)
class Reading:
    waiting: Waiting
    message: Message
    text: str
    file: Attachment | None = None


class Reader:
    def __init__(self, file_bytes: int) -> None:
        self._file_bytes, self._one_note = file_bytes, asyncio.Lock()

    async def read(
        self, served: Served, messenger: Messenger | None, session: Session, waiting: Waiting, tries: int
    ) -> Reading | None:
        """None if the user has been told why not. Raises `LaterError` for the first few tries."""
        message, words, file = waiting.arrival, "", None
        assert isinstance(message, Message)
        apology: Phrase = "not_heard" if message.media and message.media.voice else "not_readable"
        try:
            if waiting.at - message.sent_at > TOO_LATE:
                raise AntiphonError("expired", "It was delivered more than a day after it was written.")
            if message.media and messenger:
                words, file = await self._open(served, messenger, session, message.media)
            text = "\n".join(filter(None, (words, message.text.strip())))
            if len(text) > MAX_MESSAGE_CHARACTERS:
                raise AntiphonError("too_large", f"A message may have {MAX_MESSAGE_CHARACTERS:,} characters.")
            if text or file:
                return Reading(waiting, message, text, file)
            cause = "It holds no words."
        except PlatformError as error:
            if isinstance(error, LaterError) and tries < _TRIES:
                raise
            cause = f"{error}."
        except AntiphonError as error:
            if error.code == "speech_unavailable" and tries < _TRIES:
                raise LaterError(error.message) from None
            if error.code in ("storage_failed", "session_conflict", "unknown_session"):
                raise
            cause = error.message
            apology = "too_large" if error.code == "too_large" else "too_late" if error.code == "expired" else apology
        except Exception:  # It would fail again, and the rest of the chat waits behind it.
            log.exception("Session %s: a message could not be read", session.id)
            cause = "The server failed; its log has the cause."
        await turn_away(session, waiting, apology, cause, message.text)
        return None

    async def _open(
        self, served: Served, messenger: Messenger, session: Session, media: Media
    ) -> tuple[str, Attachment | None]:
        if not (content := await messenger.fetch(media, self._file_bytes)):
            return "", None
        if not media.voice:
            return "", await session.log.folder.add(media.name, content, for_model=True)
        engines = await served.engines()
        async with self._one_note:  # Or they would all be ahead of a caller's words.
            return await voice_notes.words_in(content, engines, session), None


async def turn_away(session: Session, waiting: Waiting, apology: Phrase | None, cause: str, written: str = "") -> None:
    text = session.app.phrase(apology) if apology else ""
    event = TurnedAway(id=waiting.key, text=text, cause=cause, written=written[:MAX_MESSAGE_CHARACTERS])
    await session.intervene(lambda: [] if stored_as(session, waiting) else [event])


def stored_as(session: Session, waiting: Waiting) -> UserSaid | TurnedAway | None:
    key, own = waiting.key, (each for each in reversed(session.log.events) if isinstance(each, UserSaid | TurnedAway))
    return next((each for each in own if each.id == key), None)


def as_turn(session: Session, readings: Sequence[Reading]) -> UserSaid:
    """One message, so that "yes" and "but make it fifty" are judged together."""
    in_order = sorted(readings, key=lambda each: (each.message.sent_at, each.message.place))
    return UserSaid(
        id=readings[0].waiting.key,
        text="\n".join(each.text for each in in_order if each.text),
        files=tuple(dict.fromkeys(each.file for each in in_order if each.file)),
        spoken=any(each.message.media and each.message.media.voice for each in readings),
        crossed=_crossed(session, readings[0].waiting, in_order[0].message),
        arrivals=tuple(each.waiting.key for each in readings),
    )


def _crossed(session: Session, first: Waiting, earliest: Message) -> bool:
    call = session.log.standing.question
    if not (call and call.asked):
        return False
    receipt = last_receipt(session, call.asked.seq)
    if not receipt or receipt.status != "sent":
        return True
    return first.at < receipt.at or earliest.sent_at + timedelta(seconds=1) < receipt.at


def last_receipt(session: Session, seq: int) -> Receipt | None:
    receipts = (each for each in reversed(session.log.events[seq:]) if isinstance(each, Receipt))
    return next((each for each in receipts if each.about == seq), None)
