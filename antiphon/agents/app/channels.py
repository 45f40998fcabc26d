"""The channels that an app lists, and the settings of the web's."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from yarl import URL

from antiphon.agents.app.carriers import Asterisk, Twilio
from antiphon.agents.app.forms import FILE_ONLY, form, shown
from antiphon.agents.app.messengers import AmoCrm, Salesbot, Telegram, WhatsApp
from antiphon.agents.app.settings import Secret, Settings, Text, checked, is_http_url, refuse
from antiphon.agents.app.sip import Sip


def _is_origin(text: str) -> bool:
    return text == "*" or (is_http_url(text) and URL(text).path_qs == "/" and "*" not in text)


_COLOR = re.compile("#([0-9a-fA-F]{3}){1,2}")
_SigningKey = Annotated[
    Secret, checked(lambda key: len(key) >= 32, "should have 32 characters or more; `openssl rand -hex 32` makes one")
]


class Web(Settings):
    model_config = form(
        "title color suggestions origins calls uploads",
        titles={"color": "Colour", "origins": "Sites", "vars": "Variables"},
    )

    origins: list[Annotated[str, checked(_is_origin, 'should be like https://example.com, with no path, or "*"')]] = []
    """Sites whose pages may connect, besides the server's own; or `"*"` for any."""
    vars: list[Text] = []
    """The variables that a client may set in its `hello`. Anyone can choose their values."""
    user_secret: _SigningKey | None = Field(default=None, repr=False)
    """The key, of 32 characters or more, with which the site signs user tokens."""
    signed_in_only: bool = False
    """Whether a client needs a user token."""
    title: Text | None = None
    """The widget's heading: by default the app's name."""
    color: Annotated[
        Annotated[str, checked(_COLOR.fullmatch, 'should be like "#0b6bcb", in quotes')] | None, shown("colour")
    ] = None
    """The widget's colour, such as `"#0b6bcb"`."""
    position: Literal["right", "left"] = "right"
    """The side of the window on which the widget floats."""
    suggestions: list[Text] = []
    """First messages that the widget offers."""
    calls: bool = True
    """Whether the widget offers voice calls."""
    uploads: bool = True
    """Whether users can attach files."""

    @model_validator(mode="after")
    def _can_sign_in(self) -> Self:
        if self.signed_in_only and not self.user_secret:
            refuse([(("signed_in_only",), "nobody could sign in; add `user_secret`")])
        return self


# In YAML, `web:` with nothing after it lists the channel.
_listed = BeforeValidator(lambda settings: {} if settings is None else settings)
_else_left_out = Field(exclude_if=lambda settings: settings is None)


class Channels(Settings):
    model_config = form(
        titles={"web": "Web widget", "whatsapp": "WhatsApp", "amocrm": "amoCRM", "salesbot": "amoCRM Salesbot"},
        implied={"web": {}},
    )

    web: Annotated[Web | None, _listed, _else_left_out] = None
    """Chat and calls on your site, and on the app's own page."""
    twilio: Annotated[Twilio | None, _listed, _else_left_out] = None
    """Telephone calls through a Twilio number."""
    sip: Annotated[Sip | None, _listed, _else_left_out, FILE_ONLY] = None
    """Telephone calls through a PBX, a provider or a trunk."""
    asterisk: Annotated[Asterisk | None, _listed, _else_left_out, FILE_ONLY] = None
    """Telephone calls through Asterisk's AudioSocket."""
    telegram: Annotated[Telegram | None, _listed, _else_left_out] = None
    """A Telegram bot."""
    whatsapp: Annotated[WhatsApp | None, _listed, _else_left_out] = None
    """A number on Meta's Cloud API."""
    amocrm: Annotated[AmoCrm | None, _listed, _else_left_out] = None
    """Copies conversations into amoCRM or Kommo, where a manager can answer."""
    salesbot: Annotated[Salesbot | None, _listed, _else_left_out] = None
    """Answers from a Salesbot's step."""

    @property
    def has_messenger(self) -> bool:
        return bool(self.telegram or self.whatsapp or self.amocrm or self.salesbot)

    @property
    def has_telephone(self) -> bool:
        return bool(self.twilio or self.sip or self.asterisk)

    @model_validator(mode="before")
    @classmethod
    def _web_by_default(cls, data: Any) -> Any:
        return {"web": {}} if data == {} else data
