"""A place in a list that is ordered by a time and an id."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import TypeVar

T = TypeVar("T")

_EPOCH, _MICROSECOND = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)


def page(found: list[T], limit: int, place_of: Callable[[T], tuple[datetime, str]]) -> tuple[list[T], str | None]:
    """And the cursor of the next, if more than that many were found."""
    if len(found) <= limit:
        return found, None
    at, last_id = place_of(found[limit - 1])
    return found[:limit], f"{(at - _EPOCH) // _MICROSECOND}-{last_id}"


def read(cursor: str | None) -> tuple[datetime, str] | None:
    time, _, last_id = (cursor or "").partition("-")
    return (_EPOCH + int(time) * _MICROSECOND, last_id) if time else None
