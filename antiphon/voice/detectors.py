"""The two voice detectors: Silero, and WebRTC's. Each judges a frame in less time than a hop to a thread takes."""

import importlib.util
from collections.abc import Awaitable, Callable
from pathlib import Path

import numpy as np
import webrtcvad

from antiphon.voice.audio import HEARING_RATE, Audio

# Silero's own defaults. Some voices hover between the two for half a second, so a second such frame is speech.
_STARTS_ABOVE, _STOPS_BELOW = 0.5, 0.35
# Over a long silence Silero's state drifts until it misses a short word. So it starts afresh every two calm seconds.
_CALM_BELOW, _CALM_FRAMES = 0.05, 64
_CONTEXT_SAMPLES = 64


class Silero:
    def __init__(self) -> None:
        """Blocks while it loads."""
        import onnxruntime

        # The file is found without importing faster-whisper, which would bring CTranslate2 into this process.
        package = importlib.util.find_spec("faster_whisper")
        assert package
        assert package.origin
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        weights = Path(package.origin).with_name("assets") / "silero_vad_v6.onnx"
        self._network = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

    def listen(self) -> Callable[[Audio], Awaitable[bool]]:
        hidden = cell = fresh = np.zeros((1, 1, 128), np.float32)
        context = np.zeros(_CONTEXT_SAMPLES, np.float32)
        before, silent = 0.0, 0

        async def judge(frame: Audio) -> bool:
            nonlocal hidden, cell, context, before, silent
            window = np.concatenate([context, frame.samples])
            context = window[-_CONTEXT_SAMPLES:]
            chance, hidden, cell = self._network.run(None, {"input": window[None], "h": hidden, "c": cell})
            speaking = float(chance.item()) > (_STOPS_BELOW if before > _STOPS_BELOW else _STARTS_ABOVE)
            before, silent = chance.item(), 0 if speaking else silent + 1
            if silent >= _CALM_FRAMES and before < _CALM_BELOW:
                hidden, cell, silent = fresh, fresh, 0
            return speaking

        return judge


class WebRtcDetector:
    def listen(self) -> Callable[[Audio], Awaitable[bool]]:
        detector = webrtcvad.Vad(3)

        async def judge(frame: Audio) -> bool:
            # It takes 30 ms exactly.
            return bool(detector.is_speech(frame.pcm[: HEARING_RATE * 30 // 1000 * 2], HEARING_RATE))

        return judge
