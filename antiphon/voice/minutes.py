"""Meters a call's time as it passes, so that a crash loses little of it and a spending limit sees it."""

import asyncio
import contextlib
from collections.abc import Iterator

from antiphon.agents.meter import Sounded, Tab

_SLICE_S = 15


@contextlib.contextmanager
def metered(tab: Tab) -> Iterator[None]:
    loop = asyncio.get_running_loop()

    since, timer = loop.time(), loop.call_later(_SLICE_S, lambda: add_slice())

    def add_slice() -> None:
        nonlocal since, timer
        tab.add(Sounded("call", 1000 * _SLICE_S))
        since += _SLICE_S
        timer = loop.call_at(since + _SLICE_S, add_slice)

    try:
        yield
    finally:
        timer.cancel()
        if (rest := round(1000 * (loop.time() - since))) > 0:
            tab.add(Sounded("call", rest))
