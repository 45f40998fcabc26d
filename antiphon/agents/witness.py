"""What a session tells of its work as it does it, for metrics, traces and logs."""

import contextlib
from collections.abc import Awaitable, Sequence
from typing import TYPE_CHECKING

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Event, ToolChanged

if TYPE_CHECKING:
    from antiphon.agents.draft import Draft
    from antiphon.agents.flow.calls import Call
    from antiphon.agents.meter import Use


class Witness:
    """This one notes nothing. Only the server that does the work tells its own, and none may wait or raise.

    Times are by the loop's clock.
    """

    def at_work(self) -> contextlib.AbstractContextManager[object]:
        return contextlib.nullcontext()

    def replying(self, offered: "Draft | None") -> contextlib.AbstractContextManager[object]:
        return self.at_work()

    def on_call(self) -> contextlib.AbstractContextManager[object]:
        return self.at_work()

    async def running(self, call: "Call", run: Awaitable[ToolChanged]) -> ToolChanged:
        return await run

    def used(self, use: "Use") -> None: ...

    def stored(self, events: Sequence[Event], seconds: float) -> None: ...

    def failed(self, error: AntiphonError) -> None:
        """A reply did, or one of its steps."""

    def drafted(self, draft: "Draft") -> None:
        """Before the caller's turn was known to be over."""

    def answering(self, draft: "Draft") -> None:
        """The reply has adopted it."""

    def barged_in(self, *, audible: bool) -> None: ...

    def turn_ended(self, silent_since: float) -> None: ...

    def became_audible(self, draft: "Draft", silent_since: float) -> None:
        """It is the first answer to a caller's turn, and has its `timing`."""
