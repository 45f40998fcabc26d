"""Russian on the real recogniser."""

from tests.voice.decoders import decoder_for
from tests.voice.russian_speech import heard


def test_a_russian_refusal_is_heard_in_russian():
    assert heard(decoder_for("openai/whisper-base"), "Нет, спасибо.") == ["нет", "спасибо"]
