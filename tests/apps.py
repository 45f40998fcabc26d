"""Small apps on scripted parts."""

from antiphon import Agent, App
from antiphon.testing import ScriptedModel, ScriptedRecogniser, ScriptedSynthesiser
from bench.carrier import AUTH_TOKEN

ALL_CHANNELS = {"web": {}, "twilio": {"account_sid": "AC" + "0" * 32, "auth_token": AUTH_TOKEN}}


def shop(model=None, **settings):
    """By default one agent, `clerk`, that holds a dialogue and repeats what it is told."""
    defaults = {"agents": {"clerk": Agent(goal="Help", dialogue=True)}, "models": {"default": model or parrot()}}
    return App(name="shop", **defaults | settings)


def parrot():
    return ScriptedModel(lambda request: f"You said: {request.messages[-1]['content']}")


def scripted_speech(ears=None, voice=None):
    ears = ears or ScriptedRecogniser()
    return {"vad": ears, "stt": ears, "tts": voice or ScriptedSynthesiser()}


def dialogue(request):
    """A request's messages after the system prompt, as pairs of role and text."""
    return [(message["role"], message["content"]) for message in request.messages[1:]]


def transcript(session):
    return [(event.type, event.text) for event in session.history if event.type in ("user", "agent")]


async def ask(session, text):
    """The events that follow the message, without the deltas."""
    return [event async for event in session.send(text) if event.type != "delta"][1:]
