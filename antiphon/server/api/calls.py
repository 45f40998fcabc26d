"""The API's operations on outbound calls."""

import hashlib
from collections.abc import Sequence

from aiohttp import web

from antiphon.agents.app.phone import number_to_dial, plain_number
from antiphon.agents.app.settings import suggestion
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Event, VarsGiven
from antiphon.channels.served import Served
from antiphon.channels.telephone.carrier import Carrier
from antiphon.channels.telephone.switchboard import Switchboard
from antiphon.server.api import bodies
from antiphon.server.api.operations import IDEMPOTENCY_KEY, Operation
from antiphon.server.archive import Archive, call_of, trigger_of


class CallsApi:
    def __init__(self, archive: Archive, switchboard: Switchboard, carriers: Sequence[Carrier]) -> None:
        self._archive, self._switchboard, self._carriers = archive, switchboard, carriers

    def operations(self) -> list[Operation]:
        return [
            Operation(
                "POST",
                "/apps/{app}/calls",
                self.place_call,
                bodies.Call,
                202,
                bodies.NewCall,
                keyed="required",
                needs="talk",
            ),
            Operation("GET", "/calls/{call}", self.read_call, bodies.Call, needs="review"),
        ]

    async def place_call(self, request: web.Request, body: bodies.NewCall) -> bodies.Call:
        """Have the app call a number.

        The same key again gives the same call, whatever came of it, and dials nothing. With another body it is refused.
        """
        archive, served, to = self._archive, self._archive.served(request.match_info["app"]), plain_number(body.to)
        # The key decides the session's id, so the database lets only one request store it.
        key = f"call/{archive.company}/{served.app.name}/{request.headers[IDEMPOTENCY_KEY]}"
        call_id = hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()[:32]
        refusal: AntiphonError | None = None
        if not await archive.store.load_session(archive.company, call_id):
            try:
                number_to_dial(served.app.phone, to)
                carrier = self._carrier(served, body.channel)
                await self._switchboard.check_ready(served)
                await self._switchboard.place(served, carrier, to, body.vars, call_id)
            except AntiphonError as error:
                refusal = error  # It does not stand if a twin of this request has got there meanwhile.
        events = await archive.store.read(archive.company, call_id)
        if not (call := call_of(call_id, events)):
            raise refusal or AntiphonError("unknown_session", "The call has been deleted.")
        if call.to != to or not _asks_the_same(body, events):
            raise AntiphonError("key_reused", "That `Idempotency-Key` has been used for another call.")
        return call

    async def read_call(self, request: web.Request) -> bodies.Call:
        """See how far an outbound call has got, and what came of it."""
        record = await self._archive.record(request.match_info["call"])
        if not (call := call_of(record.id, await self._archive.store.read(self._archive.company, record.id))):
            raise AntiphonError("unknown_session", "That session is not an outbound call's.")
        return call

    def _carrier(self, served: Served, wanted: str | None) -> Carrier:
        able = {
            each.channel: each
            for each in self._carriers
            if each.can_dial and getattr(served.app.channels, each.channel)
        }
        if not (carrier := able.get(wanted or next(iter(able), ""))) or (not wanted and len(able) > 1):
            raise AntiphonError(
                "bad_frame", f"`channel` should be one of the app's that can dial; {suggestion('', able)}"
            )
        carrier.check_can_dial(served)
        return carrier


def _asks_the_same(body: bodies.NewCall, events: Sequence[Event]) -> bool:
    given = next((event.vars for event in events[:1] if isinstance(event, VarsGiven)), {})
    return given == body.vars and body.channel in (None, trigger_of(events)["channel"])
