"""The tools that the server itself provides: handoffs, `finish` and `ask_user`."""

import re

from antiphon.agents.models.protocol import Json

ASK_USER, FINISH, TRANSFER = "ask_user", "finish", "transfer_to_"


def is_builtin(name: str) -> bool:
    return name in (ASK_USER, FINISH) or name.startswith(TRANSFER)


def valid_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:64]


def one_text(name: str, description: str, *, required: bool = True) -> Json:
    """The parameters of a tool that takes one piece of text."""
    text = {"type": "string", "description": description} | ({"minLength": 1} if required else {})
    return {"type": "object", "properties": {name: text}} | ({"required": [name]} if required else {})
