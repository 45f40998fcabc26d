"""The settings under `sign_in` in `server.yaml`."""

import re
from typing import Annotated, Self

from pydantic import Field, model_validator

from antiphon.agents.app.settings import HttpUrl, Secret, Settings, Text, checked, refuse
from antiphon.server.api.access import Role
from antiphon.server.database.companies import DEFAULT

PRESETS = ("google", "yandex")

_Name = Annotated[str, checked(re.compile("[a-z0-9_-]+").fullmatch, "should be small Latin letters and digits")]
_Domain = Annotated[str, checked(re.compile(r"[^\s@*A-Z]+").fullmatch, "should be like example.com, in small letters")]


class ProviderSettings(Settings):
    client_id: Text
    """The one that the provider issued for this server."""
    client_secret: Secret = Field(repr=False)
    """It goes with `client_id`."""
    issuer: HttpUrl | None = None
    """Of OpenID Connect, whose endpoints are found by discovery. `google` and `yandex` need none."""
    title: Text | None = None
    """For its button: by default the provider's name."""
    company: Text | None = None
    """The only company that it signs people in to: by default any. Set it for an issuer that a customer runs, which
    could otherwise vouch for any user, owners included."""
    domains: dict[_Domain, Role] = {}
    """Anybody with an address at one of these joins `company`, or else the default one, in that role, and can join
    again after being removed."""
    trust_emails: bool = False
    """Whether an address counts without `email_verified`. Only for an issuer whose users cannot choose theirs."""

    def title_or(self, name: str) -> str:
        return self.title or name.title()

    def role_of(self, email: str | None, company: str) -> Role | None:
        """For somebody who has not been added."""
        return self.domains.get(email.rpartition("@")[2]) if email and company == (self.company or DEFAULT) else None


class SignInSettings(Settings):
    days: float = Field(default=14, gt=0, le=365)
    """How long a sign-in lasts."""
    providers: dict[_Name, ProviderSettings] = {}
    """`google`, `yandex`, or any name for an OpenID Connect issuer."""

    def offered(self, company: str) -> dict[str, ProviderSettings]:
        return {name: each for name, each in self.providers.items() if each.company in (None, company)}

    @model_validator(mode="after")
    def _need_issuers(self) -> Self:
        lacking = (name for name, each in self.providers.items() if not each.issuer and name not in PRESETS)
        refuse((("providers", name), "needs `issuer`, as only `google` and `yandex` are known") for name in lacking)
        return self
