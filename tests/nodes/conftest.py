"""Servers that share a PostgreSQL database."""

import pytest

from tests.postgresql import new_database
from tests.server.api_client import connect


@pytest.fixture
def db(cluster):
    return new_database(cluster)


@pytest.fixture
def two(serve):
    """`await two(app)` gives the APIs of two nodes in this process. The second may have an app of its own."""

    async def start(app, other=None, **options):
        return await connect(serve, app, **options), await connect(serve, other or app, **options)

    return start
