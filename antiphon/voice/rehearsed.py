"""Keeps the audio of phrases that never change, such as a greeting or a filler."""

from collections.abc import Iterable
from typing import Self

from antiphon.voice.audio import Audio
from antiphon.voice.clauses import clauses_of
from antiphon.voice.engines import Synthesiser


class Rehearsed:
    def __init__(self, synthesiser: Synthesiser, kept: dict[str, Audio]) -> None:
        self._synthesiser, self._kept = synthesiser, kept

    @classmethod
    async def of(cls, synthesiser: Synthesiser, phrases: Iterable[str], language: str) -> Self:
        clauses = dict.fromkeys(clause.words for phrase in phrases for clause in clauses_of(phrase, language))
        return cls(synthesiser, {words: await synthesiser.synthesise(words, within=5) for words in clauses})

    async def synthesise(self, text: str, *, within: float) -> Audio:
        return self._kept.get(text) or await self._synthesiser.synthesise(text, within=within)
