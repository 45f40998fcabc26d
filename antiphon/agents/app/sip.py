"""An app's settings for calls over SIP: an account that registers, or a trunk that is known by its addresses."""

import ipaddress
import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from antiphon.agents.app.phone import Number
from antiphon.agents.app.settings import Secret, Settings, checked, refuse

Codec = Literal["opus", "g722", "pcmu", "pcma"]


def network(text: str) -> ipaddress.IPv4Network | None:
    try:
        return ipaddress.IPv4Network(text, strict=False)
    except ValueError:
        return None


def _is_server(text: str) -> bool:
    parts = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]{0,200}(?::([0-9]{1,5}))?", text)
    return parts is not None and 0 < int(parts[1] or 1) < 2**16


_Server = Annotated[str, checked(_is_server, "should be a host with no `sip:`, like pbx.example or 10.0.0.5:5080")]
_Network = Annotated[str, checked(network, "should be IPv4, like 192.0.2.10 or 192.0.2.0/24")]
_User = Annotated[
    str, checked(re.compile(r"[\w.+*~!-]{1,64}", re.ASCII).fullmatch, "should be the part before the @, such as 200")
]
_Login = Annotated[
    str, checked(re.compile(r"[\w.+*~!@:-]{1,128}", re.ASCII).fullmatch, "should have no spaces, quotes or brackets")
]
_Password = Annotated[
    Secret,
    checked(re.compile(r'[^"\\\x00-\x1f\x7f]+').fullmatch, "should not be empty or hold a double quote or a backslash"),
]


class Sip(Settings):
    numbers: list[Number] = []
    """Calls to these come to this app. With none, the account's other calls do."""
    allow: list[_Network] = []
    """The addresses or networks from which calls may come, besides the server."""
    server: _Server | None = None
    """`HOST` or `HOST:PORT` of the PBX or provider, at which an account registers and through which calls go out."""
    proxy: _Server | None = None
    """Where requests are sent, if the provider names an outbound proxy. By default `server`."""
    user: _User | None = None
    """The account, and who outbound calls are from: by default the first number."""
    password: _Password | None = Field(default=None, repr=False)
    """For digest authentication. It cannot hold a double quote or a backslash."""
    auth_user: _Login | None = None
    """The name that goes with the password, if it is not `user`."""
    register_s: int = Field(default=120, ge=0, le=86_400)
    """How long a registration is to last. With 0, or with no password, there is none."""
    transport: Literal["udp", "tcp", "tls"] = "udp"
    """Calls are taken by this one only."""
    codecs: list[Codec] = Field(default=["opus", "g722", "pcmu", "pcma"], min_length=1)
    """Opus and G.722 carry speech at 16 kHz. A call that offers none of these gets 488, and a line in the log."""
    srtp: Literal["offered", "required"] | None = None
    """`offered` encrypts the audio where the far end agrees, and `required` refuses a call that does not, with 488.
    With neither, a call that insists on SRTP gets 488."""
    transfer: Literal["refer", "bridge"] = "refer"
    """`refer` asks the far end to put a caller through, and bridges a second call only if it refuses."""

    @property
    def registers(self) -> bool:
        return bool(self.password and self.register_s)

    @property
    def identity(self) -> str:
        return self.user or self.numbers[0]

    @model_validator(mode="after")
    def _is_account_or_trunk(self) -> Self:
        if not self.server:
            stray = [key for key in ("password", "proxy") if getattr(self, key)]
            refuse(((key,), f"`{key}` needs a `server`; add it") for key in stray)
        if not (self.numbers or self.user):
            refuse([((), "SIP needs `numbers` and `allow` for a trunk, or `server`, `user` and `password`")])
        hop = (self.proxy or self.server or "").partition(":")[0]
        if not (self.allow or self.registers or network(hop) or "${" in hop):
            refuse([((), "nobody could call; list the trunk's addresses in `allow`, or add `password` to register")])
        return self
