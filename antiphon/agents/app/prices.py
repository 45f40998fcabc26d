"""Amounts of money, and what a model's tokens cost."""

from decimal import Decimal
from typing import Annotated

from pydantic import Field, PlainSerializer, WithJsonSchema

from antiphon.agents.app.forms import form
from antiphon.agents.app.settings import Settings


def written_out(amount: Decimal) -> str:
    """With no exponent, and no zeros at the end of its fraction."""
    text = f"{amount.copy_abs():f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


_AS_TEXT = PlainSerializer(written_out, return_type=str, when_used="json")
Money = Annotated[Decimal, _AS_TEXT]
Amount = Annotated[
    Decimal,
    Field(ge=0, le=10**9, decimal_places=6),
    _AS_TEXT,
    WithJsonSchema(
        {"anyOf": [{"type": "string"}, {"type": "number", "minimum": 0}], "x-control": "money"}, "validation"
    ),
]
"""Money that someone states."""


class Price(Settings):
    model_config = form(titles={"input": "A million tokens in", "output": "A million tokens out"})

    input: Amount
    """What the model reads: its prompt and the conversation."""
    output: Amount
    """What it writes."""
