"""Reads JSON from outside into values that can be stored and sent again."""

import json
import re
from typing import Any

from pydantic_core import from_json

_FENCED = re.compile(r"```\w*+\s*+(.*)```", re.DOTALL)


def read_json(text: str | bytes) -> Any:
    """Raises `ValueError`, also for a number such as 1e999, which the parser would take for infinity."""
    value = from_json(text.encode(errors="replace") if isinstance(text, str) else text, allow_inf_nan=False)
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        raise ValueError("a number in it is too large") from None
    return value


def unfenced(text: str) -> str:
    """Models often put their JSON in a Markdown block of code."""
    return fenced[1] if (fenced := _FENCED.fullmatch(text.strip())) else text


def paired(text: str) -> str:
    """JSON writes an emoji as two escapes, which a parser or a stream may leave apart. A lone half becomes U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
