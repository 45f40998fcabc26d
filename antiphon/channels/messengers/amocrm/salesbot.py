"""Salesbot's `widget_request`, which pauses a bot in the CRM until it is given one answer."""

import hashlib
import re
from datetime import UTC, datetime
from urllib.parse import parse_qsl

import jwt
from aiohttp import web
from pydantic import BaseModel, ConfigDict

from antiphon.agents.app.messengers import Salesbot, user_id
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.channels import http
from antiphon.channels.messengers.arrivals import Arrival, Message
from antiphon.channels.messengers.client import Client, Leaving, fields_of
from antiphon.channels.messengers.pace import Pace

PER_SECOND = 7
_MAX_BODY_BYTES = 1_000_000
_CLOCKS_DIFFER_S = 60
_CONTINUE = re.compile(r"/api/v4/(salesbot|marketingbot)/[0-9]+/continue/[\w-]+", re.ASCII)
_TO_THE_EXITS = {"handler": "goto", "params": {"type": "question", "step": 1}}
_ENTITIES = {"1": "contact", "2": "lead", "12": "customer"}


class _Data(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    message: str
    name: str | None = None
    phone: str | None = None


class _Request(BaseModel):
    token: str
    return_url: str
    data: _Data


class Scenario:
    def __init__(self, settings: Salesbot) -> None:
        self.settings = settings
        self._client = Client("amoCRM", settings.account, settings.token, fence=settings._fence)
        self._pace = Pace(PER_SECOND)

    async def read_request(self, request: web.Request) -> list[Arrival]:
        body = await http.read_body(request, _MAX_BODY_BYTES, "A request")
        given = http.validated(_Request, fields_of(body) if body.lstrip().startswith(b"{") else _form(body))
        claims = self._claims(given.token)
        # The token does not cover this address, and the account's own token is to be sent there.
        account = str(self._client.base.origin())
        if not _CONTINUE.fullmatch(path := given.return_url.removeprefix(account)) or path == given.return_url:
            raise AntiphonError("forbidden", f"`return_url` should be that of a bot at {account}.")
        entity = _ENTITIES.get(str(claims["entity_type"]), str(claims["entity_type"]))
        chat = f"{entity}-{claims['entity_id']}"
        user = {"id": user_id("salesbot", chat), entity: claims["entity_id"]}
        user |= {key: value for key, value in given.data.model_dump(exclude={"message"}).items() if value}
        sameness = hashlib.sha256(f"{given.token} {path} {given.data.message}".encode()).hexdigest()
        text, now = given.data.message, datetime.now(UTC)
        return [Message(id=sameness, chat=chat, user=user, sent_at=now, text=text, answer_to=path)]

    async def resume(self, path: str, reply: str, status: str, leaving: Leaving) -> str:
        await self._pace.wait()
        answer = await self._client.request(
            "POST",
            self._client.base.with_path(path),
            leaving,
            json={"data": {"reply": reply, "status": status}, "execute_handlers": [_TO_THE_EXITS]},
            headers={"Authorization": f"Bearer {self.settings.token}"},
        )
        if not answer.ok:
            words = "no bot is waiting" if answer.status == 404 else answer.fields.get("detail")
            raise self._client.failure(answer, words)
        return ""

    async def close(self) -> None:
        await self._client.close()

    def _claims(self, token: str) -> Json:
        try:
            claims = jwt.decode(
                token,
                self.settings.client_secret,
                ["HS512"],
                {"require": ["exp", "subdomain", "entity_id", "entity_type"], "verify_aud": False},
                leeway=_CLOCKS_DIFFER_S,
            )
        except (jwt.PyJWTError, ValueError) as error:
            cause = f"`token` should be an HS512 JWT, signed with `client_secret`: {error}."
            raise AntiphonError("unauthorised", cause) from None
        # An integration has one secret for all the accounts that install it.
        if claims["subdomain"] != str(self._client.base.host).partition(".")[0]:
            raise AntiphonError("forbidden", f"`token` is of an account other than {self._client.base.host}.")
        return claims


def _form(body: bytes) -> Json:
    fields = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
    return fields | {"data": {name[5:-1]: value for name, value in fields.items() if name.startswith("data[")}}
