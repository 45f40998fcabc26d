"""The Whisper worker: greedy decoding, with guards against loops and words made of noise."""

import ctypes
import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ctranslate2
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer

from antiphon.agents.models.protocol import Json
from antiphon.voice.audio import HEARING_RATE, Audio
from antiphon.voice.jobs import Handler, Job, Message, lanes, release_memory, serve, threads_alone
from antiphon.voice.whisper.doubts import FEW_WORDS, GUESS_BELOW, NO_SPEECH_ABOVE, SURE_ABOVE, bare_words
from antiphon.voice.whisper.encoding import Encoder
from antiphon.voice.whisper.loops import is_repetition, loop_start

_UNTIMED_S = 8
_TOKENS_A_SECOND, _SPARE_TOKENS = 10, 12
_MAX_TOKENS, _CONTEXT_TOKENS = 448, 80
# With no neighbours to go by, "five" is heard as "bye" and "four" as "or", unless Whisper is told to expect a digit.
_DIGITS = {"en": "One. Two. Three. Four. Five. Six. Seven. Eight. Nine. Zero."}
_ONE_WORD_S, _LIKELIER_BY = 1.5, 0.3
_PROCESSORS, _PR_SET_THP_DISABLE = Path("/proc/cpuinfo"), 41


@dataclass(frozen=True)
class _Reading:
    tokens: list[int]
    words: str
    looped: bool
    no_speech: bool
    score: float
    """The mean log-probability of its tokens."""


class Decoder:
    def __init__(self, folder: str, device: str, *, threads: int = 0, at_once: int = 1) -> None:
        precision = "int8" if device == "cpu" else "auto"
        self.model = WhisperModel(folder, device, compute_type=precision, cpu_threads=threads, num_workers=at_once)
        self._encoder = Encoder(self.model)
        self.transcribe(Audio(bytes(HEARING_RATE), HEARING_RATE), "en", [], "", lambda: False)

    def transcribe(
        self, speech: Audio, language: str, hints: list[str], context: str, called_off: Callable[[], bool]
    ) -> str:
        tokenizer = Tokenizer(self.model.hf_tokenizer, self.model.model.is_multilingual, "transcribe", language)
        # In long speech the decoder can skip whole sentences, unless it has to say when each was spoken.
        brief = speech.seconds <= _UNTIMED_S
        prompted = functools.partial(
            self.model.get_prompt, tokenizer, without_timestamps=brief, hotwords=", ".join(hints)
        )
        room = min(_CONTEXT_TOKENS, _MAX_TOKENS // 2 - len(prompted([])))

        def read(encoded: Any, after: str) -> _Reading:
            earlier = tokenizer.encode(f" {after}")[-room:] if after else []
            return self._read(encoded, prompted(earlier), tokenizer, speech.seconds)

        digits = _DIGITS.get(language, "") if speech.seconds <= _ONE_WORD_S else ""
        if room <= 0:  # The hints fill the prompt, so every reading would be the same.
            context = digits = ""
        for encoded in self._encoder.attempts(speech.samples):
            if called_off():
                return ""
            reading = _checked(functools.partial(read, encoded), context)
            if digits and reading.score < SURE_ABOVE and not _is_named(reading, " ".join([context, *hints])):
                primed = read(encoded, digits)
                likelier = primed.score > max(SURE_ABOVE, reading.score + _LIKELIER_BY)
                if likelier and set(primed.words.split()) <= set(bare_words(digits).split()):
                    reading = primed
            if reading.no_speech:
                return ""
            if not (reading.looped or is_repetition(reading.words)):
                break
        text: str = tokenizer.decode(reading.tokens[: loop_start(reading.tokens)]).strip()
        return text if any(character.isalnum() for character in text) else ""

    def _read(self, encoded: Any, prompt: list[int], tokenizer: Tokenizer, seconds: float) -> _Reading:
        # More tokens than a person can say in the time are a loop, and cost more than all the rest.
        allowed = min(_SPARE_TOKENS + round(seconds * _TOKENS_A_SECOND), _MAX_TOKENS // 2)
        [result] = self.model.model.generate(
            encoded,
            [prompt],
            beam_size=1,
            # CTranslate2 writes at most half of this, and no more than the prompt leaves.
            max_length=min(max(2 * allowed, len(prompt) + allowed), _MAX_TOKENS),
            return_scores=True,
            return_no_speech_prob=True,
        )
        written = result.sequences_ids[0]
        tokens = [token for token in written if token < tokenizer.eot]
        words, score = bare_words(tokenizer.decode(tokens)), result.scores[0]
        looped = len(written) >= allowed or loop_start(tokens) is not None
        no_speech = result.no_speech_prob > NO_SPEECH_ABOVE and may_be_noise(words, score)
        return _Reading(tokens, words, looped, no_speech, score)


def may_be_noise(words: str, score: float) -> bool:
    """Of a noise, Whisper makes a stock phrase or a wild guess. A whole sentence that is merely unsure was spoken."""
    return score < (SURE_ABOVE if len(words.split()) <= FEW_WORDS else GUESS_BELOW)


def _checked(read: Callable[[str], _Reading], context: str) -> _Reading:
    """Given a noise, Whisper carries its context on or copies from it, and that must not be taken for a "yes"."""
    reading = read(context)
    suspect = reading.looped or reading.words in bare_words(context)
    if not context or not (suspect or reading.score < SURE_ABOVE):
        return reading
    unaided = read("")
    return unaided if suspect or unaided.no_speech or reading.score < GUESS_BELOW else reading


def _is_named(reading: _Reading, text: str) -> bool:
    """Words such as "a" and "or" are in any text."""
    return len(reading.words.strip()) > 3 and reading.words in bare_words(text)


def _decoders(folder: str) -> tuple[Decoder, Decoder]:
    """For a job that is alone, and for one that is not. A model's threads are fixed when it loads."""
    if ctranslate2.get_cuda_device_count():
        try:
            return (decoder := Decoder(folder, "cuda", at_once=lanes())), decoder
        except RuntimeError as error:
            print(f"Whisper runs on the CPU, because CUDA failed: {error}", file=sys.stderr)
    narrow = Decoder(folder, "cpu", threads=1, at_once=lanes())
    release_memory()
    return Decoder(folder, "cpu", threads=threads_alone()) if threads_alone() > 1 else narrow, narrow


def _forgo_huge_pages_on_intel() -> None:
    """There MKL packs the weights sparsely into a gigabyte, all of which Linux would fill in, for no gain in speed."""
    if _PROCESSORS.exists() and "GenuineIntel" in _PROCESSORS.read_text():
        ctypes.CDLL(None).prctl(*map(ctypes.c_ulong, (_PR_SET_THP_DISABLE, 1, 0, 0, 0)))


def _load() -> tuple[Json, Handler]:
    _forgo_huge_pages_on_intel()
    wide, narrow = _decoders(sys.argv[1])

    def do(job: Job) -> Message:
        decoder, speech = wide if job.alone else narrow, Audio(job.payload, HEARING_RATE)
        return {"text": decoder.transcribe(speech, called_off=job.called_off.is_set, **job.fields)}, b""

    return {"languages": wide.model.supported_languages, "device": wide.model.model.device}, do


if __name__ == "__main__":
    serve(_load)
