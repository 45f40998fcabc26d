"""Reads that may be long, kept off the threads and the connections that conversations write through."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import sqlalchemy as sa

from antiphon.server.database.failing import failure

T = TypeVar("T")
_CONNECTIONS, _WAIT_S = 2, 10


class Reader:
    def __init__(self, url: sa.URL) -> None:
        """It connects only when it is first used."""
        waits = {} if url.drivername == "sqlite" or "connect_timeout" in url.query else {"connect_timeout": _WAIT_S}
        self._engine = sa.create_engine(url, pool_size=_CONNECTIONS, pool_pre_ping=True, connect_args=waits)
        self._threads = ThreadPoolExecutor(_CONNECTIONS, "reader")

    async def run(self, work: Callable[[sa.Connection], T]) -> T:
        def read() -> T:
            with self._engine.connect() as connection:
                return work(connection)

        try:
            return await asyncio.wrap_future(self._threads.submit(read))
        except sa.exc.DBAPIError as error:
            raise failure(error.orig) from None

    async def close(self) -> None:
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)
        await asyncio.to_thread(self._engine.dispose)
