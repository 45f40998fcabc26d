"""`/audio/speech` as a `Synthesiser`."""

import asyncio
import io
from dataclasses import dataclass

import numpy as np

from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.voice.audio import Audio
from antiphon.voice.remote.endpoint import AudioEndpoint

_SILENT_BELOW = 0.004
_LEAD_S, _PAUSE_S = 0.03, 0.25


@dataclass(frozen=True)
class RemoteSynthesiser:
    endpoint: AudioEndpoint
    model: str
    voice: str
    extra_body: Json

    async def synthesise(self, text: str, *, within: float) -> Audio:
        # Raw `pcm` does not say its rate, and providers differ in it.
        body = {"model": self.model, "voice": self.voice, **self.extra_body, "input": text, "response_format": "wav"}
        return await asyncio.to_thread(_speech_in, await self.endpoint.post("audio/speech", json=body))


def _speech_in(wav: bytes) -> Audio:
    """Without the silence at its ends, which would delay a reply and add up between clauses."""
    import av

    try:
        with av.open(io.BytesIO(wav), "r", "wav") as file:
            rate = file.streams.audio[0].rate
            to_mono = av.AudioResampler("s16", "mono", rate, threads=1)
            frames = [mono for frame in file.decode(audio=0) for mono in to_mono.resample(frame)]
    except (av.FFmpegError, IndexError, ValueError):
        raise AntiphonError("speech_failed", "The speech endpoint's answer is not a WAV file.") from None
    samples = Audio(b"".join(frame.to_ndarray().tobytes() for frame in frames), rate).samples
    if not len(sounding := np.flatnonzero(np.abs(samples) > _SILENT_BELOW)):
        raise AntiphonError("speech_failed", "The speech endpoint returned no audio.")
    start, end = max(sounding[0] - round(_LEAD_S * rate), 0), sounding[-1] + round(_PAUSE_S * rate)
    return Audio.from_samples(samples[start:end], rate)
