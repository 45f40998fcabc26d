"""What the server's operator lets apps from the console use of the host."""

import os
import re
import shlex
from pathlib import Path
from typing import Annotated

from antiphon.agents.app.settings import Settings, checked
from antiphon.agents.fence import Fence, Opening

_FUNCTION = re.compile(r"(/.+\.py|(?!.*\.py:)[\w.]+):\w+")
_MODEL = re.compile(r"/.+|\w[\w./-]*")


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return []


class Allowed(Settings):
    """Each entry is open to every company."""

    addresses: list[Annotated[str, checked(Opening.parse, "should be like 10.0.0.0/8, 10.0.0.5:8000 or crm.lan")]] = []
    """Private addresses, networks and hosts' names, each with or without a port."""
    variables: list[Annotated[str, checked(str.isidentifier, "should be a variable's name, without ${ }")]] = []
    """Environment variables. Whoever can edit an app can then learn their values."""
    python: list[
        Annotated[str, checked(_FUNCTION.fullmatch, "should be like shop.tools:balance or /srv/tools.py:balance")]
    ] = []
    """Functions, for a tool's `python` and `prepare`."""
    commands: list[Annotated[str, checked(_words, "should be a whole command line, quoted as for a shell")]] = []
    """MCP servers, each as its whole command line."""
    paths: list[Annotated[str, checked(os.path.isabs, "should be a full path, such as /srv/documents")]] = []
    """Files, and folders with all that is in them."""
    models: list[Annotated[str, checked(_MODEL.fullmatch, "should be a name on the hub, or a full path")]] = []
    """Models, voices and taggers that run on this host, besides the default ones."""

    @property
    def fence(self) -> Fence:
        return Fence(tuple(filter(None, map(Opening.parse, self.addresses))))

    def has_command(self, words: list[str]) -> bool:
        return words in map(_words, self.commands)

    def has_path(self, text: str) -> bool:
        """The disk is looked at only under a listed path, for a link that leads out of it."""
        if "\0" in text or ".." in (path := Path(text)).parts:
            return False
        return any(
            path.is_relative_to(listed) and Path(os.path.realpath(path)).is_relative_to(os.path.realpath(listed))
            for listed in self.paths
        )
