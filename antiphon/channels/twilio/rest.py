"""Twilio's REST API for calls."""

import asyncio
import contextlib
import logging

import httpx2
from pydantic import BaseModel, ValidationError
from yarl import URL

from antiphon.agents.app.carriers import Twilio
from antiphon.agents.fenced_http import fenced
from antiphon.agents.tools.http import client_options

log = logging.getLogger(__name__)

_ANSWER_S = 10
_NOT_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.LocalProtocolError)


class RefusedError(Exception):
    """The request had no effect."""


class LostError(Exception):
    """The request may have had its effect."""


class Reply(BaseModel):
    sid: str = ""
    status: str | int = ""
    code: int | None = None
    message: str = ""


async def request(account: Twilio, sid: str | None, **fields: str | list[str]) -> Reply:
    """Without `sid` it places a call, and without fields it reads one. It is sent once."""
    url = URL(account.api_base) / "2010-04-01" / "Accounts" / account.account_sid
    url /= f"Calls/{sid}.json" if sid else "Calls.json"
    try:
        # A connection that was kept could close just as it is used, which would look like a lost answer.
        client = await asyncio.to_thread(lambda: httpx2.AsyncClient(**fenced(account._fence, **client_options())))
    except (ImportError, ValueError, OSError) as error:
        raise RefusedError(f"the proxy or certificate settings are unusable ({type(error).__name__})") from None
    try:
        async with client, asyncio.timeout(_ANSWER_S):
            auth = account.account_sid, account.auth_token
            response = await client.request("POST" if fields else "GET", str(url), data=fields, auth=auth)
    except _NOT_SENT as error:
        raise RefusedError(f"Twilio could not be reached ({type(error).__name__})") from None
    except (httpx2.HTTPError, TimeoutError):
        raise LostError("Twilio's answer was lost") from None
    reply = Reply()
    with contextlib.suppress(ValidationError):
        reply = Reply.model_validate_json(response.content)
    if response.is_success and reply.sid:
        return reply
    cause = f"Twilio answered {response.status_code}"
    if reply.message:
        cause += f", error {reply.code}: {reply.message.replace(account.auth_token, '********')[:300]}"
    raise (LostError if response.is_success or response.is_server_error else RefusedError)(cause)


async def read_status(account: Twilio, sid: str) -> str | None:
    reply = await _insist(account, sid)
    return str(reply.status) if reply else None


async def end_call(account: Twilio, sid: str, *, even_if_answered: bool) -> None:
    await _insist(account, sid, Status="completed" if even_if_answered else "canceled")


async def _insist(account: Twilio, sid: str, **fields: str) -> Reply | None:
    """For a request that does no harm when repeated."""
    for pause_s in (0, 0.2, 1):
        await asyncio.sleep(pause_s)
        try:
            return await request(account, sid, **fields)
        except (LostError, RefusedError) as error:
            cause = str(error)
            if isinstance(error, RefusedError):
                break
    log.warning("Call %s could not be %s: %s", sid, "ended" if fields else "looked up", cause)
    return None
