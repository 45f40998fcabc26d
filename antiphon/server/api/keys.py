"""The API's operations on a company's API keys."""

import secrets
from datetime import datetime

import sqlalchemy as sa
from aiohttp import web
from pydantic import Field

from antiphon.agents.errors import AntiphonError
from antiphon.agents.sessions import hash_of
from antiphon.server.accounts import keys
from antiphon.server.accounts.keys import Key
from antiphon.server.api.access import Scope, caller_of, in_order
from antiphon.server.api.accounts import AccountsApi, Title
from antiphon.server.api.bodies import Answer, Given
from antiphon.server.api.operations import Operation
from antiphon.server.database.companies import DEFAULT


class NewKey(Given):
    name: Title
    """What it does is recorded as `key:NAME`."""
    scopes: list[Scope] = Field(min_length=1)
    """Only those that you have."""


class ShownKey(Answer):
    id: str
    name: str
    ending: str
    """Its last four characters."""
    scopes: list[Scope]
    created_by: str
    created_at: datetime
    used_at: datetime | None
    """To within a minute."""


class MadeKey(ShownKey):
    key: str
    """It is not shown again."""


class KeyList(Answer):
    keys: list[ShownKey]


class KeysApi(AccountsApi):
    def operations(self) -> list[Operation]:
        return [
            Operation("GET", "/keys", self.list_keys, KeyList, needs="admin"),
            Operation("POST", "/keys", self.make_key, MadeKey, 201, body=NewKey, needs="admin"),
            Operation("DELETE", "/keys/{key}", self.revoke_key, status=204, needs="admin"),
        ]

    async def list_keys(self, _: web.Request) -> KeyList:
        """List the company's API keys."""
        return KeyList.model_validate({"keys": await self._run(lambda db: keys.where(db, company=self._company.name))})

    async def make_key(self, request: web.Request, body: NewKey) -> MadeKey:
        """Make an API key."""
        (caller := caller_of(request)).require(*body.scopes)
        if "host" in body.scopes and self._company.name != DEFAULT:
            raise AntiphonError("bad_frame", "Only a key of the default company can have `host`.")
        token = keys.PREFIX + secrets.token_hex(24)
        key = Key(self._company.name, body.name, hash_of(token), token[-4:], in_order(body.scopes), caller.name)
        await self._run(lambda db: keys.add(db, key))
        return MadeKey.model_validate(vars(key) | {"key": token})

    async def revoke_key(self, request: web.Request) -> web.Response:
        """Revoke an API key, at once.

        Only a caller with `host` can revoke a key that has it.
        """
        wanted = request.match_info["key"]

        def revoke(db: sa.Connection) -> None:
            if not (found := wanted.isalnum() and keys.where(db, company=self._company.name, id=wanted)):
                raise AntiphonError("not_found", "There is no such key.")
            if "host" in found[0].scopes:
                caller_of(request).require("host")
            db.execute(keys.api_keys.delete().filter_by(id=wanted))

        await self._run(revoke)
        self._callers.keys.forget()
        return web.Response(status=204)
