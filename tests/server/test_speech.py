"""Speech endpoints, fallbacks and agents' own voices, as an app names them."""

import asyncio
import contextlib
import socket

import pytest
from pydantic import ValidationError

from antiphon import Agent
from antiphon.agents.app.environment import resolve
from antiphon.server import speech
from antiphon.testing import ScriptedLine, ScriptedRecogniser, ScriptedSynthesiser
from tests.apps import scripted_speech, shop, transcript
from tests.audio_endpoint import FakeAudioEndpoint, broken, hang, hum, wav
from tests.client import eventually


@pytest.fixture
async def fake():
    async with FakeAudioEndpoint() as fake:
        yield fake


@pytest.fixture
def nowhere():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"


def stt(url, **more):
    return {"base_url": url, "model": "whisper", **more}


def tts(url, **more):
    return {"base_url": url, "model": "kokoro", "voice": "bella", **more}


def voiced(voice):
    return Agent(goal="Help", dialogue=True, speech={"tts": voice})


async def engines_of(running):
    await running.server.ready()
    return await running.server._served["shop"].engines()


@contextlib.asynccontextmanager
async def call(running, ears):
    await running.server.ready()
    session, line = await running.server.session("shop"), ScriptedLine(ears)
    calling = asyncio.create_task(session.call(line))
    try:
        yield session, line
    finally:
        line.hang_up()
        await calling


async def test_a_call_is_heard_and_spoken_by_endpoints_whose_key_is_not_stored(serve, fake, stored):
    ears, key = ScriptedRecogniser(), "sk-very-secret"
    fake.transcribe = lambda _: {"text": "A flat white for me, please."}
    engines = {
        "vad": ears,
        "stt": stt(fake.url, api_key=key),
        "tts": tts(fake.url, fallback=tts(fake.url, api_key=key)),
    }

    async with call(await serve(shop(speech=engines)), ears) as (session, line):
        await line.say("anything")
        await eventually(lambda: len(transcript(session)) == 2)

    assert transcript(session)[1] == ("agent", "You said: A flat white for me, please.")
    assert line.heard.pcm
    assert key not in str(await stored("SELECT * FROM app_versions"))


@pytest.mark.parametrize("fault", ["down", "hung"])
async def test_a_server_whose_endpoints_are_out_from_the_start_answers_with_the_fallbacks(serve, fake, nowhere, fault):
    ears, voice, url = ScriptedRecogniser(), ScriptedSynthesiser(characters_per_second=100), fake.url
    fake.speak = fake.transcribe = hang
    url, soon = nowhere if fault == "down" else url, {"fallback_after_s": 0.05}
    engines = {"vad": ears, "stt": stt(url, fallback=ears, **soon), "tts": tts(url, fallback=voice, **soon)}

    async with call(await serve(shop(speech=engines)), ears) as (session, line):
        await line.say("Hello")
        await eventually(lambda: len(transcript(session)) == 2)

    assert transcript(session) == [("user", "Hello"), ("agent", "You said: Hello")]


async def test_what_neither_engine_could_say_is_not_stored_as_said(serve, fake, nowhere):
    ears, fake.speak = ScriptedRecogniser(), lambda _: wav(hum(0))
    running = await serve(shop(speech=scripted_speech(ears, tts(nowhere, fallback=tts(fake.url)))))

    async with call(running, ears) as (session, line):
        await line.say("Hello")
        await eventually(lambda: any(event.type == "error" for event in session.history))

    assert not line.heard.pcm
    assert "You said" not in str(transcript(session))


async def test_the_greeting_returns_to_the_first_voice_after_an_outage_at_the_start(serve, fake, monkeypatch):
    monkeypatch.setattr(speech, "_REHEARSE_AGAIN_S", 0.02)
    fake.speak, voice = broken, tts(fake.url, fallback=ScriptedSynthesiser(), fallback_after_s=0.05)
    engines = await engines_of(await serve(shop(greeting="Hello.", speech=scripted_speech(voice=voice))))
    assert await engines.synthesiser.synthesise("Hello.", within=0) != hum()

    fake.speak = lambda _: wav(hum())
    await eventually(lambda: fake.spoken[-1]["input"] != "Hello.")
    fake.speak = broken

    assert await engines.synthesiser.synthesise("Hello.", within=0) == hum()


async def test_a_fallback_is_given_the_hints_and_the_language(serve, fake, nowhere):
    engines = scripted_speech() | {"stt": stt(nowhere, hints=["латте"], fallback=stt(fake.url))}

    await engines_of(await serve(shop(language="ru-RU", speech=engines)))

    assert (fake.heard[-1]["prompt"], fake.heard[-1]["language"]) == ("латте", "ru")


