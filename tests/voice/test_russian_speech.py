"""Russian on the real recogniser."""

from tests.voice.russian_speech import decoder_for, heard


def test_a_russian_refusal_is_heard_in_russian():
    assert heard(decoder_for("openai/whisper-base"), "Нет, спасибо.") == ["нет", "спасибо"]
