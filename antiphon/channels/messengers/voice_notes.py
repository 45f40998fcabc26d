"""Turns a voice note into words, and a reply into a voice note."""

import asyncio
import io

import numpy as np

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import AgentSaid
from antiphon.agents.meter import Sounded
from antiphon.agents.session import Session
from antiphon.agents.tasks import Tasks
from antiphon.voice.audio import HEARING_RATE, Audio
from antiphon.voice.clauses import clauses_of
from antiphon.voice.engines import FRAME_SAMPLES, Engines
from antiphon.voice.hearing import Hearing

MAX_SECONDS = 300
MAX_SPOKEN_CHARACTERS = 1500
# Of FFmpeg's hundreds of formats, some open other files or addresses.
_FORMATS = "ogg,mp3,mp4,aac,amr,wav"
_OPUS_RATE, _OPUS_BITS = 24_000, 32_000
_FRAME_BYTES = 2 * FRAME_SAMPLES
# Whoever is on a call goes first.
_UNHURRIED_S = 20


async def words_in(note: bytes, engines: Engines, session: Session) -> str:
    """Raises `AntiphonError`."""
    pcm, tasks = await asyncio.to_thread(_decoded, note), Tasks()
    hearing, is_speech = Hearing(engines.recogniser, session.log.events, tasks), engines.detector.listen()
    try:
        for start in range(0, len(pcm), _FRAME_BYTES):
            frame = Audio(pcm[start : start + _FRAME_BYTES].ljust(_FRAME_BYTES, b"\0"), HEARING_RATE)
            hearing.add(frame, await is_speech(frame))
            await hearing.keep_up()
            await asyncio.sleep(0)
        words = await hearing.take()()
        session.log.tab.add(Sounded("voice note heard", round(1000 * Audio(pcm, HEARING_RATE).seconds)))
        return words
    finally:
        await tasks.close()


async def spoken(said: AgentSaid, engines: Engines, session: Session) -> bytes | None:
    """Mono Opus in Ogg, or None if there is nothing to say aloud. Raises `AntiphonError`."""
    voice, language = engines.own_voices.get(said.agent, engines.synthesiser), session.app.language_code
    clauses = [await voice.synthesise(each.words, within=_UNHURRIED_S) for each in clauses_of(said.text, language)]
    if not any(each.pcm for each in clauses):
        return None
    session.log.tab.add(Sounded("voice note spoken", round(1000 * sum(each.seconds for each in clauses))))
    return await asyncio.to_thread(_encoded, clauses)


def _decoded(note: bytes) -> bytes:
    import av

    pcm, to_mono = bytearray(), av.AudioResampler("s16", "mono", HEARING_RATE, threads=1)
    try:
        with av.open(io.BytesIO(note), "r", options={"format_whitelist": _FORMATS}) as file:
            for frame in file.decode(audio=0):
                pcm += b"".join(mono.to_ndarray().tobytes() for mono in to_mono.resample(frame))
                if len(pcm) > 2 * HEARING_RATE * MAX_SECONDS:
                    raise AntiphonError("too_large", f"A voice note may last {MAX_SECONDS} s.")
    except (av.FFmpegError, IndexError, ValueError, EOFError):
        raise AntiphonError("speech_failed", "The voice note is damaged, or is not sound.") from None
    return bytes(pcm)


def _encoded(clauses: list[Audio]) -> bytes:
    import av

    pcm = b"".join(each.at_rate(_OPUS_RATE).pcm for each in clauses)
    frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm, np.int16)[None], "s16", "mono")
    frame.sample_rate, frame.pts = _OPUS_RATE, 0
    with av.open(ogg := io.BytesIO(), "w", "ogg") as file:
        stream = file.add_stream("libopus", _OPUS_RATE, layout="mono", bit_rate=_OPUS_BITS)
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return ogg.getvalue()
