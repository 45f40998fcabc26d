"""Which app a dialled number belongs to, and how numbers are written as SIP addresses."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from antiphon.agents.app.phone import plain_number
from antiphon.agents.app.sip import Sip
from antiphon.agents.errors import AntiphonError

_USER = re.compile(r"sips?:([^@;:]*+)[^@]*@|tel:([^;]*)", re.IGNORECASE)
_NAME = re.compile(r"[\w.+*#~!-]{1,64}", re.ASCII)
_WITHHELD = {"anonymous", "restricted", "unavailable", "unknown", "private"}


def user_of(uri: str) -> str:
    """The number or plain name in an address. The sender writes it, so anything else counts as withheld."""
    found = _USER.match(uri)
    user = plain_number(unquote(found[1] or found[2] or "")) if found else ""
    return user if _NAME.fullmatch(user) and user.lower() not in _WITHHELD else ""


def address_of(to: str, sip: Sip) -> str:
    if to.startswith(("sip:", "sips:")):
        return to
    return f"sip:{quote(to, safe='+*')}@{sip.server}" + (
        "" if sip.transport == "udp" else f";transport={sip.transport}"
    )


def account_of(sip: Sip) -> str:
    """Apps that have the same one share a registration."""
    return f"{sip.identity}@{sip.server or 'trunk.invalid'}"


def number_dialled(sip: Sip, *users: str) -> str | None:
    """The first of them that is one of the app's numbers, as the app writes it."""
    numbers = {_digits(number): number for number in sip.numbers}
    return next((numbers[_digits(user)] for user in users if _digits(user) in numbers), None)


def check_claims(apps: Mapping[str, Sip]) -> None:
    owners: dict[str, str] = {}
    accounts: dict[str, str] = {}
    for name, sip in apps.items():
        account = account_of(sip)
        for claim in sip.numbers or [account]:
            if (owner := owners.setdefault(_digits(claim), name)) != name:
                message = f"The apps `{owner}` and `{name}` both take the SIP calls to {claim}; change `numbers`."
                raise AntiphonError("bad_settings", message)
        first = accounts.setdefault(account, name)
        for key in Sip.model_fields:
            if key not in ("numbers", "allow", "transfer") and getattr(sip, key) != getattr(apps[first], key):
                message = f"The apps `{first}` and `{name}` share the SIP account {account}, but not its `{key}`."
                raise AntiphonError("bad_settings", message)


def _digits(number: str) -> str:
    """Providers differ on `+` and `00`. An extension such as 007 keeps its zeros."""
    return re.sub(r"^(\+|00(?=[0-9]{7}))", "", number)
