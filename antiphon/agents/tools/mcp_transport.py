"""How an MCP server is reached, as a child process or over HTTP, and why that failed."""

import asyncio
import contextlib
import sys
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import httpx2
from mcp import MCPError, StdioServerParameters, stdio_client
from mcp.client import Transport
from mcp.client.oauth import ClientCredentialsAuth, OAuthError
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from antiphon.agents.app.tools import Mcp
from antiphon.agents.child import errors_of
from antiphon.agents.fenced_http import PrivateAddressError, fenced
from antiphon.agents.tools.http import auth_headers, client_options

# The SDK's own limit of 1 MiB would lose a result that has a picture in it.
_MAX_EVENT_BYTES = 16 * 2**20


@dataclass
class Answered:
    status: int = 0
    """Of the last POST, or 0 if none was answered."""


_answered: ContextVar[Answered] = ContextVar("answered")


def watch_status() -> Answered:
    """Follow this task's requests from now on. The SDK's errors do not tell a 401 from a 502."""
    _answered.set(answered := Answered())
    return answered


async def open_transport(settings: Mcp, folder: Path, closing: contextlib.AsyncExitStack) -> Transport:
    if settings.url:
        client = await closing.enter_async_context(await asyncio.to_thread(_http_client, settings.url, settings))
        return streamable_http_client(
            settings.url, http_client=client, max_sse_event_size=_MAX_EVENT_BYTES, keep_open_on_network_error=True
        )
    assert settings.command
    command = sys.executable if settings.command == "python" else settings.command
    program = StdioServerParameters(command=command, args=settings.args, env=settings.env, cwd=folder)
    # `sys.stderr` may have been replaced by an object that a child cannot write to.
    errors = closing.enter_context(errors_of(f"The MCP server {Path(settings.command).name}"))
    return stdio_client(program, errlog=errors or sys.__stderr__ or sys.stderr)


def cause_of(error: BaseException, status: int) -> str:
    """For the log, and not for a model: it may name a path or a host."""
    match error:
        case BaseExceptionGroup():
            return cause_of(error.exceptions[0], status)
        case ConnectionClosedError(__cause__=None):
            return "it exited or closed the connection"
        case ConnectionClosedError(__cause__=BaseException() as cause):
            return cause_of(cause, status)
        case MCPError() if status >= 400:
            return f"it answered HTTP {status} {httpx2.codes.get_reason_phrase(status)}".strip()
        case OAuthError():
            return f"OAuth failed: {error}"
        case PrivateAddressError():
            return str(error)
        case FileNotFoundError():
            return f"`{error.filename}` was not found"
        case TimeoutError() | httpx2.TimeoutException():
            return "it did not answer in time"
        case httpx2.LocalProtocolError() | UnicodeError():  # Their text quotes the value.
            return "a header or a variable holds a character that cannot be sent"
    return f"{type(error).__name__}: {error}"


def _http_client(url: str, settings: Mcp) -> httpx2.AsyncClient:
    options, auth, oauth = client_options(), settings.auth, None
    if auth and auth.issuer and auth.client_id:
        oauth = ClientCredentialsAuth(
            url,
            issuer=auth.issuer,
            client_id=auth.client_id,
            client_secret=auth.client_secret,
            scopes=(auth.scope or "").split(),
            http_client_factory=lambda: httpx2.AsyncClient(**fenced(settings._fence, **options)),
        )
    headers = httpx2.Headers({"User-Agent": "antiphon"}, encoding="utf-8")
    headers.update(httpx2.Headers(auth_headers(auth) | settings.headers, encoding="utf-8"))
    hooks = {"response": [_note_status]}
    return httpx2.AsyncClient(headers=headers, auth=oauth, event_hooks=hooks, **fenced(settings._fence, **options))


async def _note_status(response: httpx2.Response) -> None:
    # The SDK sends each request in the context of the task that asked for it.
    if response.request.method == "POST" and (answered := _answered.get(None)):
        answered.status = response.status_code
