"""The order in which a caller's packets reach the decoder."""

import numpy as np
import pytest
from aiortc.codecs.opus import OpusDecoder, OpusEncoder
from aiortc.rtp import RtpPacket
from av import AudioFrame

from antiphon.channels.webrtc.reordering import Reordering
from tests.audio_endpoint import hum

OPUS, PCMU = 111, 0
LOST = "lost"


def packet(number, payload, kind=OPUS):
    return RtpPacket(kind, sequence_number=number % 2**16, timestamp=number * 960 % 2**32, payload=payload)


def released(numbers, first, kind=OPUS):
    """What each arrival lets through."""
    buffer = Reordering()
    arrivals = [buffer.add(packet(first + number, f"x{number}".encode(), kind))[1] for number in numbers]
    return [[int(frame.data[1:]) if frame.data[1:] else LOST for frame in frames] for frames in arrivals]


@pytest.mark.parametrize("first", [0, 2**16 - 2])
@pytest.mark.parametrize(
    ("arrive", "leave"),
    [
        pytest.param([0, 1, 2], [[0], [1], [2]], id="in order"),
        pytest.param([0, 3, 2, 1, 4], [[0], [], [], [1, 2, 3], [4]], id="overtaken"),
        pytest.param([0, 2, 3, 4, 1, 5], [[0], [], [], [LOST, 2, 3, 4], [], [5]], id="too late"),
        pytest.param([0, 2, 4, 3], [[0], [], [LOST, 2], [3, 4]], id="lost and overtaken"),
        pytest.param([0, 0, 2, 2, 1], [[0], [], [], [], [1, 2]], id="twice"),
        pytest.param([0, 500, 501], [[0], [LOST] * 10 + [500], [501]], id="outage"),
        pytest.param([500, 502, 0, 1], [[500], [], [0], [1]], id="restart"),
    ],
)
def test_a_packet_waits_only_for_one_that_may_still_come(first, arrive, leave):
    assert released(arrive, first) == leave


def test_only_opus_is_asked_to_conceal_a_loss():
    assert released([0, 5], 0, PCMU) == [[0], [5]]


def test_padding_does_not_reach_the_decoder():
    buffer = Reordering()

    assert [len(buffer.add(packet(*each))[1]) for each in enumerate([b"x", b"", b"x"])] == [1, 0, 1]


def test_the_sound_carries_on_through_a_lost_packet():
    frame = AudioFrame.from_ndarray(np.frombuffer(hum(0.4, 48_000).pcm, np.int16)[None], "s16", "mono")
    frame.sample_rate, frame.pts = 48_000, 0
    payloads, buffer, decoder = OpusEncoder().encode(frame)[0], Reordering(), OpusDecoder()

    frames = [each for n, payload in enumerate(payloads) if n != 10 for each in buffer.add(packet(n, payload))[1]]
    sounds = [sound for each in frames for sound in decoder.decode(each)]

    assert [each.timestamp for each in frames] == [960 * n for n in range(len(payloads))]
    assert (len(sounds), sounds[10].samples) == (len(payloads), 960)
    assert sounds[10].to_ndarray().std() > sounds[9].to_ndarray().std() / 2
