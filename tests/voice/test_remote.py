"""Recognition and synthesis through a fake audio endpoint."""

import asyncio
import logging

import openai
import pytest
from aiohttp import web

from antiphon.agents.errors import AntiphonError
from antiphon.voice.audio import Audio
from antiphon.voice.remote.endpoint import AudioEndpoint
from antiphon.voice.remote.recogniser import RemoteRecogniser
from antiphon.voice.remote.synthesiser import RemoteSynthesiser
from tests.audio_endpoint import FakeAudioEndpoint, hum, wav
from tests.client import eventually

KEY = "sk-very-secret"
SPEECH = hum(rate=16_000)
QUESTION = "Shall I cancel the order? Say yes or no."


@pytest.fixture
async def fake():
    async with FakeAudioEndpoint() as fake:
        fake.endpoint = await asyncio.to_thread(AudioEndpoint, fake.url, KEY)
        yield fake
        await fake.endpoint.close()


def say(fake, **extra_body):
    return RemoteSynthesiser(fake.endpoint, "kokoro", "bella", extra_body).synthesise("Hello.", within=0)


def ears(fake, model="whisper", hints=()):
    return RemoteRecogniser(fake.endpoint, model, "en", hints, {})


def scored(text, score, no_speech=0.0):
    return {"text": text, "segments": [{"avg_logprob": score, "no_speech_prob": no_speech}]}


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("whisper-1", {"language": "en", "prompt": "latte, mocha. Hello.", "response_format": "verbose_json"}),
        (
            "gpt-4o-transcribe",
            {"language": "en", "prompt": "latte, mocha. Hello.", "response_format": "json", "include": ["logprobs"]},
        ),
        (
            "gpt-transcribe",
            {"languages": ["en"], "keywords": ["latte", "mocha"], "prompt": "Hello."}
            | {"response_format": "json", "include": ["logprobs"]},
        ),
    ],
)
async def test_requests_are_those_that_openais_client_makes(fake, model, expected):
    await ears(fake, model, ["latte", "mocha"]).recognise(SPEECH, context="Hello.")
    await say(fake, speed=1.2)

    http = openai.DefaultAsyncHttpx2Client(trust_env=False)
    async with openai.AsyncOpenAI(base_url=fake.url, api_key=KEY, http_client=http) as client:
        await client.audio.transcriptions.create(file=("speech.wav", wav(SPEECH)), model=model, **expected)
        await client.audio.speech.create(
            input="Hello.", model="kokoro", voice="bella", response_format="wav", speed=1.2
        )

    assert (fake.heard[0], fake.spoken[0]) == (fake.heard[1], fake.spoken[1])
    assert {headers["Authorization"] for headers in fake.headers} == {f"Bearer {KEY}"}


@pytest.mark.parametrize(
    ("prompted", "unaided", "words"),
    [
        (scored("Okay.", -0.7), scored("you", -0.9, no_speech=0.8), ""),
        (scored("Yes.", -0.1), scored("", -0.9), ""),
        (scored("Okay.", -0.6, no_speech=0.9), None, ""),
        ({"text": "Okay."}, {"text": "..."}, ""),
        ({"text": "Okay.", "logprobs": [{"logprob": -1.5}]}, {"text": ""}, ""),
        (scored("Yes.", -0.1), scored("Yes!", -0.2), "Yes!"),
        (scored("A cortado.", -0.6), scored("A court adder.", -0.7), "A cortado."),
        (scored("Go ahead.", -0.2), None, "Go ahead."),
        ({"text": " I would rather keep that one."}, None, "I would rather keep that one."),
        (scored("Well" + " thank you" * 20, -0.2), None, "Well thank you"),
    ],
)
async def test_words_that_the_context_may_have_suggested_are_heard_again_without_it(fake, prompted, unaided, words):
    fake.transcribe = lambda fields: prompted if "prompt" in fields else unaided

    assert await ears(fake).recognise(SPEECH, context=QUESTION) == words
    assert len(fake.heard) == (2 if unaided else 1)


