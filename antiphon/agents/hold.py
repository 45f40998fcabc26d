"""A server's right to move a session on: to reply, to run its tools and to keep its time."""

import contextlib
from collections.abc import AsyncIterator, Callable

from antiphon.agents.errors import AntiphonError


class HoldLostError(AntiphonError):
    def __init__(self) -> None:
        super().__init__("session_conflict", "Another server has taken this session over. Try again.")


class Hold:
    """As it is here, for a lone server, it is always held. Where there are several, one has it while it works.

    The others may still store what a person does, such as a decision, and the holder then acts on it.
    """

    mine = True
    shared = False
    """Whether other servers are expected to write."""

    @property
    def may_reply(self) -> bool:
        """False also while it is being passed on."""
        return True

    def fence(self) -> int | None:
        """The node that must still be the holder for a write to be stored, if any. Raises `HoldLostError`."""
        return None

    def lose(self) -> None:
        """The store has refused a write for that reason."""

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Round each thing that a person does. It begins with the log up to date, and with the hold if that is free."""
        yield

    async def hush(self, is_needed: Callable[[], object]) -> None:
        """Within a turn: have the holder stop its reply, and begin no other until the turn is over."""

    def seek(self) -> None:
        """There is work to do, so take the hold when it is free, and then wake the session."""

    def review(self) -> None:
        """Let go of it, if nothing is in progress."""
