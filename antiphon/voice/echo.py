"""Tells the agent's own voice, come back from a loudspeaker, from a caller's.

The echo is not cancelled, which takes seconds to converge and leaves enough to wake a detector. It is found by
correlation with what was played, and a frame is speech only if it holds more than that echo accounts for.
"""

import numpy as np

from antiphon.voice.audio import HEARING_RATE, Audio, Samples
from antiphon.voice.engines import FRAME_SAMPLES

_LONGEST_DELAY = HEARING_RATE
_WINDOW = 8 * FRAME_SAMPLES
_TRANSFORM = 20480  # At least the two together.
_MATCHES_ABOVE = 0.5
_SEARCH_EVERY = 4 * FRAME_SAMPLES
# How long a path is trusted for each time that it is found, and at most. A chance match is found only once.
_TRUST, _LONGEST_TRUST = 3 * FRAME_SAMPLES, 60 * HEARING_RATE
_BANDS = np.array([0, 10, 20, 32, 48, 72, 104, 160])
# How much of each earlier half frame a room may still be ringing with.
_RINGING = np.concatenate([0.6 ** np.arange(12, 0, -1), np.ones(3)])
_MARGIN, _SURE_RUN = 4, 3
_UNEXPLAINED_SHARE, _UNEXPLAINED_OF_PEAK = 0.3, 0.1
_TAPER = np.hanning(FRAME_SAMPLES).astype(np.float32)


class Echo:
    """Its clock is the count of samples that have come from the caller."""

    def __init__(self) -> None:
        self._heard = np.zeros(_WINDOW, np.float32)
        self._played = np.zeros(_LONGEST_DELAY + 2 * _WINDOW, np.float32)
        self._queued = np.zeros(0, np.float32)
        self._now = self._searched = self._trusted_until = self._matches = self._delay = 0
        self._aired = self._run = 0
        self._noise = np.inf
        self._audible_until = -1
        self._gains: Samples | None = None

    def played(self, audio: Audio) -> None:
        self._queued = np.concatenate([self._queued, audio.at_rate(HEARING_RATE).samples])
        self._audible_until = self._now + len(self._queued) + len(self._played)

    def cleared(self) -> None:
        self._queued = self._queued[:0]

    def sift(self, frame: Audio, speech: bool) -> tuple[Audio, bool]:
        """Takes every frame in turn with the detector's verdict, and gives both back without the echo."""
        self._now += FRAME_SAMPLES
        if self._now > self._audible_until:
            self._run = _SURE_RUN if speech else 0
            return frame, speech
        due, self._queued = self._queued[:FRAME_SAMPLES], self._queued[FRAME_SAMPLES:]
        self._played = np.concatenate([self._played[FRAME_SAMPLES:], due, np.zeros(FRAME_SAMPLES - len(due), "f4")])
        self._heard = np.concatenate([self._heard[FRAME_SAMPLES:], frame.samples])
        self._aired += len(due)
        if not speech:
            power = float(np.square(frame.samples * _TAPER).sum()) * FRAME_SAMPLES / 2  # The sum of its spectrum.
            self._run, self._noise = 0, min(1.05 * self._noise + 1e-6, power)
            return frame, False
        if self._now >= self._searched + _SEARCH_EVERY or (self._run * FRAME_SAMPLES < _WINDOW and not self._fits()):
            self._search()
        if self._fits():
            self._run = 0
            return Audio(bytes(len(frame.pcm)), frame.rate), False
        # An echo's first frames are too few to match, and a known one outdoes its estimate now and then.
        self._run += 1
        doubtful = 0 < self._aired < _LONGEST_DELAY or (self._matches > 1 and self._now <= self._trusted_until)
        return frame, self._run >= _SURE_RUN or not doubtful

    def _search(self) -> None:
        self._searched = self._now
        # Differences, so that two voices do not match merely by their pitch.
        heard, played = np.diff(self._heard), np.diff(self._played[-_LONGEST_DELAY - _WINDOW :])
        products = np.fft.irfft(np.fft.rfft(played, _TRANSFORM) * np.fft.rfft(heard, _TRANSFORM).conj())
        running = np.concatenate([[0], np.cumsum(np.square(played, dtype=np.float64))])
        energies = running[len(heard) :] - running[: -len(heard)]
        scores = np.abs(products[: len(energies)]) / np.sqrt((energies + 1e-3) * (heard @ heard + 1e-9))
        if scores.max() < _MATCHES_ABOVE:
            return
        delay, trusted = _LONGEST_DELAY - int(scores.argmax()), self._now <= self._trusted_until
        self._matches = self._matches + 1 if trusted or abs(delay - self._delay) < FRAME_SAMPLES // 2 else 1
        self._delay, self._trusted_until = delay, self._now + min(_TRUST * self._matches**2, _LONGEST_TRUST)
        source = self._played[len(self._played) - delay - _WINDOW :][:_WINDOW]
        got, sent = (np.add.reduceat(_spectra(each).sum(axis=0), _BANDS) for each in (self._heard, source))
        gains = got / (sent + 1e-3 * sent.mean())
        # It may fall at once but rises slowly, or a caller who begins to talk over the echo would be learnt as echo.
        self._gains = gains if self._gains is None or self._matches == 1 else np.minimum(gains, 1.2 * self._gains)

    def _fits(self) -> bool:
        if self._gains is None or self._now > self._trusted_until:
            return False
        end = min(len(self._played) - self._delay + FRAME_SAMPLES // 2, len(self._played))
        source = _spectra(self._played[end - (len(_RINGING) + 1) * FRAME_SAMPLES // 2 : end])
        echo = source * np.repeat(self._gains, np.diff([*_BANDS, source.shape[1]]))
        [power] = _spectra(self._heard[-FRAME_SAMPLES:])
        unexplained = np.maximum(power - _MARGIN * (echo * _RINGING[:, None]).max(axis=0), 0).sum()
        floor = max(_UNEXPLAINED_OF_PEAK * echo.sum(axis=1).max(), _MARGIN * np.nan_to_num(self._noise, posinf=0))
        return bool(unexplained < max(_UNEXPLAINED_SHARE * power.sum(), floor))


def _spectra(samples: Samples) -> Samples:
    """The power in each frequency, for frames that overlap by half."""
    frames = np.lib.stride_tricks.sliding_window_view(samples, FRAME_SAMPLES)[:: FRAME_SAMPLES // 2]
    return np.asarray(np.abs(np.fft.rfft(frames * _TAPER)) ** 2, np.float32)
