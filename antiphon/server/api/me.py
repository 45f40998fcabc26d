"""The API's operations on the caller's own account."""

from aiohttp import web

from antiphon.agents.errors import AntiphonError
from antiphon.server.accounts import users
from antiphon.server.accounts.users import User
from antiphon.server.api.access import Role, Scope, caller_of, in_order
from antiphon.server.api.accounts import AccountsApi, Line, Password
from antiphon.server.api.bodies import Answer, Given
from antiphon.server.api.operations import Operation


class CompanyName(Answer):
    name: str
    title: str


class Me(Answer):
    name: str
    recorded_as: str
    """What approvals, takeovers and versions record of them."""
    email: str | None
    role: Role | None
    """This and `email` are null for a key."""
    has_password: bool
    scopes: list[Scope]
    company: CompanyName
    """The one that was asked, which for an owner need not be their own."""
    several_companies: bool


class OwnName(Given):
    name: Line


class NewPassword(Given):
    current: Password
    new: Password


class MeApi(AccountsApi):
    def operations(self) -> list[Operation]:
        return [
            Operation("GET", "/me", self.read_me, Me, needs="caller"),
            Operation("PATCH", "/me", self.rename_me, Me, body=OwnName, needs="caller"),
            Operation("PUT", "/me/password", self.change_password, status=204, body=NewPassword, needs="caller"),
        ]

    async def read_me(self, request: web.Request) -> Me:
        """Say who is calling, and what they may do."""
        caller = caller_of(request)
        user = await self._user(request) if caller.user else None
        return Me(
            name=user.name if user and user.name else caller.name,
            recorded_as=caller.name,
            email=user.email if user else None,
            role=user.role if user else None,
            has_password=bool(user and user.password_hash),
            scopes=in_order(caller.scopes),
            company=CompanyName.model_validate(self._company.record),
            several_companies=len(self._companies) > 1,
        )

    async def rename_me(self, request: web.Request, body: OwnName) -> Me:
        """Change the name that the console shows for you."""
        user = await self._user(request)
        await self._run(lambda db: users.change(db, user.id, name=body.name))
        return await self.read_me(request)

    async def change_password(self, request: web.Request, body: NewPassword) -> web.Response:
        """Change your password.

        Your other sign-ins end, and this browser gets a new cookie.
        """
        user = await self._user(request)
        self._host.limits.count_sign_in(request)
        token = await self._entrance.change_password(user, body.current, body.new)
        return self._signed_in(request, user.company, token)

    async def _user(self, request: web.Request) -> User:
        if user := await self._run(lambda db: users.find(db, id=caller_of(request).user)):
            return user
        raise AntiphonError("forbidden", "This is for a user who has signed in, and not for a key.")
