"""Says which session the code in hand is working for, so that whatever it logs can name it."""

import contextlib
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class _Concern:
    fields: Mapping[str, str]
    holds: bool = True


_concern: ContextVar[_Concern | None] = ContextVar("concern", default=None)


@contextlib.contextmanager
def concerning(fields: Mapping[str, str]) -> Iterator[None]:
    """Also for the tasks that it starts, but only until it ends: one may be shared work, such as the queue."""
    token = _concern.set(concern := _Concern(fields))
    try:
        yield
    finally:
        concern.holds = False
        with contextlib.suppress(ValueError):  # A coroutine that is collected is closed in another context.
            _concern.reset(token)


def as_its_starter() -> contextlib.AbstractContextManager[None]:
    """For a task that is its starter's own work, and may outlast it."""
    return concerning(concern.fields if (concern := _concern.get()) else {})


def concerned() -> Mapping[str, str]:
    return concern.fields if (concern := _concern.get()) and concern.holds else {}
