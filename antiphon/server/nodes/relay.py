"""Carries a session's notices, such as a reply's words, from its holder to the nodes that its clients are on."""

import dataclasses
from typing import Any

from antiphon.agents.events import CallState, Caption, Delta, Event, Notice, Trouble
from antiphon.agents.log import Log
from antiphon.agents.models.protocol import Json

_KINDS: dict[str, type[Caption | CallState | Trouble]] = {"caption": Caption, "state": CallState, "error": Trouble}
# A character takes at most 12 bytes in a message.
_MOST_CHARACTERS = 600


class Relay:
    """A reply's words go with their offset, so that a node can join in the middle and be told the start."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._reply, self._length = "", 0

    def packed(self, item: Event | Notice) -> list[Json]:
        if isinstance(item, Delta):
            return self.words(item, self._length if item.reply == self._reply else 0)
        if not isinstance(item, Caption | CallState | Trouble):
            return []
        return [{name: text[-_MOST_CHARACTERS:] for name, text in dataclasses.asdict(item).items()}]

    def words(self, delta: Delta, offset: int) -> list[Json]:
        self._reply, self._length = delta.reply, offset + len(delta.text)
        return [
            {"type": "delta", "reply": delta.reply, "text": delta.text[at : at + _MOST_CHARACTERS], "at": offset + at}
            for at in range(0, len(delta.text), _MOST_CHARACTERS)
        ]

    def unpack(self, fields: dict[str, Any]) -> None:
        log = self._log
        if fields["type"] != "delta":
            log.announce(_KINDS[fields["type"]](**fields))
            return
        reply = fields["reply"]
        known = log.relayed.text if log.relayed and log.relayed.reply == reply else ""
        is_stored = any(getattr(each, "reply", None) == reply for each in log.standing.dialogue[-4:])
        if (new := words_after(len(known), fields)) and not is_stored:
            log.relayed = Delta(reply, known + new)
            log.announce(Delta(reply, new))


def words_after(known: int, delta: Json) -> str:
    """What a relayed delta adds to that many characters of its reply. Nothing, if some are missing in between."""
    return delta["text"][known - delta["at"] :] if delta["at"] <= known else ""
