"""An app that a caller steers by the keypad, on a server that a fake carrier calls."""

import asyncio
import re
import uuid

from antiphon.testing import ScriptedModel, ScriptedRecogniser, ScriptedSynthesiser
from tests.agents.scenes import calling
from tests.apps import scripted_speech, shop
from tests.channels.fake_asterisk import SECRET, FakeAsterisk
from tests.channels.fake_twilio import PUBLIC_URL
from tests.client import eventually

SALES, DESK, OVERFLOW = "+15550111", "sip:desk@pbx.example", "+15550122"
GOODBYE, PACE = "Thank you for calling, and goodbye.", 60
STORY = "Once upon a time there was a town by the sea. " * 30


def _answer(request):
    keys = re.match(r"\[Keys pressed: (\d)", request.messages[-1]["content"])
    return {
        "5": asyncio.Event(),
        "6": STORY,
        "7": ["Hold on.", calling("transfer_call", destination="sales")],
        "8": ["Hold on.", calling("transfer_call", destination="desk")],
        "9": [GOODBYE, calling("end_call")],
    }.get(keys and keys[1], "I see.")


class Office:
    def __init__(self, serve, carrier):
        self._serve, self.carrier = serve, carrier
        self.model, self.ears = ScriptedModel(_answer), ScriptedRecogniser()

    def app(self, channel=None, phone=None, **settings):
        if isinstance(self.carrier, FakeAsterisk):
            channels = {"asterisk": {"secret": SECRET} | (channel or {})}
        else:
            channels = {"twilio": self.carrier.settings | (channel or {})}
        transfers = {"sales": {"to": SALES}, "desk": {"to": DESK}}
        return shop(
            self.model,
            agents={"clerk": {"goal": "Help", "dialogue": True, "tools": ["transfer_call", "end_call"]}},
            speech=scripted_speech(self.ears, ScriptedSynthesiser(characters_per_second=PACE)),
            phone={"transfers": transfers, "outbound": {"prefixes": ["+1555"]}} | (phone or {}),
            channels=channels,
            **settings,
        )

    async def open(self, lines=10, host=None, public_url=PUBLIC_URL, **settings):
        config = {"limits": {"calls": lines}, "asterisk": {"port": getattr(self.carrier, "port", 0)} | (host or {})}
        self.running = await self._serve(self.app(**settings), config=config, public_url=public_url, api_key="key")
        await self.running.server.ready()
        self.carrier.root = self.running.root
        self._tasks = asyncio.all_tasks()

    async def connected(self, **options):
        call = self.carrier.ring(**options)
        await call.until("stream")
        return call

    async def told(self, text):
        """Until the model has been sent a message that holds it."""
        await eventually(lambda: any(text in each.messages[-1]["content"] for each in self.model.requests))

    async def api(self, path, body=None):
        headers = {"Authorization": "Bearer key", "Connection": "close", "Idempotency-Key": uuid.uuid4().hex}
        url, method = f"{self.running.root}/api/v1/{path}", "GET" if body is None else "POST"
        async with self.running.http.request(method, url, json=body, headers=headers) as response:
            return await response.json()

    async def sessions(self):
        """Oldest first, once no call has left anything behind."""
        await self.is_idle()
        return [await self.api(f"sessions/{each['id']}") for each in reversed((await self.api("sessions"))["sessions"])]

    async def outcomes(self):
        return [each["outcome"] for each in await self.sessions()]

    async def ended(self):
        """Why the one session did, whatever else is going on."""
        async with asyncio.timeout(30):
            while True:
                for each in (await self.api("sessions"))["sessions"]:
                    if outcome := (await self.api(f"sessions/{each['id']}"))["outcome"]:
                        return outcome
                await asyncio.sleep(0.02)

    async def is_idle(self):
        """A line, and so its ticket, is held for as long as its task."""
        await eventually(lambda: asyncio.all_tasks() <= self._tasks | {asyncio.current_task()})
