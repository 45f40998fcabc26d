"""A call on scripted parts, for timelines in virtual time. Times are seconds from the start of the call."""

import asyncio
import contextlib

from antiphon import Server, Session
from antiphon.testing import ScriptedLine, ScriptedModel, ScriptedRecogniser, ScriptedSynthesiser
from tests.apps import scripted_speech, shop, transcript

NUMBERS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen."


class SlowRecogniser(ScriptedRecogniser):
    def __init__(self, seconds=0.2):
        super().__init__()
        self.seconds, self.given = seconds, []

    async def recognise(self, speech, *, context):
        self.given.append(speech.seconds)
        await asyncio.sleep(self.seconds)
        return await super().recognise(speech)


class SlowModel(ScriptedModel):
    def __init__(self, *answers, seconds=0.3):
        super().__init__(*answers)
        self.seconds = seconds

    async def stream(self, request):
        parts = super().stream(request)
        first = await anext(parts)
        await asyncio.sleep(self.seconds)
        yield first
        async for part in parts:
            yield part


class WatchedLine(ScriptedLine):
    """`spans` holds the start and the end of each stretch in which the agent was audible."""

    def __init__(self, recogniser):
        super().__init__(recogniser)
        self.spans, self._began = [], asyncio.get_running_loop().time()

    @property
    def now(self):
        return round(asyncio.get_running_loop().time() - self._began, 3)

    async def receive(self):
        was = self.agent_is_audible
        arrived = await super().receive()
        if self.agent_is_audible:
            self.spans += [] if was else [[self.now, None]]
            self.spans[-1][1] = self.now
        return arrived


class Phone:
    def __init__(self, session, line, model, ears, voice):
        self.session, self.line, self.model, self.ears, self.voice = session, line, model, ears, voice
        self.call = asyncio.create_task(session.call(line))

    @property
    def transcript(self):
        return transcript(self.session)

    @property
    def turns(self):
        return [text for who, text in self.transcript if who == "user"]

    @property
    def errors(self):
        return [event.code for event in self.session.history if event.type == "error"]

    async def until(self, time):
        await asyncio.sleep(time - self.line.now)

    async def says(self, text, *, at, to):
        await self.until(at)
        await self.line.say(text, seconds=to - at)


def voiced(**voice):
    """The settings of an app whose one agent has that `voice`."""
    return {"agents": {"clerk": {"dialogue": True, "voice": voice}}}


@contextlib.asynccontextmanager
async def phone(*answers, model=None, model_s=0.3, ears=None, voice=None, line=WatchedLine, fresh=False, **settings):
    """A `fresh` session has not been greeted before the call, as on the telephone."""
    model, ears, voice = (
        model or SlowModel(*answers, seconds=model_s),
        ears or SlowRecogniser(),
        voice or ScriptedSynthesiser(),
    )
    async with Server([shop(model, speech=scripted_speech(ears, voice), **settings)], db="sqlite://") as server:
        await server.ready()
        served = server._served["shop"]
        session = Session(served, *await served.sessions.open("test")) if fresh else await server.session("shop")
        call = Phone(session, line(ears), model, ears, voice)
        call.server = server
        yield call
        call.line.hang_up()
        await call.call
