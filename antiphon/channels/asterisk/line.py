"""One Asterisk call as a line. Asterisk passes audio on as it comes, so the queue, the pace and the marks are here."""

import asyncio
import logging

from antiphon.agents.app.phone import NUMBER
from antiphon.agents.errors import AntiphonError
from antiphon.agents.tools.protocol import ToolError
from antiphon.channels.asterisk.audiosocket import AUDIO, ERROR, HANG_UP, KEY, OTHER_RATES, AudioSocket
from antiphon.channels.served import Served
from antiphon.channels.telephone import rejoining
from antiphon.channels.telephone.rejoining import TAIL, Attempt, RejoiningLine, first
from antiphon.channels.unplayed import Unplayed

log = logging.getLogger(__name__)

_FRAME_S, _FRAME_BYTES = 0.02, 320
# After a longer stall the rest is played late, since a burst would overflow the telephone's jitter buffer.
_CATCH_UP_S = 0.1
_PARTING_S = 2


def lacking_for_transfer(to: str, *, announced: bool) -> str | None:
    """Only the dialplan that announces a call asks what to do with it next."""
    if not announced:
        return "the full dialplan, and a `secret`"
    return None if NUMBER.fullmatch(to) else "a number as its destination"


class AsteriskLine(RejoiningLine[AudioSocket]):
    def __init__(self, served: Served, *, announced: bool) -> None:
        super().__init__(served)
        self._announced = announced
        self._unplayed = Unplayed()
        self._leaving = False
        self.dialling = asyncio.Event()
        """The dialplan has been told where to transfer the call."""

    def play(self, pcm: bytes) -> None:
        if self._connection and not self._leaving:
            self._unplayed.add(pcm)

    def mark(self, name: str) -> None:
        if self._connection and not self._leaving:
            self._unplayed.mark(name)

    def clear(self) -> None:
        self._unplayed.clear()

    async def transfer(self, to: str) -> None:
        if need := lacking_for_transfer(to, announced=self._announced):
            log.warning("A transfer on Asterisk needs %s.", need)
            raise ToolError("this call cannot be transferred")
        await super().transfer(to)

    async def carry(self, connection: AudioSocket) -> None:
        """Until either side ends the connection."""
        self.clear()
        self._leaving = False
        self.dialling.clear()
        with self._joined_by(connection):
            await first(self._listen(connection), self._pace(connection))

    async def _put_through(self, attempt: Attempt) -> None:
        await first(self.dialling.wait(), within=rejoining.LATE_S)
        if self.dialling.is_set():
            # The dialplan would have come back by then, so a call that has not has been answered.
            await asyncio.sleep(self.served.app.phone.ring_s + rejoining.LATE_S)
            attempt.settle()

    async def _listen(self, connection: AudioSocket) -> None:
        while True:
            kind, payload = await connection.read()
            if kind == HANG_UP:
                return
            if kind == AUDIO:
                self.report_audio(payload)
            elif kind == KEY:
                self.report_key(payload.decode("latin-1"))
            elif kind == ERROR:
                raise AntiphonError("bad_frame", f"Asterisk reports an error ({payload[:4].hex() or 'no code'})")
            elif kind in OTHER_RATES:
                raise AntiphonError("bad_frame", "its audio is not at 8 kHz; use the application AudioSocket()")

    async def _pace(self, connection: AudioSocket) -> None:
        loop = asyncio.get_running_loop()
        due = loop.time()
        while self._unplayed or not self._leaving:
            if self.closed.is_set() or self.attempt:
                self.play(TAIL)
                self._leaving = True
            connection.write(AUDIO, self._unplayed.take(_FRAME_BYTES))
            due = max(due + _FRAME_S, loop.time() - _CATCH_UP_S)
            await asyncio.sleep(due - loop.time())
            for name in self._unplayed.passed():
                self.report_played(name)
        connection.write(HANG_UP)
        # Asterisk has to close first: if one of its writes failed, it would hang up and not go on in the dialplan.
        await asyncio.sleep(_PARTING_S)
