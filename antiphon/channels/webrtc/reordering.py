"""Puts a caller's audio packets in order, and waits only while one is missing."""

from aiortc import RTCRtpReceiver
from aiortc.jitterbuffer import JitterFrame
from aiortc.rtp import RtpPacket

_OVERTAKEN_BY = 2
_CONCEALED_PACKETS = 10
_RESTART_BEHIND = 100
_SEQUENCES, _TIMESTAMPS = 2**16, 2**32
# Of the audio codecs that aiortc offers, only Opus has no fixed payload type.
_OPUS_TYPES_FROM = 35


class Reordering:
    """Stands in for aiortc's jitter buffer, which keeps four packets back, and sixteen after a loss.

    A call takes its audio as it comes, so an even pace is worth nothing here.
    """

    def __init__(self) -> None:
        self._last: RtpPacket | None = None
        self._held: dict[int, RtpPacket] = {}

    def install(self, receiver: RTCRtpReceiver) -> None:
        receiver._RTCRtpReceiver__jitter_buffer = self  # type: ignore[attr-defined]

    def add(self, packet: RtpPacket, retransmitted: bool = False) -> tuple[bool, list[JitterFrame]]:
        """The frames to decode now. The flag asks for a key frame, which audio does not have."""
        if self._last and -_RESTART_BEHIND < self._ahead(packet) <= 0:
            return False, []
        if not self._last or self._ahead(packet) < 0:
            self._held.clear()
            return False, self._release(packet)
        self._held[packet.sequence_number] = packet
        frames = []
        for waiting in (held := sorted(self._held.values(), key=self._ahead)):
            if self._ahead(waiting) > 1 and self._ahead(held[-1]) <= 1 + _OVERTAKEN_BY:
                break
            frames += self._conceal_before(waiting) + self._release(self._held.pop(waiting.sequence_number))
        return False, frames

    def _ahead(self, packet: RtpPacket) -> int:
        assert self._last
        return (packet.sequence_number - self._last.sequence_number + _SEQUENCES // 2) % _SEQUENCES - _SEQUENCES // 2

    def _release(self, packet: RtpPacket) -> list[JitterFrame]:
        self._last = packet
        # The decoder would take a packet of mere padding for the end of the stream.
        return [JitterFrame(packet.payload, packet.timestamp)] if packet.payload else []

    def _conceal_before(self, packet: RtpPacket) -> list[JitterFrame]:
        """Given a header with no data, Opus carries the sound on for one frame (RFC 6716, section 3.2.1)."""
        assert self._last
        if not self._last.payload or self._last.payload_type < _OPUS_TYPES_FROM:
            return []
        header, ahead = bytes([self._last.payload[0] & 0xFC]), self._ahead(packet)
        step = (packet.timestamp - self._last.timestamp) % _TIMESTAMPS // ahead
        lost = range(1, min(ahead, 1 + _CONCEALED_PACKETS))
        return [JitterFrame(header, (self._last.timestamp + each * step) % _TIMESTAMPS) for each in lost]
