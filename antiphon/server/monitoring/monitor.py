"""Gives each session its witness, and keeps the figures that belong to the server as a whole."""

import asyncio
import contextlib
import time
from importlib.metadata import version
from typing import TYPE_CHECKING

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily

from antiphon.agents.errors import AntiphonError
from antiphon.agents.log import Log
from antiphon.agents.witness import Witness
from antiphon.channels.sockets import Sockets
from antiphon.server.database.reader import Reader
from antiphon.server.database.store import SqlStore
from antiphon.server.monitoring import exporting, logs
from antiphon.server.monitoring.counting import AppWitness, CountingWitness
from antiphon.server.monitoring.metrics import Metrics
from antiphon.server.queue import backlog
from antiphon.voice.calls import Calls

if TYPE_CHECKING:
    from antiphon.server.monitoring.tracing import Tracing

_LAG_EVERY_S = 0.1
_DATABASE_S = 2


class Monitor:
    def __init__(self, calls: Calls, sockets: Sockets) -> None:
        self._calls, self._sockets, self._metrics = calls, sockets, Metrics()
        self._tracing: Tracing | None = None
        self._reader: Reader | None = None
        self._node = 0
        self._closing = contextlib.ExitStack()

    async def open(self, store: SqlStore) -> None:
        self._reader, self._node = Reader(store.engine.url), store.node.id
        logs.name_node(self._node)
        if exporting.is_wanted():
            try:
                self._tracing = await asyncio.to_thread(exporting.open_tracing, self._node, self._closing)
            except ValueError as error:
                raise AntiphonError("bad_settings", f"An OTEL_ variable is wrong: {error}") from None

    async def close(self) -> None:
        reader, self._reader = self._reader, None
        if reader:
            await reader.close()
        if self._tracing:
            await asyncio.to_thread(self._closing.close)

    def witness(self, company: str, app: str, log: Log | None) -> Witness:
        if not log:
            return AppWitness(self._metrics, company, app)
        if not self._tracing:
            return CountingWitness(self._metrics, log)
        from antiphon.server.monitoring.tracing import TracingWitness

        return TracingWitness(self._metrics, log, self._tracing)

    async def keep_timing_the_loop(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            due = loop.time() + _LAG_EVERY_S
            await asyncio.sleep(_LAG_EVERY_S)
            self._metrics.lag.observe(max(loop.time() - due, 0))

    async def exposition(self) -> bytes:
        return await asyncio.to_thread(self._metrics.exposition, [*await self._of_database(), *self._of_node()])

    def _of_node(self) -> list[Metric]:
        refused = CounterMetricFamily("antiphon_calls_refused", "Calls that were turned away.", labels=["code"])
        for code, count in ({"server_full": 0} | self._calls.refusals).items():
            refused.add_metric([code], count)
        about = {"version": version("antiphon"), "node": str(self._node)}
        return [
            InfoMetricFamily("antiphon", "This server.", about),
            GaugeMetricFamily("antiphon_calls_in_progress", "Calls on this node.", len(self._calls)),
            GaugeMetricFamily("antiphon_calls_capacity", "How many it takes at once.", self._calls.most),
            GaugeMetricFamily("antiphon_open_sockets", "WebSockets of clients and carriers.", self._sockets.count),
            refused,
        ]

    async def _of_database(self) -> list[Metric]:
        """The other figures are most wanted when it is down, so it is not waited for long."""
        piles = None
        with contextlib.suppress(AntiphonError, TimeoutError):
            async with asyncio.timeout(_DATABASE_S):
                piles = await self._reader.run(backlog.piles) if self._reader else None
        up = GaugeMetricFamily("antiphon_database_up", "Whether it answered this node.", piles is not None)
        jobs = GaugeMetricFamily("antiphon_queue_jobs", "Unfinished jobs, of all nodes.", labels=["queue", "state"])
        wait = GaugeMetricFamily(
            "antiphon_queue_wait_seconds", "The longest wait of one that is due.", labels=["queue"]
        )
        for (queue, state), pile in (piles or {}).items():
            jobs.add_metric([queue, state], pile.jobs)
            if state == "waiting":
                wait.add_metric([queue], max(time.time() - pile.since, 0) if pile.jobs else 0)
        return [up, jobs, wait]
