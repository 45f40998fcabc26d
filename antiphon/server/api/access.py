"""Who is calling the API, and what they may do."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from aiohttp import web

from antiphon.agents.errors import AntiphonError

Scope = Literal["read", "review", "operate", "talk", "build", "admin", "host"]
SCOPES: frozenset[Scope] = frozenset(get_args(Scope))
Role = Literal["admin", "editor", "operator", "viewer"]
ROLES: dict[Role, frozenset[Scope]] = {
    "viewer": frozenset({"read", "review"}),
    "operator": frozenset({"read", "review", "operate"}),
    "editor": SCOPES - {"admin", "host"},
    "admin": SCOPES - {"host"},
}


def in_order(scopes: Iterable[Scope]) -> list[Scope]:
    return sorted(set(scopes), key=get_args(Scope).index)


@dataclass(frozen=True)
class Caller:
    """Of the company that the request is for, unless they have `host`."""

    name: str
    """What is recorded of them: a user's e-mail address, `key:NAME`, `api`, or an operator's name."""
    scopes: frozenset[Scope]
    may_name: Callable[[str], Awaitable[bool]] | None = None
    """A program may name the person for whom it acts. A person has none, and acts only as themselves."""
    user: str | None = None
    """The id of a user who has signed in."""
    shown_as: str | None = None
    """To the people whom a user talks to, who should not learn the address that signs them in."""

    def require(self, *scopes: Scope) -> None:
        for scope in reversed(in_order(scopes)):
            if scope not in self.scopes:
                raise AntiphonError("forbidden", f"This needs the scope `{scope}`, which `{self.name}` does not have.")

    async def acting_as(self, named: str | None) -> str:
        if (
            named
            and named != self.name
            and not ("operate" in self.scopes and self.may_name and await self.may_name(named))
        ):
            raise AntiphonError("forbidden", f"{'You' if self.user else 'This key'} cannot act as `{named}`.")
        return named or self.name


CALLER = web.RequestKey("caller", Caller)


def caller_of(request: web.Request) -> Caller:
    return request[CALLER]
