"""Who is calling the API, and what they may do."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, get_args

from aiohttp import web

from antiphon.agents.errors import AntiphonError

Scope = Literal["read", "review", "operate", "talk", "build", "admin", "host"]
SCOPES: frozenset[Scope] = frozenset(get_args(Scope))


@dataclass(frozen=True)
class Caller:
    """Of the company that the request is for."""

    name: str
    """What is recorded of them."""
    scopes: frozenset[Scope]
    is_person: bool
    """A person acts only as themselves. A program may name the person for whom it acts."""
    reserved: Collection[str] = ()
    """The names that it may not give, as their owners have keys of their own."""

    def require(self, scope: Scope) -> None:
        if scope not in self.scopes:
            raise AntiphonError("forbidden", f"This needs the scope `{scope}`, which `{self.name}` does not have.")

    def acting_as(self, named: str | None) -> str:
        if named not in (None, self.name) and (self.is_person or named in self.reserved):
            raise AntiphonError("forbidden", f"This key cannot act as `{named}`.")
        return named or self.name


CALLER = web.RequestKey("caller", Caller)


def caller_of(request: web.Request) -> Caller:
    return request[CALLER]