async def test_agents_have_the_voices_that_they_name(serve, fake):
    common, own = ScriptedSynthesiser(), ScriptedSynthesiser()
    agents = {"clerk": Agent(), "cook": voiced(own), "boss": voiced(tts(fake.url)), "twin": voiced(tts(fake.url))}

    engines = await engines_of(await serve(shop(agents=agents, speech=scripted_speech(voice=common))))

    voices = engines.own_voices
    assert (engines.synthesiser, voices["cook"], voices["twin"]) == (common, own, voices["boss"])
    assert "clerk" not in voices
    assert await voices["boss"].synthesise("Hi.", within=0) == hum()


async def test_an_app_needs_no_voice_when_every_agent_that_speaks_has_one(serve):
    ears, own = ScriptedRecogniser(), ScriptedSynthesiser()
    agents = {"sort": Agent(reply=False, next="clerk"), "clerk": voiced(own)}

    engines = await engines_of(await serve(shop(language="fi", agents=agents, speech={"vad": ears, "stt": ears})))

    assert engines.synthesiser is own


def test_a_voice_of_an_agents_own_means_that_calls_are_expected():
    assert (shop().expects_calls, shop(agents={"clerk": voiced({})}).expects_calls) == (False, True)


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({"agents": {"clerk": voiced({"voice": "fi"}), "cook": Agent()}}, "`speech.tts.voice`"),
        ({"agents": {"clerk": voiced({})}}, "`agents.clerk.speech.tts.voice`"),
        ({"speech": {"tts": tts("http://127.0.0.1/v1", fallback={})}}, "`speech.tts.fallback.voice`"),
    ],
)
def test_a_language_with_no_default_voice_is_told_where_one_is_missing(settings, key):
    with pytest.raises(ValidationError, match=f"no default voice; name a Piper voice in {key}"):
        shop(language="fi", **settings)


@pytest.mark.parametrize(
    ("engines", "advice"),
    [
        ({"stt": {"base_url": "http://127.0.0.1/v1"}}, "needs `model`"),
        ({"tts": {"fallback": stt("http://127.0.0.1/v1")}}, "needs `voice`"),
        ({"tts": {"model": "kokoro"}}, "`model` is for an endpoint"),
        ({"stt": {"api_key": "key"}}, "`api_key` is for an endpoint"),
        ({"tts": tts("http://127.0.0.1/v1/audio/speech")}, "remove `/audio/speech`"),
    ],
)
def test_half_an_endpoint_is_explained(engines, advice):
    with pytest.raises(ValidationError, match=advice):
        shop(speech=engines)


def test_paths_are_found_beside_the_app_and_an_endpoints_names_are_left_alone(tmp_path):
    for name in ("own.onnx", "whisper", "bella"):
        (tmp_path / name).touch()
    url = "http://127.0.0.1/v1"
    voice = tts(url, fallback={"voice": "own.onnx"})
    written = shop(agents={"clerk": voiced(voice)}, speech={"stt": stt(url, fallback={"model": "whisper"})})

    app = resolve(written, tmp_path, {})

    ears, voice = app.speech.stt, app.own_voices["clerk"]
    assert (ears.model, ears.fallback.model) == ("whisper", str(tmp_path / "whisper"))
    assert (voice.voice, voice.fallback.voice) == ("bella", str(tmp_path / "own.onnx"))
    with pytest.raises(ValidationError, match=r"agents.clerk.speech.tts.voice\s+there is no file"):
        resolve(shop(agents={"clerk": voiced({"voice": "gone.onnx"})}), tmp_path, {})


async def test_a_session_resumes_though_the_voices_of_its_version_are_gone(serve, monkeypatch):
    monkeypatch.setenv("OLD_KEY", "key")
    agents = {"clerk": voiced(ScriptedSynthesiser()), "cook": voiced(tts("http://127.0.0.1/v1", api_key="${OLD_KEY}"))}
    before = await serve(shop(agents=agents), preload_speech=False)
    session = await before.server.session("shop")
    await before.stop()
    monkeypatch.delenv("OLD_KEY")

    resumed = await (await serve(shop())).server.session("shop", id=session.id)

    assert [event.text async for event in resumed.send("Hi") if event.type == "agent"] == ["You said: Hi"]


@pytest.mark.parametrize(
    ("cores", "remote", "calls"), [(2, [], 16), (2, ["stt"], 16), (2, ["stt", "tts"], 40), (64, [], 40)]
)
def test_the_default_limit_on_calls_follows_the_cores_unless_all_speech_is_remote(monkeypatch, cores, remote, calls):
    monkeypatch.setattr(speech, "cores", lambda: cores)
    endpoint = {"base_url": "http://127.0.0.1:1/v1", "model": "any"}
    engines = {"stt": endpoint, "tts": endpoint | {"voice": "bella"}}

    assert speech.call_capacity([shop(speech={name: engines[name] for name in remote})]) == calls
