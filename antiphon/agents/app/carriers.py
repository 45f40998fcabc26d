"""An app's settings for calls through Twilio and through Asterisk."""

import re
from typing import Annotated

from pydantic import Field

from antiphon.agents.app.phone import Number
from antiphon.agents.app.settings import HttpUrl, Outgoing, Secret, Settings, Text, checked

# A dialplan gives a meaning to most other characters.
_DialplanSecret = Annotated[
    Secret,
    checked(
        re.compile(r"[\w-]{16,}", re.ASCII).fullmatch,
        "should be 16 or more letters and digits; `openssl rand -hex 16` makes one",
    ),
]


class Twilio(Outgoing):
    account_sid: Text
    """The account's id, which begins with `AC`."""
    auth_token: Annotated[Secret, checked(str.strip, "should not be empty")] = Field(repr=False)
    """The account's, with which Twilio signs its requests."""
    number: Number | None = None
    """The account's number from which outbound calls come. They also need the server's public URL."""
    machine_detection: bool = True
    """Whether Twilio listens for voicemail on an outbound call, for which it charges."""
    api_base: HttpUrl = "https://api.twilio.com"
    """Its REST API, up to but without `/2010-04-01`. Change it for another region."""


class Asterisk(Settings):
    secret: _DialplanSecret | None = Field(default=None, repr=False)
    """With it, the dialplan has to announce each call. Without, the app takes the calls that nobody announced."""
