"""Where and how the server speaks SIP, which `server.yaml` holds."""

from typing import Annotated

from pydantic import Field

from antiphon.agents.app.settings import Settings, Text, checked
from antiphon.agents.app.sip import network
from antiphon.channels.port_ranges import port_range


def _is_address(text: str) -> bool:
    return "/" not in text and network(text) is not None


def _is_range(text: str) -> bool:
    return len(ports := port_range(text)) >= 10 and ports.start >= 1024


_Address = Annotated[str, checked(_is_address, "should be an IPv4 address, such as 10.0.0.2")]


class SipHost(Settings):
    address: _Address = "127.0.0.1"
    """One of this host's addresses, or 0.0.0.0 for all of them."""
    port: int = Field(default=5060, ge=1, lt=2**16 - 1)
    """For UDP and TCP. TLS has the next. It is open only if an app lists the channel."""
    public_address: _Address | None = None
    """Where peers reach a host that is behind NAT, which has to keep the port numbers."""
    media_ports: Annotated[str, checked(_is_range, "should be ten or more ports, like 20000-20999")] = "20000-20999"
    """The UDP ports for audio, two for each call."""
    media_timeout_s: int = Field(default=30, ge=1, le=3600)
    """A call from which no RTP or RTCP has come for this long is ended, unless it is on hold."""
    jitter_ms: int = Field(default=20, ge=0, le=200)
    """The least wait for packets that are out of order. It adapts, slowly, up to 160 ms more, and a packet that is
    later is dropped, so raise it on a network that stalls. 0 is no buffer."""
    bridges: int = Field(default=20, ge=0, le=100)
    """How many callers may be put through by a second call at once."""
    bridge_s: int = Field(default=7200, ge=1)
    """How long such a call may last."""
    certificate: Text | None = None
    """A PEM file with the key and the certificate, for peers that connect by TLS."""
    authorities: Text | None = None
    """A PEM file of those that vouch for a TLS peer, which is checked whenever the server connects to one. By default
    the public ones."""
    trace: bool = False
    """Whether the stack's warnings and, at `--log-level info`, every SIP message are logged, with any SRTP keys and
    digest `Authorization` headers, against which a password can be guessed."""
