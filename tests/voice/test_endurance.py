"""Call after call leaves nothing behind."""

import asyncio
import gc
import types
import weakref
from pathlib import Path

from antiphon import Server
from antiphon.testing import ScriptedLine, ScriptedRecogniser, ScriptedSynthesiser
from antiphon.voice.frames import Frames
from tests.apps import scripted_speech, shop
from tests.virtual_time import in_virtual_time
from tests.voice.phone import SlowModel

HANG_UPS_S = [0, 0.02, 0.04, 0.06, 0.1, 0.15, 0.2, 0.3, 0.5, 1.1, 0, 0.02, 0.04, 0.06, 0.1, 0.15, 0.2, 0.25, 0.4, 1.8]


def count(what):
    return len(list(Path("/proc/self", what).iterdir()))


def test_hearing_a_line_takes_no_threads():
    before, frames = count("task"), Frames(8000)
    frames.add(bytes(320))
    assert count("task") <= before


@in_virtual_time
async def test_500_calls_hung_up_at_every_stage_leave_no_objects_tasks_or_descriptors_behind():
    ears, voice, model = ScriptedRecogniser(), ScriptedSynthesiser(), SlowModel(lambda _: "Yes, we are.", seconds=0.1)
    stages = set()

    async def call(number):
        session, line = await server.session("shop"), ScriptedLine(ears, rate=8000)
        talking = asyncio.gather(session.call(line), line.say("Are you open?", seconds=0.2), return_exceptions=True)
        await asyncio.sleep(HANG_UPS_S[number % len(HANG_UPS_S)])
        line.hang_up()
        await talking
        stages.add(tuple(getattr(event, "interrupted", event.type) for event in session.history))

    async def left_after(calls):
        for number in range(calls):
            await call(number)
        del model.requests[:], voice.texts[:]
        for _ in range(2):  # An asynchronous generator that is collected has still to be closed.
            await asyncio.sleep(30)
            gc.collect()
        # sqlite3 keeps a weak reference to each of its last 200 cursors, with a callback.
        objects = sum(type(each) not in (weakref.ref, types.BuiltinFunctionType) for each in gc.get_objects())
        return objects, len(asyncio.all_tasks()), count("fd")

    async with Server([shop(model, speech=scripted_speech(ears, voice))], db="sqlite://") as server:
        await server.ready()
        objects, tasks, descriptors = await left_after(100)
        later_objects, later_tasks, later_descriptors = await left_after(400)

    assert stages >= {(), ("user", True), ("user", False)}
    assert later_objects - objects < 400  # Less than one a call. SQLAlchemy's caches account for some.
    assert later_tasks == tasks
    assert later_descriptors <= descriptors
