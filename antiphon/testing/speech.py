"""Speech engines in which a tone stands for a phrase. Tones survive codecs, so any channel carries them."""

import itertools
from collections.abc import Awaitable, Callable

import numpy as np

from antiphon.voice.audio import Audio

_LOWEST_HZ, _STEP_HZ, _PITCHES = 320, 20, 150  # All within the telephone's band.
_WINDOW_S = 1 / _STEP_HZ
_AUDIBLE_RMS = 0.02


def _tone(hertz: float, seconds: float, rate: int) -> Audio:
    return Audio.from_samples(0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate), rate)


class ScriptedRecogniser:
    """Hears the phrases that `audio` has made. It is also a detector, so give it as both `vad` and `stt`."""

    def __init__(self) -> None:
        self._phrases: dict[int, str] = {}
        self._pitches = itertools.cycle(range(_PITCHES))

    def audio(self, text: str, *, seconds: float = 0.5, rate: int = 16_000) -> Audio:
        """A sound of at least 0.15 s that will be recognised as `text`. With "" it is a noise with no words."""
        pitch = next(self._pitches)
        self._phrases[pitch] = text
        return _tone(_LOWEST_HZ + pitch * _STEP_HZ, seconds, rate)

    async def recognise(self, speech: Audio, *, context: str = "") -> str:
        size, samples = round(_WINDOW_S * speech.rate), speech.samples
        windows = samples[: len(samples) // size * size].reshape(-1, size)
        loud = windows[windows.std(axis=1) > _AUDIBLE_RMS]
        pitches = np.abs(np.fft.rfft(loud)).argmax(axis=1) - _LOWEST_HZ // _STEP_HZ
        # A window at the edge of a tone can peak at a neighbouring pitch.
        held = dict.fromkeys(pitch for pitch, run in itertools.groupby(pitches.tolist()) if len(list(run)) > 1)
        return " ".join(filter(None, map(self._phrases.get, held)))

    def listen(self) -> Callable[[Audio], Awaitable[bool]]:
        async def is_loud(frame: Audio) -> bool:
            return bool(frame.samples.std() > _AUDIBLE_RMS)

        return is_loud


class ScriptedSynthesiser:
    """Hums for as long as the text would take to say, and keeps in `texts` what it was given."""

    def __init__(self, *, characters_per_second: float = 15) -> None:
        self.texts: list[str] = []
        self._pace = characters_per_second

    async def synthesise(self, text: str, *, within: float) -> Audio:
        self.texts.append(text)
        return _tone(220, len(text) / self._pace, 16_000)
