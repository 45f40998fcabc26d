"""An app's settings for Telegram, WhatsApp and amoCRM, and the addresses of people in them."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from yarl import URL

from antiphon.agents.app.forms import form
from antiphon.agents.app.settings import HttpUrl, Outgoing, Secret, Settings, Text, checked, is_http_url, refuse
from antiphon.agents.app.values import templated
from antiphon.agents.errors import AntiphonError

CHATS = ("telegram", "whatsapp")
"""The channels in which the server can write to a person at any time."""
MESSENGERS = (*CHATS, "salesbot")

_ADDRESSES = {
    "telegram": (re.compile("-?[0-9]{1,20}"), "a Telegram id, such as 123456789"),
    "whatsapp": (re.compile(r"[1-9][0-9]{6,14}|[A-Z]{2}\.[\w.]{1,140}"), "a number with its country's code"),
}
_as_text = BeforeValidator(lambda value: str(value) if type(value) is int else value, json_schema_input_type=int | str)
_Id = Annotated[str, checked(re.compile("[0-9]{1,20}").fullmatch, "should be a numeric id"), _as_text]
_ChatId = Annotated[str, checked(_ADDRESSES["telegram"][0].fullmatch, "should be like -1001234567890"), _as_text]
_Key = Annotated[Secret, checked(re.compile("[!-~]+").fullmatch, "should be as it was issued, with no spaces")]
_Uuid = Annotated[str, checked(re.compile(r"[\w-]+", re.ASCII).fullmatch, "should hold only letters, digits and `-`")]


class Chats(Outgoing):
    fresh_after_s: float | None = Field(default=86_400, gt=0, le=10**9)
    """A message after so long a silence begins a new conversation, unless the last one is waiting for something. `null`
    is never."""


class LiveChats(Chats):
    gather_ms: int = Field(default=1500, ge=0, le=10_000)
    """Messages that follow each other within this time become one, for at most 15 s."""
    voice_replies: Literal["when_spoken", "always", "never"] = "when_spoken"
    """When a reply is also sent as a voice note. `when_spoken` is after the user has sent one."""


class Telegram(LiveChats):
    model_config = form("token allow groups operators")

    token: Annotated[
        Secret, checked(re.compile(r"[0-9]+:[\w-]+", re.ASCII).fullmatch, "should be like 123456:ABC-def")
    ] = Field(repr=False)
    """The bot's, from @BotFather. One bot serves one app."""
    webhook_secret: (
        Annotated[
            Secret,
            checked(
                re.compile(r"[\w-]{16,256}", re.ASCII).fullmatch,
                "should be 16 to 256 letters and digits; `openssl rand -hex 16` makes one",
            ),
        ]
        | None
    ) = Field(default=None, repr=False)
    """16 or more letters and digits. With it, Telegram posts to the server's public URL. Without, the server polls."""
    allow: list[_Id] | None = None
    """The ids of those who may talk to the bot: by default anyone. The log gives the id of anyone else who tries."""
    groups: bool = False
    """Whether it answers in groups, when it is mentioned or replied to."""
    operators: dict[Text, _Id] = {}
    """The ids of those who get approval cards and may decide, by name."""
    operators_chat: _ChatId | None = None
    """A group that gets the cards, in place of each operator."""
    api_base: HttpUrl = "https://api.telegram.org"
    """The Bot API's address."""

    @property
    def bot_id(self) -> str:
        return self.token.partition(":")[0]

    @model_validator(mode="after")
    def _operators_are_known(self) -> Self:
        if self.operators_chat and not self.operators:
            refuse([(("operators_chat",), "nobody could decide; list their Telegram ids in `operators`")])
        if len(set(self.operators.values())) < len(self.operators):
            refuse([(("operators",), "two operators have the same id; give each their own")])
        return self


class WhatsAppTemplate(Settings):
    name: Text
    """The one under which it was approved."""
    language: Text
    """The code under which it was approved, such as en_US."""
    parameters: Annotated[list[Text], templated("text")] = []
    """For the numbered variables of its body. `text` is the message that waits."""


class WhatsApp(LiveChats):
    model_config = form("phone_number_id token app_secret verify_token")

    phone_number_id: _Id
    """Not the number itself. Events for the Meta app's other numbers are ignored."""
    token: _Key = Field(repr=False)
    """A system user's access token. The dashboard's temporary one soon expires."""
    app_secret: _Key = Field(repr=False)
    """The Meta app's. A request that is not signed with it is refused."""
    verify_token: _Key = Field(repr=False)
    """Any text without spaces, which is also entered with the webhook's address."""
    template: WhatsAppTemplate | None = None
    """What is sent to someone who has not written for 24 hours, to ask them to."""
    api_base: HttpUrl = "https://graph.facebook.com/v25.0"
    """The Graph API's address, with its version."""


class AmoCrm(Outgoing):
    """The Chats API, which copies the conversations of the app's other channels."""

    channel_id: _Uuid
    """The chat channel's, which the CRM's support issues."""
    secret: _Key = Field(repr=False)
    """The channel's."""
    bot_id: _Uuid
    """The one that was issued with the channel."""
    account_id: _Uuid
    """The account's `amojo_id`."""
    channels: list[Literal["web", "telegram", "whatsapp", "twilio", "sip", "asterisk", "api", "python"]] = [
        "web",
        "telegram",
        "whatsapp",
    ]
    """Whose conversations are copied."""
    hand_back: Text = "/bot"
    """What a manager writes to give a conversation back to the agents."""
    hand_back_after_s: float | None = Field(default=3600, gt=0, le=10**8)
    """It also goes back once the manager has written nothing for this long. `null` is never."""
    api_base: HttpUrl = "https://amojo.amocrm.ru"
    """For Kommo, https://amojo.kommo.com."""


class Salesbot(Chats):
    account: Annotated[
        str,
        checked(lambda text: is_http_url(text) and URL(text).path_qs == "/", "should be like https://shop.amocrm.ru"),
    ]
    """The CRM's address, such as `https://shop.amocrm.ru`."""
    client_secret: _Key = Field(repr=False)
    """The integration's secret key."""
    token: _Key = Field(repr=False)
    """An administrator's long-lived token."""


def user_id(channel: str, person: str) -> str:
    """With the channel, since 42 on the site and 42 in Telegram are different people."""
    return f"{channel}:{person}"


def chat_of(channel: str, to: str) -> str:
    """From a user's id or a bare address. Raises `AntiphonError` if it is neither."""
    pattern, example = _ADDRESSES[channel]
    address = to.removeprefix(f"{channel}:")
    if channel == "whatsapp" and not pattern.fullmatch(address):
        address = re.sub(r"^\+|[\s().-]", "", address)
    if not pattern.fullmatch(address):
        raise AntiphonError("bad_frame", f"`to` should be {example}, not `{to[:60]}`.")
    return address
