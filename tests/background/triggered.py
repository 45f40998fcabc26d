"""Reads from the database what triggers have started."""

import json

from antiphon import App
from tests.sip.waiting import until


def echoing(*, settings=None, **triggers):
    steps = {"echo": {"end": True, "output": "{{ trigger.type }}"}}
    return App(name="shop", triggers=triggers, steps=steps, **settings or {})


async def triggers_in(stored, at_least=0):
    """Each run's `trigger`, in the order in which they were stored, once there are that many."""

    async def enough():
        rows = await stored("SELECT data FROM events WHERE type = 'trigger' ORDER BY rowid")
        return len(rows) >= at_least and [rows]

    [rows] = await until(enough)
    return [json.loads(data)["trigger"] for [data] in rows]
