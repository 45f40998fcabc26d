"""A tool's timeout that runs out when a test says, so that no test races a process against the clock."""

import asyncio

TIMEOUT_S = 777


def on_demand(monkeypatch):
    """A function that ends the latest timeout of `TIMEOUT_S` at once."""
    begun, timeout = [], asyncio.timeout

    def watched(seconds):
        made = timeout(seconds)
        if seconds == TIMEOUT_S:
            begun.append(made)
        return made

    monkeypatch.setattr(asyncio, "timeout", watched)
    return lambda: begun[-1].reschedule(0)
