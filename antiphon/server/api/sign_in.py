"""The API's operations for signing in by password or by link, and for signing out."""

from aiohttp import web
from pydantic import Field

from antiphon.server.accounts import browsers, tokens, users
from antiphon.server.api.accounts import AccountsApi, Email, Line, Password
from antiphon.server.api.bodies import Answer, Given
from antiphon.server.api.operations import Operation
from antiphon.server.database.companies import DEFAULT


class ProviderName(Answer):
    name: str
    title: str


class WaysIn(Answer):
    title: str | None
    """The company's, unless it is the default one."""
    is_set_up: bool
    """Whether anybody could sign in."""
    providers: list[ProviderName]


class Credentials(Given):
    email: Email
    password: Password


class LinkToken(Given):
    token: str = Field(max_length=200, repr=False)
    """What follows `#/link/`."""


class LinkFor(Answer):
    email: str | None
    """Null for a set-up link."""
    name: str
    is_new: bool
    """Whether that user has never signed in, or for a set-up link whether the server has no owner."""


class LinkAcceptance(LinkToken):
    password: Password
    name: Line = ""
    email: Email | None = None
    """For a set-up link."""


class SignInApi(AccountsApi):
    def operations(self) -> list[Operation]:
        return [
            Operation("GET", "/sign-in", self.list_ways_in, WaysIn, needs=None),
            Operation("POST", "/sign-in", self.sign_in, status=204, body=Credentials, needs=None),
            Operation("DELETE", "/sign-in", self.sign_out, status=204, needs=None),
            Operation("POST", "/sign-in/link/check", self.check_link, LinkFor, body=LinkToken, needs=None),
            Operation("POST", "/sign-in/link", self.accept_link, status=204, body=LinkAcceptance, needs=None),
        ]

    async def list_ways_in(self, _: web.Request) -> WaysIn:
        """Say how people can sign in."""
        company = self._company.record
        offered = self._host.config.sign_in.offered(company.name)
        anybody = users.users.select().limit(1)
        return WaysIn(
            title=None if company.name == DEFAULT else company.title,
            is_set_up=bool(await self._run(lambda db: db.execute(anybody).first())),
            providers=[ProviderName(name=name, title=each.title_or(name)) for name, each in offered.items()],
        )

    async def sign_in(self, request: web.Request, body: Credentials) -> web.Response:
        """Sign in with a password, and get the cookie.

        It needs the header `Antiphon-Console: 1`, as do the other ways in and out.
        """
        browsers.require_console(request)
        self._host.limits.count_sign_in(request)
        token = await self._entrance.by_password(self._company.name, body.email, body.password)
        return self._signed_in(request, self._company.name, token)

    async def sign_out(self, request: web.Request) -> web.Response:
        """End this browser's sign-in."""
        browsers.require_console(request)
        response, ending = web.Response(status=204), await self._callers.sign_ins(request, self._company.name)
        await self._run(lambda db: tokens.sign_out(db, *ending))
        for user in ending.values():
            browsers.drop(response, self._root(request), browsers.cookie_of(user.company))
        return response

    async def check_link(self, _: web.Request, body: LinkToken) -> LinkFor:
        """Say whom a one-time link is for, without using it."""
        if user := await self._run(lambda db: tokens.linked(db, self._company.name, body.token)):
            return LinkFor(email=user.email, name=user.name, is_new=not user.signed_in_at)
        return LinkFor(email=None, name="", is_new=not await self._run(lambda db: users.find(db, owner=True)))

    async def accept_link(self, request: web.Request, body: LinkAcceptance) -> web.Response:
        """Use a one-time link to set a password, and get the cookie.

        The user's other sign-ins end.
        """
        browsers.require_console(request)
        company = self._company.name
        token = await self._entrance.by_link(company, body.token, body.password, email=body.email, name=body.name)
        return self._signed_in(request, company, token)
