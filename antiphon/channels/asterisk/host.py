"""Where the server listens for Asterisk, which `server.yaml` holds."""

from pydantic import Field

from antiphon.agents.app.settings import Address, Addresses, Settings


class AsteriskHost(Settings):
    address: Address = "127.0.0.1"
    """The one of this host's addresses on which it listens."""
    port: int = Field(default=9092, ge=0, lt=2**16)
    """The TCP port for AudioSocket. It is open only if an app lists the channel."""
    allow: list[Addresses] = ["127.0.0.1", "::1"]
    """The addresses or networks that may connect to it."""
