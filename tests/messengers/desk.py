"""One app on every messenger at once, whose agent does as each message says, and the fakes that it talks to."""

import asyncio
import contextlib
import io
from collections import defaultdict

import aiohttp
import pytest
from PIL import Image

from antiphon import Agent, File, Server, tool
from antiphon.channels.messengers.amocrm import chats_api, salesbot
from antiphon.channels.messengers.telegram import bot
from antiphon.channels.messengers.voice_notes import _encoded
from antiphon.channels.messengers.whatsapp import number
from antiphon.server.messengers import hub
from antiphon.testing import ScriptedModel, ScriptedRecogniser
from tests.agents.scenes import assert_valid, calling
from tests.apps import scripted_speech, shop
from tests.conftest import Running
from tests.messengers.fake_amocrm import FakeAmoCrm
from tests.messengers.fake_telegram import FakeTelegram
from tests.messengers.fake_whatsapp import FakeWhatsApp
from tests.ports import free_port
from tests.server.api_client import KEY, api_of

SPEED = 20
GATHER_MS = 30


def picture():
    Image.new("RGB", (40, 30), "red").save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def text_of(message):
    text = message.get("text") or message["interactive"]["body"]["text"]
    return text if isinstance(text, str) else text["body"]


class Desk:
    """`replies` holds the agent's answers to particular messages. It repeats any other."""

    def __init__(self, telegram, whatsapp, amocrm):
        self.telegram, self.whatsapp, self.amocrm = self.fakes = telegram, whatsapp, amocrm
        self.ears, self.model = ScriptedRecogniser(), ScriptedModel(self._answer)
        self.replies, self.done = {}, defaultdict(list)

    def channels(self, **changes):
        telegram, whatsapp, amocrm = self.fakes
        known = {
            "web": {},
            "telegram": {"token": telegram.token, "api_base": telegram.url, "gather_ms": GATHER_MS},
            "whatsapp": {
                "phone_number_id": whatsapp.phone_number_id,
                "token": whatsapp.token,
                "app_secret": whatsapp.app_secret,
                "verify_token": "let-me-in",
                "api_base": f"{whatsapp.url}/v25.0",
                "gather_ms": GATHER_MS,
            },
            "amocrm": {key: getattr(amocrm, key) for key in ("channel_id", "secret", "bot_id", "account_id")}
            | {"api_base": amocrm.url},
            "salesbot": {"account": amocrm.url, "client_secret": amocrm.client_secret, "token": amocrm.access_token},
        }
        return {name: known[name] | own for name, own in changes.items()}

    def app(self, channels, **settings):
        """A run sends its input's `text` to `to`. `An offer.` is followed by a question."""

        @tool(confirm="Pay {{ args.amount }}?", bind={"payer": "{{ user.id }}"})
        async def pay(amount: int, payer: str, note: str = ""):
            self.done[payer].append(amount)
            return f"paid {amount}"

        @tool(confirm={"by": "operator", "text": "Refund it?"}, bind={"payer": "{{ user.id }}"})
        async def refund(amount: int, payer: str):
            self.done[payer].append(-amount)
            return f"refunded {amount}"

        @tool(read_only=True)
        async def export(name: str):
            return File(name, picture() if name.endswith(".png") else "a,b\n1,2\n")

        steps = {
            "which": {"branch": [{"when": "trigger.type == 'api'", "next": "what"}], "next": "clerk"},
            "what": {"branch": [{"when": "trigger.input.text == 'An offer.'", "next": "offer"}], "next": "tell"},
            "offer": {"send": "An offer.", "to": "{{ trigger.input.to }}", "start": "renew"},
            "renew": {"ask": "Renew your plan?", "next": "noted"},
            "noted": {"say": "Noted: {{ previous }}"},
            "tell": {"send": "{{ trigger.input.text }}", "to": "{{ trigger.input.to }}"},
        }
        agents = {"clerk": Agent(dialogue=True, tools=[pay, refund, export, "hand_to_operator", "end_call"])}
        defaults = {"start": "which", "agents": agents, "steps": steps, "speech": scripted_speech(self.ears)}
        return shop(self.model, channels=channels, **defaults | settings)

    def voice_note(self, *phrases, seconds=0.5):
        return _encoded([self.ears.audio(each, seconds=seconds) for each in phrases])

    async def start(self, stack, app, db="sqlite://", **options):
        """Its public URL has to be known before it listens, so a port is picked first."""
        port = free_port()
        self.server = Server([app], db=db, api_key=KEY, public_url=f"http://127.0.0.1:{port}", **options)
        await stack.enter_async_context(self.server)
        self.point_at(url := f"{await self.server.listen(port=port)}/apps/shop/")
        self.http = await stack.enter_async_context(aiohttp.ClientSession())
        self.running = running = Running(self.server, url, self.http, None)
        self.api = await api_of(running)

    def point_at(self, url):
        self.whatsapp.webhook = f"{url}whatsapp"
        self.amocrm.webhook, self.amocrm.salesbot_url = f"{url}amocrm/:scope_id", f"{url}salesbot"

    async def sessions(self, user):
        """Newest first."""
        return (await self.api("GET", "/sessions", params={"user": user}))["sessions"]

    async def events(self, user, kind, count=1):
        """Those of their latest session, once there are that many."""
        async with asyncio.timeout(30):
            while not (sessions := await self.sessions(user)):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            log = (await self.server._archive.session(sessions[0]["id"])).log
            await log.until(lambda: sum(event.type == kind for event in log.events) >= count)
        return [event for event in log.events if event.type == kind]

    async def question(self, person, user, count=1):
        """Their next message, once the server knows that it has arrived."""
        message = await person.next()
        await self.events(user, "receipt", count)
        return message

    async def audit(self, user, kind):
        entries = (await self.api("GET", f"/sessions/{(await self.sessions(user))[0]['id']}/audit"))["entries"]
        return [each for each in entries if each["kind"] == kind]

    def _answer(self, request):
        assert_valid(request)
        role, text = request.messages[-1]["role"], request.messages[-1]["content"]
        verb, _, rest = text.partition(" ")
        if request.output:
            return '{"answer": "other"}'
        if role == "tool":
            return f"Result: {text}"
        if text in self.replies:
            return self.replies[text]
        if verb in ("pay", "refund") and rest.isdecimal():
            return calling(verb, amount=int(rest))
        return calling("export", name=rest) if verb == "export" else f"You said: {text}"


@contextlib.asynccontextmanager
async def desk_with_fakes():
    """Yields it, with a stack for what is started. Both sides' rates are raised alike, to spare the tests the wait."""
    with pytest.MonkeyPatch.context() as patch:
        for module in (bot, number, chats_api, salesbot):
            for name in [name for name in vars(module) if name.startswith("PER_")]:
                patch.setattr(module, name, getattr(module, name) * SPEED)
        patch.setattr(hub, "FIRST_PAUSE_S", 0.01)
        async with contextlib.AsyncExitStack() as stack:
            kinds = FakeTelegram, FakeWhatsApp, FakeAmoCrm
            desk = Desk(*[await stack.enter_async_context(kind(SPEED)) for kind in kinds])
            desk.amocrm.url = desk.amocrm.url.replace("127.0.0.1", desk.amocrm.subdomain)
            yield desk, stack
