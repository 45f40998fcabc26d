"""What the server needs from each way of reaching the telephone network."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from aiohttp import web

from antiphon.channels.served import Served
from antiphon.voice.line import Line

Handler = Callable[[web.Request, Served], Awaitable[web.StreamResponse]]


@dataclass(frozen=True)
class Parties:
    caller: str
    """Empty if it is withheld."""
    dialled: str
    id: str
    """The carrier's own name for the call."""


class NotReachedError(Exception):
    """`unknown` means that the call may have been placed. The cause is shown to the API's user."""

    def __init__(
        self, outcome: Literal["busy", "no_answer", "voicemail", "failed", "unknown"], cause: str = ""
    ) -> None:
        super().__init__(outcome, cause)
        self.outcome, self.cause = outcome, cause


class PhoneLine(Line):
    """Its carrier ends the real call once `closed` is set, unless the caller has been transferred."""

    has_text = False
    reached_voicemail = False
    """Set it and hang up, if the carrier finds out after the answer."""
    transferred_late = False
    """Set it and hang up, if a transfer succeeds after `transfer` has given it up."""

    @property
    def ending(self) -> str:
        """The outcome of a session that ends because this has closed."""
        return "transferred" if self.transferred_late else "hung_up"


class Carrier:
    """One is made for a server, whether or not an app lists its channel. It serves the apps that do."""

    channel: str
    """Its key in an app's `channels`."""
    can_dial = False

    def routes(self) -> Sequence[tuple[str, str, Handler]]:
        """Each has a method, and a path under `/apps/{name}`. A handler may raise `AntiphonError`."""
        return ()

    async def start(self) -> None:
        """Called once, when the server begins to listen. Raises `AntiphonError` with `bad_settings` if it cannot."""

    def pending(self) -> dict[str, str]:
        """What keeps it from taking calls now, and why, for `/readyz`."""
        return {}

    @property
    def busy(self) -> bool:
        """Whether it has a call, be it only announced or on its way to the overflow."""
        return False

    def whereabouts(self, served: Served, root: str) -> str:
        """A line for the operator on where the app's calls come in. `root` is the app's URL, ending in a slash."""
        raise NotImplementedError

    def own_number(self, served: Served) -> str:
        """The one that the app's outbound calls come from, if it is known."""
        return ""

    def check_can_dial(self, served: Served) -> None:
        """Raises `AntiphonError` with `bad_settings` if a setting that `dial` needs is missing."""

    async def dial(self, served: Served, to: str) -> PhoneLine:
        """Return once it is answered and audio flows, or raise `NotReachedError`. Cancelling ends the attempt.

        It rings for the app's `phone.ring_s`, and is never placed twice.
        """
        raise NotImplementedError

    async def close(self) -> None:
        """Called after the calls have been hung up; perhaps more than once, or without `start`."""
