"""Cuts a line's audio into the frames that a detector takes."""

import numpy as np

from antiphon.voice.audio import HEARING_RATE, Audio
from antiphon.voice.engines import FRAME_SAMPLES


class Frames:
    def __init__(self, rate: int) -> None:
        import av  # It is large, and is loaded with the speech engines.

        self._rate, self._frame_of = rate, av.AudioFrame.from_ndarray
        # Not soxr: as a stream from 8 kHz it holds back 63 ms on average, and this holds back 2.
        # By default it would keep a thread for each core, until the collector came for it.
        self._resampler = av.AudioResampler("s16", "mono", HEARING_RATE, frame_size=FRAME_SAMPLES, threads=1)

    def add(self, pcm: bytes) -> list[Audio]:
        arrived = self._frame_of(np.frombuffer(pcm, np.int16)[None], "s16", "mono")
        arrived.sample_rate = self._rate
        return [Audio(frame.to_ndarray().tobytes(), HEARING_RATE) for frame in self._resampler.resample(arrived)]
