"""Piper as a `Synthesiser`. It is under the GPL, and only its worker process imports it."""

from typing import Self

from antiphon.agents.weights.preparation import prepare
from antiphon.voice.audio import Audio
from antiphon.voice.worker import Worker

FILES = "antiphon.voice.piper.files:voice_file"


class Piper:
    def __init__(self, worker: Worker, rate: int) -> None:
        self._worker, self._rate = worker, rate

    @classmethod
    async def load(cls, voice: str) -> Self:
        worker = Worker("Piper", "antiphon.voice.piper.voicing", str(await prepare(FILES, voice)))
        return cls(worker, (await worker.start())["rate"])

    async def synthesise(self, text: str, *, within: float) -> Audio:
        _, pcm = await self._worker.run({"text": text}, within=within)
        return Audio(pcm, self._rate)

    async def close(self) -> None:
        await self._worker.close()
