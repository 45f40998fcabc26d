"""The Piper worker: it says one clause, from its first sound to the pause that its punctuation asks for."""

import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from piper import PiperConfig, PiperVoice, SynthesisConfig

from antiphon.agents.models.protocol import Json
from antiphon.voice.audio import Audio, Samples
from antiphon.voice.jobs import Handler, Job, Message, serve, threads_alone

_PEAK = 0.7
_SILENT_BELOW = 0.008
_EDGE_S = 0.01
_SENTENCE_PAUSE_S, _CLAUSE_PAUSE_S = 0.25, 0.1


class Voice:
    def __init__(self, path: str, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # A thread that spins while it waits takes a core from Whisper, or from the one that it waits for.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_cpu_mem_arena = False  # It would keep, for each session, what the longest clause needed.
        providers: list[object] = ["CPUExecutionProvider"]
        if _has_gpu():
            providers.insert(0, ("CUDAExecutionProvider", {"cudnn_conv_algo_search": "HEURISTIC"}))
        config = PiperConfig.from_dict(json.loads(Path(f"{path}.json").read_bytes()))
        self._piper = PiperVoice(onnxruntime.InferenceSession(path, options, providers=providers), config)
        self.rate: int = config.sample_rate
        # Piper would bring each clause to full scale, so that the volume jumps within a sentence.
        self.gain = _PEAK / max(float(np.abs(self._samples("1, 2, 3, 4, 5.")).max(initial=0)), 0.1)

    def say(self, text: str) -> Audio:
        unfinished = text[-1].isalnum()
        # A comma keeps the pitch from falling as at the end of a sentence.
        samples = self._samples(f"{text}," if unfinished else text) * self.gain
        sounding = np.flatnonzero(np.abs(samples) > _SILENT_BELOW)
        if not len(sounding):
            return Audio(b"", self.rate)
        edge = round(_EDGE_S * self.rate)
        pause = 0 if unfinished else _CLAUSE_PAUSE_S if text[-1] in ",;:—–" else _SENTENCE_PAUSE_S
        trimmed = samples[max(sounding[0] - edge, 0) : sounding[-1] + edge]
        return Audio.from_samples(np.pad(trimmed, (0, round(pause * self.rate))), self.rate)

    def _samples(self, text: str) -> Samples:
        sentences = self._piper.synthesize(text, SynthesisConfig(normalize_audio=False))
        return np.concatenate([np.zeros(0, np.float32), *(each.audio_float_array for each in sentences)])


def _has_gpu() -> bool:
    return "CUDAExecutionProvider" in onnxruntime.get_available_providers()


def _load() -> tuple[Json, Handler]:
    wide = Voice(sys.argv[1], threads_alone())
    narrow = wide if threads_alone() == 1 or _has_gpu() else Voice(sys.argv[1], 1)
    narrow.gain = wide.gain

    def do(job: Job) -> Message:
        return {}, (wide if job.alone else narrow).say(job.fields["text"]).pcm

    return {"rate": wide.rate}, do


if __name__ == "__main__":
    serve(_load)
