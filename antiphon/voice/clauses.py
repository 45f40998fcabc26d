"""Cuts a reply into the pieces that are synthesised one at a time. The cuts do not depend on how it streamed."""

import re
import unicodedata
from dataclasses import dataclass

# A reply's opening is kept short, as the caller waits in silence while it is written and synthesised.
_OPENING_WORDS, _OPENING_MOST = 3, 8
_CLAUSE_WORDS, _CLAUSE_MOST = 10, 30
_MOST_CHARACTERS = 200

_WORD = re.compile(
    rf"\s*(\S{{1,{_MOST_CHARACTERS}}}?)(?:(?<=[^\W\d],)|(?<=[。！？，])|(?=\s)|(?<=\S{{{_MOST_CHARACTERS}}}))"
)
_STOP = re.compile(r"""[.!?…,;:—–。！？，]["'”’»)\]*_]*$""")
_NOT_A_STOP = re.compile(r"(?i)\W*(mr|mrs|ms|dr|prof|st|vs|e\.g|i\.e|ул|т\.е|[^\W\di])\.")
# Words that open a phrase, before which a speaker could breathe.
_JOINT = re.compile(
    "and|but|or|so|because|if|when|while|which|who|where|until|unless|although"
    "|to|for|with|from|at|in|on|by|about|after|before"
    "|и|но|а|или|чтобы|если|когда|который|в|на|с|для|по|из|до|после"
)


@dataclass(frozen=True)
class Clause:
    start: int
    end: int
    """Where it lies in the reply's text."""
    words: str
    """What is said for it."""


class Clauses:
    def __init__(self, language: str) -> None:
        self._language = language
        self._text = ""
        self._start = self._read = self._words = 0
        self._opened = False

    def add(self, piece: str) -> list[Clause]:
        self._text += piece
        found: list[Clause] = []
        while word := _WORD.match(self._text, self._read):
            enough, most = (_CLAUSE_WORDS, _CLAUSE_MOST) if self._opened else (_OPENING_WORDS, _OPENING_MOST)
            if self._words >= most or (self._words >= enough and _JOINT.fullmatch(word[1])):
                found += self._cut()
            self._read, self._words = word.end(), self._words + 1
            at_line_end = self._text.startswith(("\n", "\r"), self._read) and not word[1].endswith(",")
            if at_line_end or self._read - self._start > _MOST_CHARACTERS or self._ends_in_stop(word[1]):
                found += self._cut()
        return found

    def finish(self) -> list[Clause]:
        found = self.add(" ")
        return found + self._cut()

    def _ends_in_stop(self, word: str) -> bool:
        return bool(_STOP.search(word)) and not _NOT_A_STOP.fullmatch(word)

    def _cut(self) -> list[Clause]:
        clause = Clause(self._start, self._read, _speakable(self._text[self._start : self._read]))
        self._start, self._words = self._read, 0
        if not any(character.isalnum() for character in clause.words):
            return []
        self._opened = True
        return [clause]


def clauses_of(text: str, language: str) -> list[Clause]:
    clauses = Clauses(language)
    return clauses.add(text) + clauses.finish()


def _speakable(text: str) -> str:
    """Without emoji and markdown's marks, which would be read out, or `[[`, after which Piper reads phonemes."""
    text = re.sub(r"\]\(\S*\)|[*`#|~\[\]]", "", re.sub(r"(?m)^\s*[-•+>](?=\s)", "", text))
    kept = (c if c == "°" or unicodedata.category(c) not in ("So", "Sk", "Cc", "Cf", "Pc") else " " for c in text)
    return " ".join("".join(kept).replace("\ufe0f", "").split())
