"""Sound as it passes between lines and engines: 16-bit little-endian mono PCM."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import soxr
from numpy.typing import NDArray

Samples = NDArray[np.float32]

HEARING_RATE = 16_000
"""Detectors and recognisers get audio at this rate, whatever the line's."""


@dataclass(frozen=True)
class Audio:
    pcm: bytes
    rate: int

    @classmethod
    def from_samples(cls, samples: NDArray[np.floating], rate: int) -> Self:
        return cls((samples * 32768).round().clip(-32768, 32767).astype("<i2").tobytes(), rate)

    @property
    def samples(self) -> Samples:
        """From -1 to 1."""
        return np.asarray(np.frombuffer(self.pcm, "<i2") / np.float32(32768), np.float32)

    @property
    def seconds(self) -> float:
        return len(self.pcm) / 2 / self.rate

    def at_rate(self, rate: int) -> Self:
        return self if rate == self.rate else self.from_samples(soxr.resample(self.samples, self.rate, rate), rate)
