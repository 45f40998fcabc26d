"""Each module's tests share one server, as its queue takes seconds to start, and each has people of its own."""

import pytest

from tests.background.conftest import queue_on_demand  # noqa: F401


@pytest.fixture
def desk(shared):
    yield shared
    mistakes = [each for fake in shared.fakes for each in (*fake.violations, *fake.throttled)]
    for fake in shared.fakes:
        fake.violations.clear()
        fake.throttled.clear()
    assert mistakes == []
