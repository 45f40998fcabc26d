"""The log of `antiphon serve`, as text or as JSON. A program that embeds the server keeps its own."""

import json
import logging
import os
import re
import sys
import threading
from collections.abc import Mapping
from datetime import UTC, datetime
from urllib.parse import unquote

from antiphon.agents import child
from antiphon.agents.app.settings import Settings
from antiphon.agents.concern import concerned
from antiphon.server.monitoring import blanking

FORMATS, LEVELS = ("text", "json"), ("debug", "info", "warning", "error")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_PASSWORD = re.compile(r"://[^:/@]*:(.*)@")


class _Lines(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json, self.secrets, self.node = as_json, blanking.Secrets(), dict[str, str]()

    def format(self, record: logging.LogRecord) -> str:
        try:
            message = record.getMessage()
        except Exception:  # Or logging would print the arguments as they are.
            message = f"{record.msg} (its arguments do not fit)"
        texts = {"message": message.rstrip()}
        if record.exc_info and record.exc_info[0]:
            texts["exception"] = self.formatException(record.exc_info)
        texts = {name: self.secrets.blanked(text) for name, text in texts.items()}
        fields = {**_about(record), **self.node}
        if self._as_json:
            time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            return json.dumps({"time": time, "level": record.levelname.lower(), "logger": record.name} | fields | texts)
        about = f"[{' '.join(f'{name}={value}' for name, value in fields.items())}] " if fields else ""
        text = _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], about + "\n".join(texts.values()))
        # Only the first line of an entry begins at the margin, so no text within one can pass for another.
        return f"{self.formatTime(record)} {record.levelname} {text}".replace("\n", "\n    ")


_lines: _Lines | None = None


def set_up(form: str, level: str, db: str) -> None:
    """Libraries stay at warnings: below that they log whole requests, with users' words."""
    global _lines
    _lines, number = _Lines(as_json=form == "json"), logging.getLevelNamesMapping()[level.upper()]
    _lines.secrets.add(blanking.in_variables(os.environ))
    passwords = [unquote(each) for each in _PASSWORD.findall(db)]
    _lines.secrets.add(each for each in passwords if not (each.isalpha() and each.islower()))  # Such as `postgres`.
    (handler := logging.StreamHandler()).setFormatter(_lines)
    logging.basicConfig(handlers=[handler], level=max(number, logging.WARNING))
    logging.getLogger("antiphon").setLevel(number)
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # Or it would print its own lines, in its own way.
    logging.captureWarnings(True)
    own = logging.getLogger("antiphon")
    sys.excepthook = lambda _kind, error, _stack: own.critical("The server has failed", exc_info=error)
    threading.excepthook = lambda failure: own.error("A thread has failed", exc_info=failure.exc_value)
    # In a terminal, children keep it for their progress bars.
    child.errors_are_logged = form == "json" or not (sys.stderr and sys.stderr.isatty())


def keep_out(settings: Settings, variables: Mapping[str, str] = {}) -> None:
    """The secrets among those never reach the log."""
    if _lines:
        _lines.secrets.add([*blanking.in_settings(settings), *blanking.in_variables(variables)])


def name_node(node: int) -> None:
    if _lines and node:
        _lines.node = {"node": str(node)}


def _about(record: logging.LogRecord) -> Mapping[str, str]:
    """A line that begins by naming a session is about that one, whatever work it came from."""
    fields = concerned()
    if isinstance(record.msg, str) and record.msg.startswith("Session %s") and isinstance(record.args, tuple):
        named = next(map(str, record.args), "")
        return fields if fields.get("session") == named else {"session": named}
    return fields
