"""Many replies at once cost fewer deltas each, and none begins or ends later for it."""

import asyncio

import pytest

from antiphon import Server
from tests.apps import shop
from tests.virtual_time import in_virtual_time


class Steady:
    """60 words in a second."""

    async def stream(self, _):
        for _ in range(60):
            await asyncio.sleep(1 / 60)
            yield "word "


@pytest.mark.parametrize(("replies", "deltas"), [(3, range(60, 61)), (40, range(10, 20))])
@in_virtual_time
async def test_replies_gather_their_words_only_when_many_stream_at_once(replies, deltas):
    now = asyncio.get_running_loop().time

    async def timeline(session):
        return [(now() - began, event) async for event in session.send("Hello")]

    async with Server([shop(Steady())], db="sqlite://") as server:
        sessions, began = [await server.session("shop") for _ in range(replies)], now()
        timelines = await asyncio.gather(*map(timeline, sessions))

    for events in timelines:
        shown = [(at, event.text) for at, event in events if event.type == "delta"]
        assert len(shown) in deltas
        assert "".join(text for _, text in shown) == "word " * 60
        assert (shown[0][0], events[-1][0]) == pytest.approx((1 / 60, 1))
