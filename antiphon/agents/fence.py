"""Keeps connections away from private addresses. It judges the address that is dialled, whatever name led to it."""

import contextlib
import ipaddress
import re
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from typing import Self

_UNICAST, _NAT64 = IPv6Network("2000::/3"), IPv6Network("64:ff9b::/96")
# Some versions of Python take the first two for global. The last is how an Azure machine reaches its own host.
_SPECIAL = IPv4Network("192.0.0.0/24"), IPv4Network("192.88.99.0/24"), IPv4Network("168.63.129.16")
_WITH_PORT = re.compile(r"(?:\[(.+)\]|([^:]+)):([0-9]{1,5})")
_NAME = re.compile(r"([a-z0-9_-]+\.)*[a-z][a-z0-9_-]*")


class PrivateAddressError(OSError):
    def __init__(self) -> None:
        super().__init__("it is a private address, which the server's operator has not listed in `console.addresses`")


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and not any(address in each for each in _SPECIAL)
    if address in _NAT64:
        return is_public(IPv4Address(address.packed[-4:]))
    if inner := address.ipv4_mapped or address.sixtofour:
        return is_public(inner)
    return address in _UNICAST and address.is_global


@dataclass(frozen=True)
class Opening:
    to: IPv4Network | IPv6Network | str
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """An address, a network or a host's name, with or without a port."""
        parts = _WITH_PORT.fullmatch(text)
        host, port = (parts[1] or parts[2], int(parts[3])) if parts else (text, None)
        if port is not None and not 0 < port < 2**16:
            return None
        with contextlib.suppress(ValueError):
            return cls(ipaddress.ip_network(host, strict=False), port)
        return cls(_plain(host), port) if _NAME.fullmatch(_plain(host)) else None


@dataclass(frozen=True)
class Fence:
    openings: tuple[Opening, ...] = ()

    def admits(self, host: str, address: str, port: int | None) -> bool:
        """`address` is one that `host` stands for. With no port, any opening to it will do."""
        number = ipaddress.ip_address(address)
        number = getattr(number, "ipv4_mapped", None) or number
        return is_public(number) or any(
            each.to == _plain(host) if isinstance(each.to, str) else number in each.to
            for each in self.openings
            if port is None or each.port in (None, port)
        )

    def plainly_refuses(self, host: str, port: int | None) -> bool:
        """As far as can be told without looking a name up."""
        written = ["127.0.0.1", "::1"] if f".{_plain(host)}".endswith(".localhost") else []
        with contextlib.suppress(ValueError):
            written = [str(ipaddress.ip_address(host))]
        with contextlib.suppress(OSError, ValueError):  # Such as 127.1 and 0x7f000001.
            written = [socket.inet_ntoa(socket.inet_aton(host))]
        return bool(written) and not any(self.admits(host, address, port) for address in written)

    def admitted(self, host: str, addresses: Iterable[str], port: int) -> list[str]:
        """Raises `PrivateAddressError` if none is. Dial these and not the name, whose answer may have changed."""
        if not (passed := [each for each in dict.fromkeys(addresses) if self.admits(host, each, port)]):
            raise PrivateAddressError
        return passed

    def look_up(self, host: str, port: int) -> list[str]:
        """The addresses that may be dialled. It blocks, and raises `OSError`."""
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except UnicodeError:
            raise socket.gaierror("it is not a host's name") from None
        return self.admitted(host, (str(each[4][0]) for each in found), port)


def _plain(host: str) -> str:
    return host.lower().removesuffix(".")
