"""G.711 µ-law, through tables that FFmpeg's codec fills once."""

import functools

import numpy as np
from numpy.typing import NDArray

RATE = 8000


def encode(pcm: bytes) -> bytes:
    return bytes(_tables()[0][np.frombuffer(pcm, "<u2")])


def decode(ulaw: bytes) -> bytes:
    return bytes(_tables()[1][np.frombuffer(ulaw, np.uint8)])


@functools.cache
def _tables() -> tuple[NDArray[np.generic], NDArray[np.generic]]:
    import av  # It is large, and is loaded with the speech engines.

    def codec(mode: str) -> av.AudioCodecContext:
        made = av.CodecContext.create("pcm_mulaw", "w" if mode == "encode" else "r")
        assert isinstance(made, av.AudioCodecContext)
        made.sample_rate, made.layout, made.format = RATE, "mono", "s16"
        return made

    every_sample = av.AudioFrame.from_ndarray(np.arange(65536, dtype=np.uint16).view(np.int16)[None], "s16", "mono")
    every_sample.sample_rate = RATE
    encoded = np.frombuffer(b"".join(map(bytes, codec("encode").encode(every_sample))), np.uint8)
    return encoded, codec("decode").decode(av.Packet(bytes(range(256))))[0].to_ndarray()[0]