async def test_an_endpoint_that_refuses_to_give_scores_is_not_asked_for_them_again(fake):
    fake.transcribe = lambda fields: {"text": "Hi"} if fields["response_format"] == "json" else web.Response(status=400)
    recogniser = ears(fake)

    assert [await recogniser.recognise(SPEECH, context="") for _ in range(2)] == ["Hi", "Hi"]
    assert [fields["response_format"] for fields in fake.heard] == ["verbose_json", "json", "json"]


async def test_a_long_context_is_cut_at_its_start_and_leaves_the_hints(fake):
    await ears(fake, hints=["латте"]).recognise(SPEECH, context="слово " * 200 + "Что вам?")

    prompt = fake.heard[0]["prompt"]
    assert (prompt[:5], prompt[-8:], len(prompt.encode()) < 896) == ("латте", "Что вам?", True)


@pytest.mark.parametrize("answer", [b"<html>", {"error": "busy"}, []])
async def test_what_is_not_a_transcription_is_a_failure(fake, answer):
    fake.transcribe = lambda _: answer

    with pytest.raises(AntiphonError, match="not a transcription"):
        await ears(fake).recognise(SPEECH, context="")


@pytest.mark.parametrize("size", [None, b"\xff\xff\xff\xff", b"\0\0\0\0"])
@pytest.mark.parametrize(("rate", "channels"), [(24_000, 1), (44_100, 2)])
async def test_a_wav_is_read_whatever_its_rate_and_though_it_was_streamed_with_no_size(fake, size, rate, channels):
    file = wav(hum(rate=rate), channels)
    fake.speak = lambda _: file[:4] + size + file[8:40] + size + file[44:] if size else file

    assert await say(fake) == hum(rate=rate)


async def test_the_silence_round_a_clause_is_trimmed(fake):
    fake.speak = lambda _: wav(Audio(bytes(48_000) + hum(1).pcm + bytes(48_000), 24_000))

    assert (await say(fake)).seconds == pytest.approx(1.28, abs=0.01)


@pytest.mark.parametrize("answer", [b"", wav(hum(0)), wav(Audio(bytes(9600), 24_000)), {"error": "busy"}], ids=len)
async def test_an_answer_with_no_sound_is_a_failure(fake, answer):
    fake.speak = lambda _: answer

    with pytest.raises(AntiphonError, match=r"no audio|not a WAV"):
        await say(fake)


@pytest.mark.parametrize(("status", "said"), [(401, f"Wrong key {KEY[:9]}***"), (500, f"No quota for {KEY}")])
async def test_the_key_reaches_neither_the_log_nor_the_error(fake, caplog, status, said):
    caplog.set_level(logging.DEBUG)
    fake.speak = lambda _: web.Response(status=status, text=said)

    with pytest.raises(AntiphonError, match=f"^The speech endpoint answered {status}.$"):
        await say(fake)

    assert f"/audio/speech: {status}" in caplog.text
    assert KEY[:9] not in caplog.text


async def test_a_cancelled_request_keeps_its_connection(fake):
    release = asyncio.Event()

    async def slowly(_):
        await release.wait()
        return wav(hum())

    fake.speak = slowly
    saying = asyncio.create_task(say(fake))
    await eventually(lambda: fake.spoken)
    saying.cancel()
    await asyncio.wait([saying])
    release.set()
    await eventually(lambda: not fake.endpoint._tasks._running)
    await say(fake)

    assert len(fake.connections) == 1


async def test_a_request_is_sent_again_when_a_kept_connection_turns_out_closed(fake):
    await say(fake)

    def hang_up_once(_):
        fake.speak = lambda _: wav(hum())
        next(iter(fake.connections)).abort()
        return b""

    fake.speak = hang_up_once

    assert await say(fake) == hum()
