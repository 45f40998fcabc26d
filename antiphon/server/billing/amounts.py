"""Exact arithmetic on money, in Python and in SQL."""

import decimal
from collections.abc import Iterable, Sequence
from decimal import Decimal

import sqlalchemy as sa

PLACES = 12
"""Enough for one token, at a price with six places for a million."""
# SQLite has no decimals, and one integer of twelve places would overflow. These can each be summed as they are.
PARTS = ("cost_units", "cost_micros", "cost_picos")
_EXACT = decimal.Context(prec=60)


def at_rate(price: Decimal, quantity: int, per: int) -> Decimal:
    return _EXACT.quantize(_EXACT.divide(_EXACT.multiply(price, quantity), per), Decimal(1).scaleb(-PLACES))


def total(amounts: Iterable[Decimal]) -> Decimal:
    with decimal.localcontext(_EXACT):
        return sum(amounts, Decimal(0))


def as_parts(amount: Decimal) -> dict[str, int]:
    units, fraction = divmod(int(amount.scaleb(PLACES, _EXACT)), 10**PLACES)
    return dict(zip(PARTS, (units, *divmod(fraction, 10**6)), strict=True))


def from_parts(parts: Sequence[int]) -> Decimal:
    units, micros, picos = map(int, parts)
    return Decimal((units * 10**6 + micros) * 10**6 + picos).scaleb(-PLACES, _EXACT)


def part_columns() -> list[sa.Column[int]]:
    return [sa.Column(name, sa.BigInteger, nullable=False) for name in PARTS]
