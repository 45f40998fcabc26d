"""Whether personal data is hidden from the models, and how it is found."""

import re
from typing import Annotated, Any

from pydantic import Field, WrapValidator

from antiphon.agents.app.settings import Settings, Text, checked

_Region = Annotated[str, checked(re.compile("[A-Z]{2}").fullmatch, "should be a country's code, such as GB")]


class Pseudonyms(Settings):
    keep: list[Text] = []
    """Words, phrases and numbers that the model always sees, in any letter case, such as a product's name or your own
    phone number. An address or a number is kept only if all of it is listed, as it is written."""
    regions: list[_Region] = Field(default=["GB", "RU", "US"], min_length=1)
    """The countries whose phone numbers are recognised without a country code."""
    model: Text = "dslim/bert-base-NER-uncased"
    """A BERT or DistilBERT tagger of names in Latin letters, with the label `PER` or `PERSON`: on the hub or in a
    folder, with `vocab.txt` and `model.safetensors`."""


def _flag_or_settings(value: Any, _: object) -> bool | Pseudonyms:
    """A union would report each mistake twice."""
    if isinstance(value, dict | Pseudonyms):
        return Pseudonyms.model_validate(value)
    if not isinstance(value, bool):
        raise ValueError("should be true, false or a group of settings")
    return value


Pseudonymise = Annotated[bool | Pseudonyms, WrapValidator(_flag_or_settings)]
