"""A peer connection's audio, as a line."""

import asyncio
from fractions import Fraction

import av
import numpy as np
from aiortc import MediaStreamError, MediaStreamTrack

from antiphon.channels.unplayed import Unplayed
from antiphon.voice.line import Line

_RATE = 48_000
_FRAME_SAMPLES = 960


class PeerLine(Line):
    def __init__(self) -> None:
        super().__init__(_RATE)
        self.track = _Outgoing(self)
        self._unplayed = Unplayed()

    def play(self, pcm: bytes) -> None:
        self._unplayed.add(pcm)

    def mark(self, name: str) -> None:
        self._unplayed.mark(name)

    def clear(self) -> None:
        self._unplayed.clear()

    def pull(self) -> bytes:
        """The next frame to go out. The browser cannot say what it has played, so a mark counts once it is sent."""
        for name in self._unplayed.passed():
            self.report_played(name)
        return self._unplayed.take(_FRAME_SAMPLES * 2)

    async def listen_to(self, microphone: MediaStreamTrack) -> None:
        """Until the track ends."""
        to_mono = av.AudioResampler("s16", "mono", _RATE, threads=1)
        while True:
            try:
                frame = await microphone.recv()
            except MediaStreamError:
                return
            assert isinstance(frame, av.AudioFrame)
            for mono in to_mono.resample(frame):
                self.report_audio(mono.to_ndarray().tobytes())


class _Outgoing(MediaStreamTrack):
    kind = "audio"

    def __init__(self, line: PeerLine) -> None:
        super().__init__()
        self._line = line
        self._began: float | None = None
        self._samples = 0

    async def recv(self) -> av.AudioFrame:
        now = asyncio.get_running_loop().time()
        self._began = now if self._began is None else self._began
        await asyncio.sleep(self._began + self._samples / _RATE - now)
        frame = av.AudioFrame.from_ndarray(np.frombuffer(self._line.pull(), np.int16)[None], "s16", "mono")
        frame.sample_rate, frame.pts, frame.time_base = _RATE, self._samples, Fraction(1, _RATE)
        self._samples += _FRAME_SAMPLES
        return frame
