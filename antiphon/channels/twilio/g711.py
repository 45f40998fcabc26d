"""G.711 µ-law, through tables that FFmpeg's codec fills once."""

import av
import numpy as np

RATE = 8000


def _codec(mode: str) -> av.AudioCodecContext:
    codec = av.CodecContext.create("pcm_mulaw", "w" if mode == "encode" else "r")
    assert isinstance(codec, av.AudioCodecContext)
    codec.sample_rate, codec.layout, codec.format = RATE, "mono", "s16"
    return codec


_every_sample = av.AudioFrame.from_ndarray(np.arange(65536, dtype=np.uint16).view(np.int16)[None], "s16", "mono")
_every_sample.sample_rate = RATE
_ENCODED = np.frombuffer(b"".join(map(bytes, _codec("encode").encode(_every_sample))), np.uint8)
_DECODED = _codec("decode").decode(av.Packet(bytes(range(256))))[0].to_ndarray()[0]


def encode(pcm: bytes) -> bytes:
    return bytes(_ENCODED[np.frombuffer(pcm, "<u2")])


def decode(ulaw: bytes) -> bytes:
    return bytes(_DECODED[np.frombuffer(ulaw, np.uint8)])
