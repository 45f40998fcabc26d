"""Sends the parts of one event to one place, each at most once, whatever retries and crashes come between."""

import contextlib
import dataclasses
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import ConfirmationAsked, Event, Receipt
from antiphon.agents.session import Session
from antiphon.channels.messengers.client import ClosedError, LaterError, Leaving, LostError, RefusedError
from antiphon.server.database.chats import ChatRows, Sent, Waiting
from antiphon.server.messengers.reading import last_receipt

log = logging.getLogger(__name__)

Send = Callable[[Leaving], Awaitable[str]]
"""Sends one part, and returns the platform's id for it."""

_CUT_OFF = "The server stopped while it was being sent"
_SERVER_FAILED = "The server failed; its log has the cause"
_WORST_FIRST = ("held", "failed", "unknown", "sent")
_TRIED_FOR = timedelta(days=1)


async def post(
    rows: ChatRows,
    session: Session,
    seq: int,
    thread: str,
    parts: Sequence[Send],
    *,
    first: int = 0,
    whole: bool = False,
) -> list[Sent]:
    """Raises `LaterError`. With `whole`, no part follows one that may not have arrived. `first` numbers the first.

    No platform takes an idempotency key, so a part whose answer is lost is not sent again.
    """
    known, outcomes = {each.part: each for each in await rows.sent(session=session.id, seq=seq, thread=thread)}, []
    for number, send in enumerate(parts, first):
        planned = Sent(session.id, seq, thread, number, datetime.now(UTC), cause=_CUT_OFF)
        outcomes.append(sent := known.get(number) or await _attempt(rows, planned, send))
        if sent.status == "held" or (whole and sent.status != "sent"):
            break
    if len(outcomes) > 1:  # The platform may have reported on one while the next was leaving.
        known = {each.part: each for each in await rows.sent(session=session.id, seq=seq, thread=thread)}
    return [known.get(each.part, each) for each in outcomes]


async def _attempt(rows: ChatRows, sent: Sent, send: Send) -> Sent:
    left = False

    async def leaving() -> None:
        nonlocal sent, left
        await rows.write(sent := dataclasses.replace(sent, at=datetime.now(UTC)))
        left = True

    try:
        remote = await send(leaving)
        sent = dataclasses.replace(sent, status="sent", remote=remote or None, cause="")
    except LaterError:
        await rows.erase(sent)
        raise
    except ClosedError as error:
        sent = dataclasses.replace(sent, status="held", cause=str(error))
    except (RefusedError, LostError) as error:
        log.warning("Session %s: a message may not have been sent, and is not tried again: %s", sent.session, error)
        sent = dataclasses.replace(
            sent, status="unknown" if isinstance(error, LostError) else "failed", cause=str(error)
        )
    except AntiphonError:
        raise
    except Exception:  # It would fail again, and the rest of the chat waits behind it.
        log.exception("Session %s: a message may not have been sent, and is not tried again", sent.session)
        sent = dataclasses.replace(sent, status="unknown" if left else "failed", cause=_SERVER_FAILED)
    await rows.write(sent)
    return sent


@contextlib.contextmanager
def answering(waiting: Waiting) -> Iterator[None]:
    """The rest of its chat waits behind it, so once it is a day old a `LaterError` becomes a `RefusedError`."""
    try:
        yield
    except LaterError as error:
        if datetime.now(UTC) - waiting.at < _TRIED_FOR:
            raise
        raise RefusedError(str(error)) from None


async def note(session: Session, event: Event, outcomes: Sequence[Sent], *, always: bool = False) -> None:
    """Put the worst of them in the log. That a question or a person's words have arrived is noted too."""
    if outcomes:
        worst = min(reversed(outcomes), key=lambda each: _WORST_FIRST.index(each.status))
        at = worst.at if worst.status == "sent" else datetime.now(UTC)
        await note_receipt(
            session, event, Receipt(at=at, about=event.seq, status=worst.status, cause=worst.cause), always
        )


async def note_receipt(session: Session, event: Event, receipt: Receipt, always: bool = False) -> None:
    def news() -> list[Event]:
        awaited = always or isinstance(event, ConfirmationAsked) or getattr(event, "operator", None) is True
        known = last_receipt(session, event.seq)
        return [receipt] * (receipt.status != (known.status if known else None if awaited else "sent"))

    if news():
        await session.intervene(news)
