"""The rounds: each is a kill under load, and some have another fault before it."""

import asyncio
import contextlib
import math
import random
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence

import aiohttp

from bench.errors import BenchError
from bench.faults.clients import Clients
from bench.faults.machines import Disk, Node, PostgreSql
from bench.faults.record import Record
from bench.faults.world import TICK_S, World

_FAULT_AFTER_S = (0.1, 1.2)
_STUCK_S = 120
# Runs that have been accepted wait in silence, so the refusals may never come.
_FULL_FOR_REFUSALS, _LONGEST_FULL_S = 10, 20
# DBOS may take this long to notice a schedule, and a server that dies meanwhile has not seen its ticks.
_NOTICE_S = 3

Errands = list[asyncio.Task[None]]


class Rounds:
    def __init__(
        self,
        nodes: Sequence[Node],
        disk: Disk,
        postgresql: PostgreSql | None,
        world: World,
        http: aiohttp.ClientSession,
        record: Record,
        seed: int,
    ) -> None:
        self._nodes, self._disk, self._postgresql, self._world = nodes, disk, postgresql, world
        self._http, self._record, self._chance = http, record, random.Random(f"{seed} faults")
        self._clients = Clients(http, [node.root for node in nodes], world, record, random.Random(f"{seed} clients"))
        self._unattended: list[tuple[float, float]] = []
        """When no server was there. Of the ticks in such a time, only the last is owed."""
        self._is_cut_short = False
        self.kills = self.kills_in_writes = 0
        self.pick_ups = defaultdict[str, list[float]](list)
        """For each kind of fault, the seconds until all the work that it met had been finished."""

    async def play(self, rounds: int, every: int, progress: Callable[[int], None]) -> None:
        """One round in `every` has another fault. It ends at the first work that is stuck."""
        others = [self._fill_disk, *([self._restart_database, self._freeze] if self._postgresql else [])]
        await self._within(self._all_ready())
        await self._within(self._ticked_since(time.time()))
        began = self._world.last_tick
        try:
            for number in range(rounds):
                if number % every == every // 2:
                    await self._under_load(others[number // every % len(others)])
                await self._under_load(self._kill)
                progress(number + 1)
                if self._is_cut_short:
                    break
            await self._within(self._ticked_since(ended := time.time()))
            self._record.ticks_owed = [
                tick
                for tick in range(round(began), math.floor(ended), TICK_S)
                if not any(start - _NOTICE_S < tick < end - TICK_S for start, end in self._unattended)
            ]
        except BenchError as error:
            self._record.stuck.append(f"stuck after {self.kills} kills: {error}")
        await asyncio.wait_for(self._read_back(), 10 * _STUCK_S)

    def cut_short(self) -> None:
        """The present round is the last."""
        self._is_cut_short = True

    async def _under_load(self, fault: Callable[[Errands], Awaitable[None]]) -> None:
        errands = self._clients.set_off()
        try:
            await asyncio.sleep(self._chance.uniform(*_FAULT_AFTER_S))
            await self._within(fault(errands), errands)
        finally:
            for errand in errands:
                errand.cancel()
        await self._within(self._all_ready())

    async def _kill(self, errands: Errands) -> None:
        """One in four waits for a write to hit. In one in four, another node has to finish the work alone."""
        node, alone = self._chance.choice(self._nodes), self._chance.random() < 0.25 and len(self._nodes) > 1
        aims = self._chance.random() < 0.25
        while aims and not (self._world.writing[node.name] or all(each.done() for each in errands)):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        at = await self._put_down(node)
        if not alone:
            node.start()
        await self._pick_up("kill -9", errands, at)
        if alone:
            node.start()
        await self._back_since(at)

    async def _fill_disk(self, errands: Errands) -> None:
        """A database has room in its files, so the load goes on until it is refused. Half the time a node dies too."""
        refused = self._record.refusals
        node, dies = self._chance.choice(self._nodes), self._chance.random() < 0.5
        at = time.time()
        try:
            while self._record.refusals < refused + _FULL_FOR_REFUSALS and time.time() < at + _LONGEST_FULL_S:
                await asyncio.to_thread(self._disk.fill)
                await asyncio.sleep(0.5)
                if sum(not each.done() for each in errands) < 12:
                    errands += self._clients.set_off()
            if dies:
                await self._put_down(node)
        finally:
            self._disk.free()
        if self._postgresql:
            await asyncio.to_thread(self._postgresql.revive)
        if dies:
            node.start()
        await self._pick_up("full disk", errands, time.time())
        if dies:
            await self._back_since(at)

    async def _restart_database(self, errands: Errands) -> None:
        """`immediate` is a crash, from which it recovers by its log."""
        assert self._postgresql
        await asyncio.to_thread(self._postgresql.restart, self._chance.choice(("fast", "immediate")))
        await self._pick_up("database restart", errands, time.time())

    async def _freeze(self, errands: Errands) -> None:
        """The node wakes up afterwards, with work in hand that is no longer its own."""
        with self._chance.choice(self._nodes).frozen(with_children=self._chance.random() < 0.5):
            await self._pick_up("frozen node", errands, time.time())

    async def _put_down(self, node: Node) -> float:
        self.kills += 1
        self.kills_in_writes += bool(self._world.writing[node.name])
        at = time.time()
        await node.kill()
        return at

    async def _pick_up(self, fault: str, errands: Errands, since: float) -> None:
        await asyncio.gather(*map(asyncio.shield, errands))
        self.pick_ups[fault].append(time.time() - since)

    async def _back_since(self, at: float) -> None:
        await self._all_ready()
        if len(self._nodes) == 1:
            self._unattended.append((at, time.time()))
        await self._ticked_since(time.time() - TICK_S)

    async def _all_ready(self) -> None:
        for node in self._nodes:
            await node.ready(self._http)

    async def _ticked_since(self, at: float) -> None:
        while self._world.last_tick < at:  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    async def _read_back(self) -> None:
        """The schedule goes on meanwhile, so a run that is at work gets time to end."""
        self._record.read_at = time.time()
        sessions = self._record.sessions = await self._clients.read_sessions()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_STUCK_S / 6):
                for run in [name for name, each in sessions.items() if each["channel"] == "run"]:
                    while not sessions[run]["ended"]:
                        await asyncio.sleep(0.2)
                        sessions[run] = await self._clients.read_session(run)

    async def _within(self, work: Awaitable[None], errands: Sequence[asyncio.Task[None]] = ()) -> None:
        try:
            await asyncio.wait_for(work, _STUCK_S)
        except TimeoutError:
            left = ", ".join(each.get_name() for each in errands if not each.done())
            raise BenchError(f"{left or 'readiness or a tick'} had not come after {_STUCK_S} s") from None
