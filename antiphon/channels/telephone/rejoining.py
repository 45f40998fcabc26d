"""A line that outlives its connection, for carriers that take the audio away to transfer a call."""

import abc
import asyncio
import contextlib
import secrets
import uuid
from collections.abc import Coroutine, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from antiphon.agents.tools.protocol import ToolError
from antiphon.channels.served import Served
from antiphon.channels.telephone.carrier import Parties, PhoneLine
from antiphon.channels.telephone.switchboard import Switchboard
from antiphon.voice.audio import Audio

C = TypeVar("C")

RATE = 8000
LATE_S = 15
"""How long a carrier may take over a step, such as bringing a connection or saying how a call went."""
TAIL = bytes(RATE // 5 * 2)
"""Silence that pushes the last word through the buffers downstream, before a connection is ended."""
TICKET_S = 60


async def first(*waits: Coroutine[Any, Any, object], within: float | None = None) -> None:
    """Until one is done or the time is up. The others are cancelled."""
    tasks = [asyncio.create_task(each) for each in waits]
    try:
        done, _ = await asyncio.wait(tasks, timeout=within, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    for task in done:
        task.result()


@dataclass
class Attempt:
    """One try at a transfer. The first word on how it went is the one that counts."""

    to: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    failure: str | None = None

    def settle(self, failure: str | None = None) -> None:
        if not self.settled.is_set():
            self.failure = failure
            self.settled.set()


class RejoiningLine(PhoneLine, Generic[C]):
    echoes_marks = True

    def __init__(self, served: Served) -> None:
        super().__init__(RATE)
        self.served = served
        self.ticket = str(uuid.uuid4())
        """What the next connection has to bring. Empty if none is expected."""
        self.joined = asyncio.Event()
        self.attempt: Attempt | None = None
        self._connection: C | None = None

    @abc.abstractmethod
    async def _put_through(self, attempt: Attempt) -> None:
        """Begin the transfer, and settle it if nothing else does in time. It is cancelled once something has."""

    def expects(self, ticket: str) -> bool:
        fits = secrets.compare_digest(self.ticket.encode(), ticket.encode(errors="replace"))
        return fits and bool(ticket) and not self.closed.is_set()

    async def attend(self, switchboard: Switchboard, channel: str, parties: Parties) -> None:
        """An inbound call, from before its first connection to its end."""
        try:
            await first(self.closed.wait(), self.joined.wait(), within=TICKET_S)
            if self._connection and not await switchboard.converse(self.served, channel, self, parties):
                await self.turn_away()
        finally:
            self.hang_up()

    async def turn_away(self) -> None:
        """For a call that has been answered, and so can no longer be rejected."""
        if overflow := self.served.app.phone.overflow:
            with contextlib.suppress(ToolError):
                return await self.transfer(overflow)
        time = np.arange(RATE * 5 // 2) / RATE
        busy = (np.sin(2 * np.pi * 480 * time) + np.sin(2 * np.pi * 620 * time)) * (time % 1 < 0.5)
        return self.play(Audio.from_samples(0.1 * busy, RATE).pcm)

    async def transfer(self, to: str) -> None:
        """A line that closes meanwhile leaves the carrier to ring on, since the two may be talking already."""
        self.attempt = attempt = Attempt(to)
        try:
            await first(self.closed.wait(), attempt.settled.wait(), self._put_through(attempt))
            attempt.settle("the call has ended")
            if attempt.failure:
                if self.ticket:
                    await first(self.closed.wait(), self.joined.wait(), within=LATE_S)
                raise ToolError(attempt.failure)
        except BaseException:
            self.attempt = None
            if not self._connection:
                self.hang_up()
            raise

    def take_back(self, failure: str) -> str:
        """Returns the ticket with which the caller comes back from a transfer, the same however often it is asked."""
        assert self.attempt
        self.attempt.settle(failure)
        self._part()
        self.ticket = self.ticket or str(uuid.uuid4())
        return self.ticket

    @contextlib.contextmanager
    def _joined_by(self, connection: C) -> Iterator[None]:
        self._connection, self.ticket, self.attempt = connection, "", None
        self.joined.set()
        try:
            yield
        finally:
            if self._connection is connection:
                self._part()
                if not self.attempt:
                    self.hang_up()

    def _part(self) -> None:
        self._connection = None
        self.joined.clear()
