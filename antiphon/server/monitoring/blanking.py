"""Blanks secrets out of a line of the log: those that the server has been given, and whatever is shaped like one."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from antiphon.agents.app.settings import MASK, Settings
from antiphon.agents.tools.concealment import concealed, long_enough

_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|HEADERS)$", re.IGNORECASE)
# What comes before the secret is a group, which stays.
_SHAPES = re.compile(
    r"""(://[^\s:/@]{0,200}:)[^\s/]{1,500}(?=@)
    | (\b(?i:bearer|basic)\ )(?=[A-Za-z]{0,500}[\d_+/=~-])[\w.~+/=-]{8,}
    | ((?i:key|token|secret|password|signature)=)[^\s&"']+
    | (/bot)\d+(?::|%3A)[\w-]+
    | \bak_[0-9a-f]{48}
    | (?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]+""",
    re.VERBOSE,
)


class Secrets:
    def __init__(self) -> None:
        self._clues: dict[str, str] = {}
        """For each, its longest run of letters and digits, which no encoding changes."""

    def add(self, secrets: Iterable[str | None]) -> None:
        """They are kept when they are replaced, since work in progress may still hold them."""
        new = {each: max(re.findall("[A-Za-z0-9]*", each), key=len) for each in long_enough(secrets)}
        self._clues = self._clues | new  # Another thread may be reading it.

    def blanked(self, text: str) -> str:
        text = concealed(text, [secret for secret, clue in self._clues.items() if clue in text])
        return _SHAPES.sub(lambda found: "".join(filter(None, found.groups())) + "[secret]", text)


def in_settings(settings: Settings) -> Iterator[str]:
    """Those that are masked when it is stored. Of a header such as `Token abc`, also the last word."""

    def masked(plain: Any, stored: Any) -> Iterator[str]:
        if isinstance(plain, str) and stored == MASK:
            yield from (plain, plain.rpartition(" ")[2])
        elif isinstance(plain, dict) and isinstance(stored, dict):
            for key in plain.keys() & stored.keys():
                yield from masked(plain[key], stored[key])
        elif isinstance(plain, list) and isinstance(stored, list):
            for pair in zip(plain, stored, strict=False):
                yield from masked(*pair)

    plain, stored = (settings.model_dump(mode=mode, exclude_unset=True, warnings=False) for mode in ("python", "json"))
    return masked(plain, stored)


def in_variables(variables: Mapping[str, str]) -> Iterator[str]:
    """Of a list of headers, each by itself: OpenTelemetry logs one that it cannot read."""
    for name, value in variables.items():
        if _SECRET_VARIABLE.search(name):
            yield from map(str.strip, value.split(",") if name.upper().endswith("HEADERS") else [value])
