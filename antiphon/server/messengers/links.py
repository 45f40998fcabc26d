"""Signed addresses from which amoCRM fetches a conversation's files, since it takes no uploads."""

import hmac
import time

from aiohttp import web

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Attachment
from antiphon.agents.session import Session
from antiphon.channels import transfers
from antiphon.channels.served import Served

PATH = "/amocrm/files/{session}/{file}/{until:[0-9]{1,12}}/{signature}"
_GOOD_FOR_S = 24 * 3600


def link_to(served: Served, session: Session, file: Attachment) -> str | None:
    """None if the server does not know its own address."""
    if not served.public_url:
        return None
    named = session.id, file.id, str(int(time.time()) + _GOOD_FOR_S)
    return str(served.public_url.joinpath("apps", served.app.name, "amocrm/files", *named, _signed(served, *named)))


async def follow(request: web.Request, served: Served) -> web.StreamResponse:
    session, file, until, signature = (request.match_info[name] for name in ("session", "file", "until", "signature"))
    expected = _signed(served, session, file, until).encode()
    if not hmac.compare_digest(signature.encode(errors="replace"), expected) or int(until) < time.time():
        raise AntiphonError("forbidden", "This link is wrong, or has expired.")
    return await transfers.send(request, (await served.sessions.resume(session, None)).log.folder, {})


def _signed(served: Served, *named: str) -> str:
    assert served.app.channels.amocrm
    return hmac.digest(served.app.channels.amocrm.secret.encode(), repr(named).encode(errors="replace"), "sha256").hex()
