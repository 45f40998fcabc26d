"""Whisper as a `Recogniser`, run by a worker that all apps with the same model share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from antiphon.agents.errors import AntiphonError
from antiphon.agents.weights.preparation import prepare
from antiphon.voice.audio import Audio
from antiphon.voice.worker import Worker

FILES = "antiphon.voice.whisper.files:whisper_folder"


@dataclass(frozen=True)
class Whisper:
    worker: Worker
    languages: Sequence[str]

    @classmethod
    async def load(cls, source: str) -> Self:
        worker = Worker("Whisper", "antiphon.voice.whisper.decoding", str(await prepare(FILES, source)))
        return cls(worker, (await worker.start())["languages"])

    def recogniser(self, language: str, hints: Sequence[str] = ()) -> "WhisperRecogniser":
        if language not in self.languages:
            raise AntiphonError("bad_settings", f"This Whisper model does not know the language `{language}`.")
        return WhisperRecogniser(self.worker, language, hints)

    async def close(self) -> None:
        await self.worker.close()


@dataclass(frozen=True)
class WhisperRecogniser:
    worker: Worker
    language: str
    hints: Sequence[str]

    async def recognise(self, speech: Audio, *, context: str = "") -> str:
        job = {"language": self.language, "hints": list(self.hints), "context": context}
        answer, _ = await self.worker.run(job, speech.pcm)
        return str(answer["text"])
