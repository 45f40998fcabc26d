"""Runs Whisper's encoder on the speech alone, and not on the 30 s of which it usually takes the rest as silence.

The encoder does well without that silence, but the decoder then misses the end and repeats itself. So the encoding of
a silent stretch is made once, and put after that of each piece of speech.
"""

from collections.abc import Iterator

import numpy as np
from ctranslate2 import StorageView
from faster_whisper import WhisperModel

from antiphon.voice.audio import HEARING_RATE, Samples
from antiphon.voice.jobs import release_memory

_POSITIONS_A_SECOND = 50
_FULL = 30 * _POSITIONS_A_SECOND
_OWN_SILENCE = 30
# A word or two has no neighbours to help, and is misheard without a silence of its own. It is quick to decode, too.
_FEW_WORDS = 2 * _POSITIONS_A_SECOND
# What the decoder needs in all, and at least after the speech.
_LEAST, _LEAST_SILENCE = 10 * _POSITIONS_A_SECOND, 2 * _POSITIONS_A_SECOND


class Encoder:
    def __init__(self, model: WhisperModel) -> None:
        self._model = model
        # Whisper scales its input by the loudest part, so the silence has to follow a sound, and in a full window.
        burst = np.random.default_rng(0).normal(0, 0.1, HEARING_RATE // 2).astype(np.float32)
        self._silence = np.array(self._encode(burst, _FULL)) if model.model.device == "cpu" else None

    def attempts(self, speech: Samples) -> Iterator[StorageView]:
        """The quick encoding, and then the full one. A GPU has time for the full one at once."""
        spoken = -(-len(speech) * _POSITIONS_A_SECOND // HEARING_RATE)
        if self._silence is not None and (end := max(_LEAST, spoken + _LEAST_SILENCE)) < _FULL:
            # Long speech would save little, and can lose its last sentence.
            own = spoken + _OWN_SILENCE if spoken > _FEW_WORDS and end == _LEAST else end
            yield StorageView.from_array(np.hstack([np.array(self._encode(speech, own)), self._silence[:, own:end]]))
        full = self._encode(speech, _FULL)
        release_memory()
        yield full

    def _encode(self, speech: Samples, positions: int) -> StorageView:
        padded = np.pad(speech, (0, positions * HEARING_RATE // _POSITIONS_A_SECOND - len(speech)))
        return self._model.encode(self._model.feature_extractor(padded, padding=0))
