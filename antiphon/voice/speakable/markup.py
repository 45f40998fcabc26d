"""Takes markdown, links, a model's thinking and emoji out of a reply, a word at a time."""

import re
import unicodedata

from antiphon.voice.speakable.words import Word

_HIDING = re.compile(r"^(?:```|~~~)|<think>|\]\(")
_BULLET = re.compile(r"[-+*•–—]|>+|#+|\[[xX]\]")
_ITEM = re.compile(r"[*_]*(\d{1,3})[.)][*_]*")
_URL = re.compile(
    r"(?i)<?\b(?:https?://(?:www\.)?|www\.)(?:[^/@]*@)?([\w.-]*\w)\S*?>?(?=[.,;:!?)\]*_\"”»。！？，]*$|\]\()"
)
_SCHEME = re.compile(r"(?i)\bhttps?://")
_MARKS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"</?[a-z]+\d?/?>|:?-{3,}:?|:-+:?|-+:|={3,}|[•\u2190-\u21ff\u25a0-\u25ff\u2139\u2934\u2935\u3030]", " "),
        (r"\[\^\w+\]|!(?=\[)|(?<![^\W_])_+|_+(?![^\W_])|[\xad\ufe0e\ufe0f\u20e3]|^[:;]-?[()D]$", ""),
        (r"(?<=\d)\*(?=\d)", " × "),
        (r"#(?=\d)", "№"),
        (r"\|", ", "),
        (r"[‼⁉]", "!"),
        (r"−", "-"),
        (r"(?<=\d)~(?=\d)", "–"),
        # After `[[`, Piper would read phonemes.
        (r"[*`#~\[\]{}\\]", ""),
    )
]
_UNSPOKEN = ("So", "Sk", "Cc", "Cf", "Cn", "Co", "Cs")


class Markup:
    def __init__(self, *, verbatim: bool) -> None:
        """With `verbatim`, only marks are taken out, and never words."""
        self._verbatim = verbatim
        self._awaited = ""
        """What ends the code, thinking or link target that is being passed over."""
        self._brackets = 0
        self._in_margin, self._in_url = True, False
        self._next_items = {1}

    def remove(self, word: Word) -> str:
        """What is left of the word to say, which is often nothing."""
        if self._verbatim:
            return _without_marks(_SCHEME.sub("", word.text))
        if word.starts_line:
            self._in_margin = True
            self._awaited = "" if self._awaited == ")" else self._awaited
        if self._in_url and not word.after_space and word.text.isascii():
            return ""
        if self._in_margin and not self._awaited and self._is_marker(word):
            return ""
        text = self._shown(word.text)
        self._in_margin &= not text
        # The site's name stays, or "Go to https://…" would lead nowhere.
        text, urls = _URL.subn(r"\1", text)
        self._in_url = bool(urls)
        return _without_marks(text)

    def _is_marker(self, word: Word) -> bool:
        # "42." may be a whole answer, so only a number that starts or continues a list is a marker.
        if (item := _ITEM.fullmatch(word.text)) and int(item[1]) in self._next_items and not word.ends_line:
            self._next_items.add(int(item[1]) + 1)
            return True
        return bool(_BULLET.fullmatch(word.text))

    def _shown(self, text: str) -> str:
        shown = ""
        while text := self._after_hidden(text):
            if not (opening := _HIDING.search(text)):
                return shown + text
            shown, text = shown + text[: opening.start()], text[opening.end() :]
            if opening[0] == "](":
                self._awaited, self._brackets = ")", 1
            elif opening[0] == "<think>":
                self._awaited, shown = "</think>", f"{shown} " if shown else ""
            elif self._in_margin:
                self._awaited = opening[0]
        return shown

    def _after_hidden(self, text: str) -> str:
        if self._awaited == ")":
            for index, character in enumerate(text):
                self._brackets += (character == "(") - (character == ")")
                if not self._brackets:
                    self._awaited = ""
                    return text[index + 1 :]
            return ""
        if self._awaited:
            _, found, text = text.partition(self._awaited)
            self._awaited = "" if found else self._awaited
        return text


def _without_marks(text: str) -> str:
    for mark, replacement in _MARKS:
        text = mark.sub(replacement, text)
    return "".join(" " if unicodedata.category(c) in _UNSPOKEN and c not in "°№" else c for c in text).strip()
