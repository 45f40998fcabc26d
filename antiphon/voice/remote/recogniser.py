"""`/audio/transcriptions` as a `Recogniser`, with a second look at words that the context may have made of noise."""

import io
import json
import statistics
import wave
from collections.abc import Sequence

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.voice.audio import Audio
from antiphon.voice.remote.endpoint import AudioEndpoint, RefusedError
from antiphon.voice.whisper.doubts import FEW_WORDS, GUESS_BELOW, NO_SPEECH_ABOVE, SURE_ABOVE, bare_words
from antiphon.voice.whisper.loops import loop_start

# Whisper reads 224 tokens of a prompt, and some providers refuse more.
_HINTS_BYTES, _CONTEXT_BYTES = 500, 300


class _Part(BaseModel):
    """One of Whisper's segments, or one of a GPT model's tokens."""

    score: float | None = Field(default=None, validation_alias=AliasChoices("avg_logprob", "logprob"))
    no_speech_prob: float | None = None


class _Reading(BaseModel):
    text: str
    parts: list[_Part] | None = Field(default=None, validation_alias=AliasChoices("segments", "logprobs"))

    @property
    def score(self) -> float | None:
        scores = [part.score for part in self.parts or [] if part.score]  # Some servers put 0 for "unknown".
        return statistics.fmean(scores) if scores else None

    @property
    def speech(self) -> str:
        """Nothing for a noise, and no more than the first round of a loop."""
        quiet = self.parts and all((part.no_speech_prob or 0) > NO_SPEECH_ABOVE for part in self.parts)
        if (quiet and (self.score or GUESS_BELOW) < SURE_ABOVE) or not bare_words(self.text).strip():
            return ""
        words = self.text.split()
        return " ".join(words[: loop_start([hash(bare_words(word)) for word in words])])


class RemoteRecogniser:
    def __init__(
        self, endpoint: AudioEndpoint, model: str, language: str, hints: Sequence[str], extra_body: Json
    ) -> None:
        self._endpoint = endpoint
        self._fields: Json = {"model": model, "response_format": "json"}
        self._hints = ""
        if model.startswith("gpt-transcribe"):
            self._fields |= {"languages[]": [language], "keywords[]": list(hints)}
        else:
            self._fields["language"] = language
            self._hints = ", ".join(hints).encode()[:_HINTS_BYTES].decode(errors="ignore")
        self._for_scores: Json = {"include[]": "logprobs"} if "gpt-" in model else {"response_format": "verbose_json"}
        self._extra_body = {
            f"{key}[]" if isinstance(value, list) else key: json.dumps(value) if isinstance(value, dict) else value
            for key, value in extra_body.items()
        }

    async def recognise(self, speech: Audio, *, context: str) -> str:
        wav = _wav(speech)
        context = context.encode(errors="ignore")[-_CONTEXT_BYTES:].decode(errors="ignore")
        reading = await self._read(wav, context)
        if not (context and (text := reading.speech)):
            return reading.speech
        # Given a noise, Whisper carries its context on or copies from it, and that must not be taken for a "yes".
        score = reading.score
        suspect = bare_words(text) in bare_words(context) or (
            len(text.split()) <= FEW_WORDS if score is None else score < GUESS_BELOW
        )
        if not suspect and (score is None or score >= SURE_ABOVE):
            return text
        unaided = (await self._read(wav, "")).speech
        return unaided if suspect or not unaided else text

    async def _read(self, wav: bytes, context: str) -> _Reading:
        prompt = ". ".join(filter(None, [self._hints, context]))
        fields = self._fields | ({"prompt": prompt} if prompt else {})
        for_scores = self._for_scores
        try:
            return await self._post(wav, fields | for_scores)
        except RefusedError:
            if not for_scores:
                raise
        reading = await self._post(wav, fields)
        self._for_scores = {}  # Only now is it known that nothing else was at fault.
        return reading

    async def _post(self, wav: bytes, fields: Json) -> _Reading:
        file = {"file": ("speech.wav", wav, "audio/wav")}
        body = await self._endpoint.post("audio/transcriptions", data=fields | self._extra_body, files=file)
        try:
            return _Reading.model_validate_json(body)
        except ValidationError:
            raise AntiphonError("speech_failed", "The speech endpoint's answer is not a transcription.") from None


def _wav(speech: Audio) -> bytes:
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, speech.rate, 0, "NONE", ""))
        writer.writeframes(speech.pcm)
    return file.getvalue()
