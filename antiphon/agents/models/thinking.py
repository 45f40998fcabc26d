"""Removes `<think>…</think>` from streamed text, wherever the pieces are cut."""

_OPEN, _CLOSE = "<think>", "</think>"


class Thinking:
    def __init__(self) -> None:
        self._awaited = _OPEN
        self._undecided = ""

    def remove(self, piece: str) -> str:
        """The text that is now known to lie outside the tags."""
        text, shown = self._undecided + piece, ""
        while self._awaited in text:
            before, _, text = text.partition(self._awaited)
            shown += self._outside(before)
            self._awaited = _CLOSE if self._awaited == _OPEN else _OPEN
        start = text.rfind("<")
        if start < 0 or not self._awaited.startswith(text[start:]):
            start = len(text)
        self._undecided = text[start:]
        return shown + self._outside(text[:start])

    def finish(self) -> str:
        """What looked like the start of a tag and was not."""
        return self._outside(self._undecided)

    def _outside(self, text: str) -> str:
        return text if self._awaited == _OPEN else ""
