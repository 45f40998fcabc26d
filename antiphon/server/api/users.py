"""The API's operations on a company's users."""

from dataclasses import replace
from datetime import datetime

import sqlalchemy as sa
from aiohttp import web
from pydantic import StrictBool

from antiphon.agents.errors import AntiphonError
from antiphon.server.accounts import tokens, users
from antiphon.server.accounts.entrance import link_at
from antiphon.server.accounts.users import User
from antiphon.server.api.access import Role, caller_of
from antiphon.server.api.accounts import AccountsApi, Email, Line
from antiphon.server.api.bodies import Answer, Given
from antiphon.server.api.operations import Operation
from antiphon.server.database.companies import DEFAULT


class NewUser(Given):
    email: Email
    role: Role
    name: Line = ""
    owner: StrictBool = False
    """Of the server. Only an admin of the default company can be one."""


class UserChange(Given):
    role: Role | None = None
    owner: StrictBool | None = None


class ShownUser(Answer):
    id: str
    email: str
    name: str
    role: Role
    owner: bool
    created_at: datetime
    signed_in_at: datetime | None


class LinkedUser(ShownUser):
    link: str
    """For you to hand over. It sets their password once, within seven days, and is not shown again."""


class UserList(Answer):
    users: list[ShownUser]


class UsersApi(AccountsApi):
    """Nobody gives a role, or touches a user, with a scope that they lack themselves."""

    def operations(self) -> list[Operation]:
        return [
            Operation("GET", "/users", self.list_users, UserList, needs="admin"),
            Operation("POST", "/users", self.add_user, LinkedUser, 201, body=NewUser, needs="admin"),
            Operation("PATCH", "/users/{user}", self.change_user, ShownUser, body=UserChange, needs="admin"),
            Operation("POST", "/users/{user}/link", self.renew_link, LinkedUser, needs="admin"),
            Operation("DELETE", "/users/{user}", self.remove_user, status=204, needs="admin"),
        ]

    async def list_users(self, _: web.Request) -> UserList:
        """List the company's users."""
        return UserList.model_validate(
            {"users": await self._run(lambda db: users.where(db, company=self._company.name))}
        )

    async def add_user(self, request: web.Request, body: NewUser) -> LinkedUser:
        """Add a user, and get a one-time link for them."""
        _check(request, user := User(self._company.name, body.email, body.role, body.owner, body.name))

        def add(db: sa.Connection) -> str:
            users.add(db, user)
            if user.owner:
                tokens.withdraw_links(db, None)
            return tokens.new_link(db, user.id)

        return self._linked(request, user, await self._run(add))

    async def change_user(self, request: web.Request, body: UserChange) -> ShownUser:
        """Change a user's role, which holds at once.

        Making an owner withdraws their link, which an admin may have seen.
        """

        def change(db: sa.Connection) -> User:
            was = self._user(db, request)
            _check(request, user := replace(was, **body.model_dump(exclude_none=True)))
            users.keep_someone_in_charge(db, was, user)
            users.change(db, user.id, role=user.role, owner=user.owner)
            if user.owner and not was.owner:
                tokens.withdraw_links(db, user.id)
                tokens.withdraw_links(db, None)
            return user

        return ShownUser.model_validate(await self._run(change))

    async def renew_link(self, request: web.Request) -> LinkedUser:
        """Get a new one-time link for a user, in place of any earlier one.

        Their password works until the link is used.
        """

        def renew(db: sa.Connection) -> tuple[User, str]:
            user = self._user(db, request)
            return user, tokens.new_link(db, user.id)

        return self._linked(request, *await self._run(renew))

    async def remove_user(self, request: web.Request) -> web.Response:
        """Remove a user, and end their sign-ins.

        The keys that they made are the company's, and stay.
        """

        def remove(db: sa.Connection) -> None:
            users.keep_someone_in_charge(db, user := self._user(db, request), None)
            db.execute(users.users.delete().filter_by(id=user.id))

        await self._run(remove)
        return web.Response(status=204)

    def _user(self, db: sa.Connection, request: web.Request) -> User:
        users.hold(db, self._company.name)
        wanted = request.match_info["user"]
        if not (user := wanted.isalnum() and users.find(db, company=self._company.name, id=wanted)):
            raise AntiphonError("not_found", "There is no such user.")
        caller_of(request).require(*user.scopes)
        return user

    def _linked(self, request: web.Request, user: User, token: str) -> LinkedUser:
        return LinkedUser.model_validate(vars(user) | {"link": link_at(self._address(request, self._company), token)})


def _check(request: web.Request, user: User) -> None:
    caller_of(request).require(*user.scopes)
    if user.owner and (user.company, user.role) != (DEFAULT, "admin"):
        raise AntiphonError("bad_frame", "An owner has to be an admin of the default company.")
