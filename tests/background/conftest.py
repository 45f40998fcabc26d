"""A server with its API open, a receiver for its webhooks, and both databases."""

import pytest

from antiphon.server.queue.feeding import Queue
from tests.receiver import receiving
from tests.server.api_client import connect


@pytest.fixture
def queue_on_demand():
    """Here it starts as it does for users."""


@pytest.fixture
def api(serve):
    return lambda app, **options: connect(serve, app, **options)


@pytest.fixture
async def receiver():
    async with receiving() as receiver:
        yield receiver


@pytest.fixture
def no_worker(monkeypatch):
    """Runs are stored and stay queued, which spares a test the start of a process."""

    async def idle(_):
        pass

    monkeypatch.setattr(Queue, "_keep_worker", idle)
