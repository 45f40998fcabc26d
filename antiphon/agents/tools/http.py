"""HTTP endpoints as tools."""

import base64
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx2

from antiphon.agents.app.readings import readings_in
from antiphon.agents.app.tools import Auth, Http
from antiphon.agents.errors import AntiphonError
from antiphon.agents.fence import Fence
from antiphon.agents.fenced_http import PrivateAddressError, fenced
from antiphon.agents.models.protocol import Json
from antiphon.agents.models.route import LOOPBACK
from antiphon.agents.templates import as_text, evaluate, render, render_url
from antiphon.agents.tools.protocol import OutcomeUnknownError, ToolContext, ToolError

_CONNECT_S = 5
_NOT_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.LocalProtocolError)
# A gateway gives these when it has passed the request on and got no answer.
_LOST_BEHIND_A_GATEWAY = (502, 504)


def auth_headers(auth: Auth | None) -> dict[str, str]:
    if auth and auth.api_key is not None:
        return {auth.header: auth.api_key} if auth.header else {"Authorization": f"Bearer {auth.api_key}"}
    if auth and auth.username is not None:
        return {"Authorization": f"Basic {base64.b64encode(f'{auth.username}:{auth.password}'.encode()).decode()}"}
    return {}


def client_options() -> Json:
    """For a client that leaves deadlines to its caller, and reaches loopback without a proxy. This blocks."""
    direct = {f"all://[{host}]" if ":" in host else f"all://{host}": None for host in LOOPBACK}
    timeout, limits = httpx2.Timeout(None, connect=_CONNECT_S), httpx2.Limits(max_keepalive_connections=20)
    return {"timeout": timeout, "limits": limits, "mounts": direct, "verify": httpx2.create_ssl_context()}


def shared_client(fence: Fence | None) -> httpx2.AsyncClient:
    """It keeps no cookies. This blocks."""
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    return httpx2.AsyncClient(cookies=no_cookies, **fenced(fence, **client_options()))


class HttpTool:
    """It follows no redirect and never sends a request twice. It keeps no cookies, as sessions share the client."""

    def __init__(self, settings: Http, client: httpx2.AsyncClient) -> None:
        self._settings, self._client = settings, client
        self._in_url = {reading.name for reading in readings_in(settings.url, ()) if reading.holder == "args"}

    async def run(self, arguments: Json, context: ToolContext) -> str:
        try:
            request = self._request(arguments, context)
        except (AntiphonError, httpx2.InvalidURL, ValueError) as error:
            raise ToolError(f"the request could not be made: {error}") from None
        try:
            response = await self._client.send(request, stream=True)
        except PrivateAddressError as error:
            raise ToolError(f"the request was not sent: {error}") from None
        except _NOT_SENT as error:
            raise ToolError(f"the request could not be sent ({type(error).__name__})") from None
        except httpx2.HTTPError:
            raise OutcomeUnknownError("the connection was lost") from None
        text = await self._read(response, context._max_characters)
        if response.status_code in _LOST_BEHIND_A_GATEWAY:
            raise OutcomeUnknownError(f"a gateway answered {response.status_code}")
        if not response.is_success and response.status_code != httpx2.codes.SEE_OTHER:
            raise ToolError(f"HTTP {response.status_code}: {text}")
        return text or f"HTTP {response.status_code}"

    def _request(self, arguments: Json, context: ToolContext) -> httpx2.Request:
        http, scope = self._settings, context._scope | {"args": arguments, "prepared": context.prepared}
        scope |= {"secrets": dict(context.secrets), "approval": context.approval}
        in_query = http.method in ("GET", "DELETE")
        query: Any = {name: value for name, value in arguments.items() if in_query and name not in self._in_url}
        query = query if http.query is None else evaluate(http.query, scope)
        url = httpx2.URL(render_url(http.url, scope))
        if query:
            url = url.copy_merge_params({name: _as_parameter(value) for name, value in query.items()})
        headers = auth_headers(http.auth) | {name: render(value, scope) for name, value in http.headers.items()}
        headers |= {"Idempotency-Key": context.call, "User-Agent": "antiphon"}
        body = evaluate(http.body, scope) if http.body is not None else None if in_query else arguments
        return httpx2.Request(
            http.method,
            url,
            headers=httpx2.Headers(headers, encoding="utf-8"),
            json=body,
            extensions={"timeout": self._client.timeout.as_dict()},
        )

    async def _read(self, response: httpx2.Response, most: int) -> str:
        """Only a little more than that many characters."""
        text = ""
        try:
            async for piece in response.aiter_text():
                if len(text := text + piece) > most:
                    break
        except httpx2.HTTPError:
            text += " [The rest of the answer was lost.]"
        finally:
            await response.aclose()
        return text


def _as_parameter(value: Any) -> str | list[str]:
    return [as_text(each) for each in value] if isinstance(value, list) else as_text(value)
