"""The bank's own tools. The figures are made up, and nothing is stored."""

from typing import Literal

from antiphon import ToolError

# A small model that has no way to say that it was not told will guess.
Card = Literal["debit", "credit", "unspecified"]

BALANCES = {"current": 1250, "savings": 8400}
LAST_DIGITS = {"debit": "4821", "credit": "7305"}


def balance(account: Literal["current", "savings"]) -> str:
    """Look up how much money the customer has."""
    return f"Your {account} account holds {BALANCES[account]:,} pounds."


def last_digits(card: Card) -> str:
    """Runs before the confirmation, which shows its result. Raising refuses the call and tells the model why."""
    if card not in LAST_DIGITS:
        raise ToolError("I need to know which card. Is it your debit card or your credit card?")
    return LAST_DIGITS[card]


def block_card(card: Card) -> str:
    """Block a lost, stolen or misused card."""
    return f"Your {card} card is now blocked. A new one will arrive in three days."
