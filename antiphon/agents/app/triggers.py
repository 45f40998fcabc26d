"""What starts an app's runs, besides the API."""

import re
from typing import Annotated, Literal, Self

from croniter import croniter
from pydantic import Field, JsonValue, model_validator

from antiphon.agents.app.forms import FILE_ONLY, Kind, form, leads
from antiphon.agents.app.records import signing_key
from antiphon.agents.app.settings import REFERENCE, Outgoing, Secret, Settings, Text, Timezone, checked, refuse

_KINDS = ("schedule", "webhook", "imap")
# croniter's own extension, which would pick another time at each start.
_RANDOM = re.compile(r"\br\b", re.IGNORECASE)
_HEADER = re.compile("[A-Za-z0-9_-]+")
_HOST = re.compile(r"[\w.-]+|[0-9A-Fa-f]*:[0-9A-Fa-f.]*:[0-9A-Fa-f:.]*")


def _is_cron(text: str) -> bool:
    plain = len(text.split()) in (1, 5, 6) and not _RANDOM.search(text)
    return plain and bool(croniter.is_valid(text, second_at_beginning=True, strict=True))


class SignedWebhook(Settings):
    secret: Secret = Field(repr=False)
    """The key with which the sender signs."""
    header: Annotated[str, checked(_HEADER.fullmatch, "should be a header's name, like X-Hub-Signature-256")] | None = (
        None
    )
    """Where the sender puts an HMAC-SHA256 of the body. By default it signs as Standard Webhooks."""

    @model_validator(mode="after")
    def _has_a_strong_secret(self) -> Self:
        if REFERENCE.search(self.secret):
            return self
        if self.header and len(self.secret) < 16:
            refuse([(("secret",), "should have 16 characters or more; `openssl rand -hex 16` makes one")])
        if not self.header and len(signing_key(self.secret)) < 24:
            advice = "`openssl rand -base64 32`; or set `header`, if the sender does not use Standard Webhooks"
            refuse([(("secret",), f"should be a key of 24 bytes or more in base64: {advice}")])
        return self


class Imap(Outgoing):
    model_config = form("host username password folder")

    host: Annotated[str, checked(_HOST.fullmatch, "should be like imap.example.com, with any port in `port`")]
    """Such as `imap.example.com`."""
    port: int | None = Field(default=None, ge=1, lt=2**16)
    """By default 993, or 143 if `tls` is not `implicit`."""
    tls: Literal["implicit", "starttls", "none"] | None = None
    """By default `starttls` on port 143, and `implicit` on any other. `none` sends the password in the clear."""
    ca_file: Annotated[Text | None, FILE_ONLY] = None
    """A PEM file of the authorities to trust in place of the system's, from the app's folder."""
    username: Text
    """The mailbox's login."""
    password: Secret = Field(min_length=1, repr=False)
    """Gmail needs an app password."""
    folder: Text = "INBOX"
    """The one that is watched."""
    poll_s: float = Field(default=15, gt=0, le=86_400)
    """How often it looks for new messages, over one open connection."""
    max_mb: float = Field(default=25, gt=0, le=100)
    """Of a larger message only the first 256 kB are read, and no attachment."""

    @property
    def encryption(self) -> str:
        return self.tls or ("starttls" if self.port == 143 else "implicit")


class Trigger(Settings):
    model_config = form(
        kinds=[
            Kind(
                "Schedule",
                "Starts a run at set times.",
                "calendar-clock",
                {"schedule": "0 9 * * mon-fri"},
                ["schedule", "timezone", "input"],
            ),
            Kind("Webhook", "Starts a run when another system calls.", "webhook", {"webhook": {}}, ["webhook"]),
            Kind("Email", "Starts a run for each message.", "mail", {"imap": {}}, ["imap"], "email"),
        ],
        titles={"imap": "Mailbox", "start": "Starts at"},
    )

    schedule: (
        Annotated[str, checked(_is_cron, 'should be a cron schedule that can occur, like "0 9 * * mon-fri"')] | None
    ) = None
    """As in cron: minute, hour, day, month and weekday. A sixth field, in front, is for seconds."""
    timezone: Timezone | None = None
    """The schedule's: by default the app's."""
    input: JsonValue = None
    """What a scheduled run is given."""
    webhook: SignedWebhook | None = None
    """Starts a run for each signed request."""
    imap: Imap | None = None
    """Starts a run for each new message."""
    start: Annotated[str | None, leads()] = None
    """Where its runs start: by default where the app does."""
    enabled: bool = True
    """If not, it starts nothing."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _KINDS) != 1:
            refuse([((), "a trigger needs exactly one of `schedule`, `webhook` and `imap`")])
        if self.schedule is None:
            misplaced = [key for key in ("timezone", "input") if getattr(self, key) is not None]
            refuse(((key,), f"`{key}` is only for a trigger with `schedule`; remove it") for key in misplaced)
        return self
