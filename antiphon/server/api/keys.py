"""The keys that the server is started with: the API key, and the operators'."""

import hmac
from collections.abc import Mapping

from aiohttp import web

from antiphon.agents.errors import AntiphonError
from antiphon.channels import http
from antiphon.server.api.access import SCOPES, Caller
from antiphon.server.database.companies import DEFAULT


class Keys:
    def __init__(self, api_key: str, operators: Mapping[str, str]) -> None:
        """`operators` are their keys, by name."""
        self._api_key, self._operators = api_key, operators
        if len({api_key, *operators.values()}) <= len(operators):
            raise AntiphonError("bad_settings", "Each operator needs a key of their own, which is not the API key.")

    @property
    def any(self) -> bool:
        return bool(self._api_key or self._operators)

    async def identify(self, request: web.Request, company: str) -> Caller:
        if not self.any:
            raise AntiphonError(
                "unauthorised", "The API is closed, since the server was started without ANTIPHON_API_KEY."
            )
        given = http.bearer(request).encode(errors="surrogateescape")
        if self._api_key and hmac.compare_digest(given, self._api_key.encode(errors="surrogateescape")):
            return Caller("api", SCOPES, is_person=False, reserved=self._operators)
        for name, key in self._operators.items() if company == DEFAULT else ():
            if hmac.compare_digest(given, key.encode(errors="surrogateescape")):
                return Caller(name, frozenset({"read", "operate"}), is_person=True)
        raise AntiphonError("unauthorised", "Send the API key as `Authorization: Bearer KEY`.")
