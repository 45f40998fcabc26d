"""Where browsers reach this host."""

from collections.abc import Sequence
from dataclasses import dataclass

from antiphon.agents.models.protocol import Json


@dataclass(frozen=True)
class Network:
    ice_servers: Sequence[Json] = ()
    public_address: str | None = None
    ports: range | None = None
