"""What the server itself says, and the voice it says it in, by language."""

DEFAULT_VOICES = {"en": "en_US-ljspeech-medium"}

_APOLOGIES = {
    "en": "Sorry, something went wrong. Could you say that again?",
    "ru": "Извините, что-то пошло не так. Повторите, пожалуйста.",
}


def apology(language: str) -> str:
    """Spoken on a call in place of a reply that failed."""
    return _APOLOGIES.get(language, _APOLOGIES["en"])
