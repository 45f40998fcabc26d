"""Keeps the audio of phrases that never change, such as a greeting or a filler."""

from antiphon.voice.audio import Audio
from antiphon.voice.engines import Synthesiser


class Rehearsed:
    def __init__(self, synthesiser: Synthesiser, kept: dict[str, Audio]) -> None:
        self._synthesiser, self._kept = synthesiser, kept

    async def synthesise(self, text: str, *, within: float) -> Audio:
        return self._kept.get(text) or await self._synthesiser.synthesise(text, within=within)
