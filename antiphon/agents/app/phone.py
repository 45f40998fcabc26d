"""What an app does on the telephone, whichever carrier brings the call."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from antiphon.agents.app.settings import Settings, Text, checked
from antiphon.agents.errors import AntiphonError

_DIALLABLE = re.compile(r"\+?[0-9]{2,20}")
NUMBER = re.compile(r"\+?[0-9*#]{1,20}")
_SIP_ADDRESS = re.compile(r"sips?:[\w.+*~!%-]+@[\w.:\[\]-]+(;[\w.=-]+)*", re.ASCII)


def plain_number(text: str) -> str:
    """Without the spaces, hyphens, dots and brackets with which people write one. Any other text stays as it is."""
    bare = re.sub(r"[\s().\-\u2010-\u2015\u202a-\u202e]", "", text)
    return bare if NUMBER.fullmatch(bare) else text


def _plain(value: Any) -> Any:
    return plain_number(value) if isinstance(value, str) else value


Number = Annotated[str, BeforeValidator(_plain), checked(NUMBER.fullmatch, "should be a number, such as +15550100")]
Destination = Annotated[
    str,
    BeforeValidator(_plain),
    checked(
        lambda text: NUMBER.fullmatch(text) or _SIP_ADDRESS.fullmatch(text),
        "should be a number, such as +15550100, or an address, such as sip:sales@pbx.example",
    ),
]


class Transfer(Settings):
    to: Destination
    """A number, such as `+15550100`, or a `sip:` address."""
    description: Text | None = None
    """Tells the model whom it reaches."""


class Outbound(Settings):
    prefixes: list[Number] = Field(min_length=1)
    """A number that is to be called has to begin with one of these."""
    voicemail_by_words: bool = True
    """Whether a call is hung up when its first words are those of an answering machine. Turn it off where receptionists
    answer, who may use the same words."""


class Phone(Settings):
    transfers: dict[Text, Transfer] = {}
    """Where `transfer_call` can put a caller through, by the names that the model sees."""
    overflow: Destination | None = None
    """The number or `sip:` address that takes the calls that the agent cannot."""
    outbound: Outbound | None = None
    """Without it, no call can be placed."""
    ring_s: int = Field(default=30, ge=1, le=300)
    """How long an outbound call or a transfer may ring."""
    keypad_pause_ms: int = Field(default=2000, ge=100, le=30_000)
    """The pause that ends a run of keys."""


def number_to_dial(phone: Phone, written: str) -> str:
    """Raises `AntiphonError` unless the app may call it."""
    if not phone.outbound:
        raise AntiphonError(
            "forbidden", "This app places no calls. List what it may dial in `phone.outbound.prefixes`."
        )
    if not _DIALLABLE.fullmatch(to := plain_number(written)):
        raise AntiphonError("bad_frame", "`to` should be a telephone number, such as +15550100.")
    if not to.startswith(tuple(phone.outbound.prefixes)):
        raise AntiphonError("forbidden", f"`to` should begin with {' or '.join(phone.outbound.prefixes)}.")
    return to
