"""What an app keeps of a conversation, and whom it tells of it."""

import base64
from typing import Annotated

from pydantic import BeforeValidator, Field
from pydantic_core import PydanticCustomError

from antiphon.agents.app.settings import HttpUrl, Outgoing, Secret, Settings, checked


def signing_key(secret: str) -> bytes:
    """As the Standard Webhooks libraries read it. Empty if they could not."""
    try:
        return base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    except ValueError:
        return b""


def _not_a_switch(days: object) -> object:
    if isinstance(days, bool):  # `true` would be taken for one day, and all that is older be deleted.
        raise PydanticCustomError("rule", "should be a number of days, such as 90")
    return days


Days = Annotated[float, Field(gt=0, le=36_500), BeforeValidator(_not_a_switch)]


class Recording(Settings):
    keep_days: Days
    """After this long a call's file is deleted."""


class Webhook(Outgoing):
    url: HttpUrl
    """Where it is posted."""
    secret: Annotated[
        Secret,
        checked(lambda text: len(signing_key(text)) >= 24, "should be a key in base64: `openssl rand -base64 32`"),
    ] = Field(repr=False)
    """The key with which it is signed, in base64. `openssl rand -base64 32` makes one."""
