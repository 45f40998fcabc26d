"""Has a peer offer the host's own ports and public address, for which aiortc has no setting."""

import asyncio
import contextlib
import errno
import ipaddress
import itertools

from aioice.candidate import Candidate, candidate_foundation, candidate_priority
from aioice.ice import Connection, StunProtocol, server_reflexive_candidate
from aiortc import RTCConfiguration, RTCIceServer, RTCIceTransport, RTCPeerConnection

from antiphon.agents.errors import AntiphonError
from antiphon.channels.webrtc.network import Network


def peer_on(network: Network) -> RTCPeerConnection:
    # Without a list, even an empty one, aiortc would contact a public STUN server.
    return RTCPeerConnection(RTCConfiguration(iceServers=[RTCIceServer(**each) for each in network.ice_servers]))


def keep_to(network: Network, transport: RTCIceTransport) -> None:
    """Call this before the transport gathers its candidates."""
    connection = transport._connection
    gather = connection.get_component_candidates

    async def candidates(component: int, addresses: list[str], timeout: int = 5) -> list[Candidate]:  # noqa: ASYNC109
        if network.ports is None:
            found = await gather(component, addresses, timeout)
        else:
            hosts = await _listen(connection, component, addresses, network.ports)
            # Given no addresses, aioice opens only the relay.
            others = [gather(component, [], timeout), *(_reflect(connection, host, timeout) for host in hosts)]
            found = list(itertools.chain([host.local_candidate for host in hosts], *await asyncio.gather(*others)))
        return found + _public(network, found)

    connection.get_component_candidates = candidates  # type: ignore[method-assign]


def _public(network: Network, found: list[Candidate]) -> list[Candidate]:
    """What a STUN server would report of a NAT that keeps port numbers."""
    if not network.public_address:
        return []
    public = ipaddress.ip_address(network.public_address)
    hosts = [each for each in found if each.type == "host" and _version(each) == public.version]
    known = {each.port for each in found if each.host == str(public)}
    by_port = {each.port: each for each in hosts if each.port not in known}
    return [_candidate("srflx", each.component, str(public), each.port, each) for each in by_port.values()]


async def _listen(connection: Connection, component: int, addresses: list[str], ports: range) -> list[StunProtocol]:
    loop, hosts = asyncio.get_running_loop(), []
    for address in addresses:
        for port in ports:
            try:
                _, host = await loop.create_datagram_endpoint(lambda: StunProtocol(connection), (address, port))
            except OSError as error:
                if error.errno == errno.EADDRINUSE:
                    continue
            else:
                host.local_candidate = _candidate("host", component, address, port)
                connection._protocols.append(host)
                hosts.append(host)
            break
    if not hosts and not connection.turn_server:
        raise AntiphonError("no_call", "The server has no free port for WebRTC.")
    return hosts


async def _reflect(connection: Connection, host: StunProtocol, seconds: float) -> list[Candidate]:
    if connection.stun_server and _version(host.local_candidate) == 4:
        with contextlib.suppress(Exception):  # As in aioice, a STUN server that fails costs only its candidate.
            async with asyncio.timeout(seconds):
                return [(await server_reflexive_candidate(host, connection.stun_server))[0]]
    return []


def _candidate(kind: str, component: int, address: str, port: int, base: Candidate | None = None) -> Candidate:
    return Candidate(
        foundation=candidate_foundation(kind, "udp", base.host if base else address),
        component=component,
        transport="udp",
        priority=candidate_priority(component, kind),
        host=address,
        port=port,
        type=kind,
        related_address=base.host if base else None,
        related_port=base.port if base else None,
    )


def _version(candidate: Candidate) -> int:
    return ipaddress.ip_address(candidate.host).version
