"""Makes HTTP clients obey a fence. A fenced one uses no proxy, which would look names up for itself."""

import asyncio
import ssl
from collections.abc import Iterable
from typing import Any

import httpcore2
import httpx2

from antiphon.agents import fence as fences
from antiphon.agents.fence import Fence

_LEAST_CONNECT_S = 1


class PrivateAddressError(httpx2.ConnectError):
    pass


def fenced(fence: Fence | None, **options: Any) -> dict[str, Any]:
    """Those options, for one `httpx2.AsyncClient`. Without `verify`, it blocks while it loads certificates."""
    if not fence:
        return options
    trust = options.get("verify") or httpx2.create_ssl_context()
    return options | {"transport": _Transport(fence, trust, options["limits"])}


class _Transport(httpx2.AsyncHTTPTransport):
    def __init__(self, fence: Fence, trust: ssl.SSLContext, limits: httpx2.Limits) -> None:
        """httpx2 has no option for the backend of its pool."""
        self._pool = httpcore2.AsyncConnectionPool(
            ssl_context=trust,
            max_connections=limits.max_connections,
            max_keepalive_connections=limits.max_keepalive_connections,
            keepalive_expiry=limits.keepalive_expiry,
            network_backend=_Backend(fence),
        )


class _Backend(httpcore2.AsyncNetworkBackend):
    def __init__(self, fence: Fence) -> None:
        self._fence, self._open = fence, httpcore2.AnyIOBackend()

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,  # noqa: ASYNC109 (httpcore2's signature)
        local_address: str | None = None,
        socket_options: Iterable[httpcore2.SOCKET_OPTION] | None = None,
    ) -> httpcore2.AsyncNetworkStream:
        try:
            async with asyncio.timeout(timeout):
                *first, last = await asyncio.to_thread(self._fence.look_up, host, port)
                for address in first:
                    share = timeout and max(timeout / (len(first) + 1), _LEAST_CONNECT_S)
                    try:
                        return await self._open.connect_tcp(address, port, share, local_address, socket_options)
                    except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                        continue
                return await self._open.connect_tcp(last, port, None, local_address, socket_options)
        except fences.PrivateAddressError as error:
            raise PrivateAddressError(str(error)) from None
        except TimeoutError:
            raise httpcore2.ConnectTimeout from None
        except OSError as error:
            raise httpcore2.ConnectError(str(error)) from None
