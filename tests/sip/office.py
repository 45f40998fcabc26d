"""An app on SIP that a caller steers by words or keys, and the server that it runs on."""

import asyncio
import re
import uuid
from pathlib import Path

import numpy as np

from antiphon import Agent, App, Audio
from antiphon.testing import ScriptedModel, ScriptedRecogniser, ScriptedSynthesiser
from tests.agents.scenes import calling
from tests.apps import scripted_speech
from tests.sip.waiting import until

NUMBER, CALLER, SALES, OVERFLOW = "+15550100", "+15550123", "+15550111", "+15550122"
TRUNK = {"numbers": [NUMBER], "allow": ["127.0.0.1"]}
STORY = "Once upon a time there was a town by the sea. " * 60
AGENT_HZ = 220


def _answer(request):
    said = re.sub(r"\[Keys pressed: (.*)\]", r"\1", request.messages[-1]["content"])
    return {
        "6": STORY,
        "7": ["Hold on.", calling("transfer_call", destination="sales")],
        "9": ["Goodbye.", calling("end_call")],
    }.get(said, "I see, thank you.")


def app(sip, *, name="shop", model=None, ears=None, phone=None, **settings):
    """6 has it tell a long story, 7 transfer the caller to `sales`, and 9 hang up."""
    phone = {"outbound": {"prefixes": ["+1555"]}} | (phone or {})
    tools = ["end_call", *(["transfer_call"] if "transfers" in phone else [])]
    defaults = {"speech": scripted_speech(ears, ScriptedSynthesiser(characters_per_second=40))}
    return App(
        name=name,
        models={"default": model or ScriptedModel(_answer)},
        agents={"clerk": Agent(goal="Help", dialogue=True, tools=tools)},
        channels={"sip": sip},
        phone=phone,
        **defaults | settings,
    )


def sales(to=SALES, **phone):
    return {"transfers": {"sales": {"to": to}}, **phone}


def seconds_of(hertz, audio):
    """For how long that tone is in the audio."""
    size = audio.rate // 20
    windows = audio.samples[: len(audio.samples) // size * size].reshape(-1, size)
    peaks = np.abs(np.fft.rfft(windows[windows.std(axis=1) > 0.02])).argmax(axis=1) * 20
    return np.count_nonzero(abs(peaks - hertz) <= 20) / 20


def tone(hertz, seconds=1.0):
    return Audio.from_samples(0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * 8000)) / 8000), 8000)


async def hears(party, hertz=AGENT_HZ, seconds=0.25):
    """Until a softphone or a bare peer has heard that much of the tone in all."""
    await until(lambda: seconds_of(hertz, party.heard()) >= seconds)


def sip_process(parent="self"):
    """Its folder under /proc."""
    for children in Path(f"/proc/{parent}/task").glob("*/children"):
        for pid in children.read_text().split():
            if b"channels.sip.process" in Path(f"/proc/{pid}/cmdline").read_bytes():
                return Path(f"/proc/{pid}")
    return None


class Office:
    def __init__(self, start, http, port):
        self._start, self._http, self.port = start, http, port
        self.model, self.ears = ScriptedModel(_answer), ScriptedRecogniser()
        self.uri = f"sip:{NUMBER}@127.0.0.1:{port}"

    async def open(self, sip=None, *, others=(), host=None, lines=60, **settings):
        """`sip` is added to the settings of a trunk, unless it has a `user`."""
        sip = sip if sip and "user" in sip else TRUNK | (sip or {})
        config = {"sip": {"port": self.port} | (host or {}), "limits": {"calls": lines}}
        apps = [app(sip, model=self.model, ears=self.ears, **settings), *others]
        self.server, self.root, self.close = await self._start(apps, config=config, api_key="key")

    async def get(self, path, body=None):
        headers = {"Authorization": "Bearer key", "Connection": "close", "Idempotency-Key": uuid.uuid4().hex}
        async with self._http.request(
            "POST" if body else "GET", self.root + path, json=body, headers=headers
        ) as answer:
            return await answer.json()

    async def unready(self):
        return str(await self.get("/readyz"))

    async def ready(self):
        async def is_ready():
            async with self._http.get(f"{self.root}/readyz", headers={"Connection": "close"}) as answer:
                return answer.status == 200

        await until(is_ready)

    async def told(self, text):
        """Until the model has been sent a message that holds it."""
        await until(lambda: any(text in each for each in self.messages), lambda: self.messages)

    @property
    def messages(self):
        return [request.messages[-1]["content"] for request in self.model.requests]

    async def sessions(self):
        """Oldest first."""
        listed = (await self.get("/api/v1/sessions?limit=100"))["sessions"]
        return [await self.get(f"/api/v1/sessions/{each['id']}") for each in reversed(listed)]

    async def ended(self, count=1):
        """The sessions, once there are that many and all have ended."""

        async def all_ended():
            sessions = await self.sessions()
            return len(sessions) == count and all(each["outcome"] for each in sessions) and sessions

        return await until(all_ended)

    async def outcomes(self, count=1):
        return [each["outcome"] for each in await self.ended(count)]

    async def place(self, to):
        return (await self.get("/api/v1/apps/shop/calls", {"to": to}))["id"]

    async def result(self, call):
        async def known():
            found = await self.get(f"/api/v1/calls/{call}")
            return found["outcome"] and (found["outcome"], found["cause"])

        return await until(known)

    def load(self):
        """What a call could leave behind. The server's threads are a pool, which grows as it is used."""
        child = sip_process()
        counted = {"descriptors": child / "fd", "threads": child / "task"}
        return {name: len(list(folder.iterdir())) for name, folder in counted.items()} | {
            "tasks": len(asyncio.all_tasks()),
            "lines": len(self.server._telephones.carriers[1]._lines),
        }

    async def is_back_to(self, load):
        await until(lambda: all(now <= load[name] for name, now in self.load().items()), lambda: (load, self.load()))
