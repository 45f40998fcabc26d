"""Asks an OpenID Connect issuer, or Yandex, who somebody is. Authlib speaks the protocols."""

import hmac
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import FrameworkIntegration
from authlib.integrations.base_client.async_app import AsyncOAuth2Mixin
from authlib.integrations.base_client.async_openid import AsyncOpenIDMixin
from authlib.integrations.base_client.sync_app import BaseApp
from authlib.integrations.httpx_client import AsyncOAuth2Client
from joserfc.errors import JoseError

from antiphon.agents.errors import AntiphonError
from antiphon.agents.tools.http import client_options
from antiphon.server.accounts.entrance import Vouched
from antiphon.server.accounts.settings import ProviderSettings
from antiphon.server.accounts.users import is_email

log = logging.getLogger(__name__)

GOOGLE = "https://accounts.google.com"
YANDEX = {
    "authorize_url": "https://oauth.yandex.ru/authorize",
    "access_token_url": "https://oauth.yandex.ru/token",
    "api_base_url": "https://login.yandex.ru/",
}
_WAIT_S = 15


class _Client(AsyncOAuth2Mixin[httpx2.Response], AsyncOpenIDMixin, BaseApp[Any]):
    client_cls = AsyncOAuth2Client


class Provider:
    """The nonce and the PKCE verifier follow from a secret in the browser's cookie, so any node can finish."""

    def __init__(self, name: str, settings: ProviderSettings) -> None:
        """This blocks."""
        self._settings, self._title = settings, settings.title_or(name)
        self._issuer = settings.issuer or (GOOGLE if name == "google" else None)
        discovery = {"server_metadata_url": f"{(self._issuer or '').rstrip('/')}/.well-known/openid-configuration"}
        places: dict[str, Any] = discovery if self._issuer else YANDEX
        scope = "openid email profile" if self._issuer else "login:email login:info"
        self._client = _Client(
            FrameworkIntegration(name),
            client_id=settings.client_id,
            client_secret=settings.client_secret,
            client_kwargs=client_options() | {"timeout": _WAIT_S, "scope": scope, "code_challenge_method": "S256"},
            **places,
        )

    async def begin(self, callback: str, state: str, secret: str) -> str:
        """The address to send the browser to."""
        proofs = {"code_verifier": _derived(secret, "verifier")}
        proofs |= {"nonce": _derived(secret, "nonce")} if self._issuer else {}
        with self._failures_named():
            return str((await self._client.create_authorization_url(callback, state=state, **proofs))["url"])

    async def finish(self, callback: str, code: str, secret: str) -> Vouched:
        with self._failures_named():
            verifier = _derived(secret, "verifier")
            token = await self._client.fetch_access_token(callback, code=code, code_verifier=verifier)
            return await (self._read_claims(token, secret) if self._issuer else self._ask_yandex(token))

    async def _read_claims(self, token: dict[str, Any], secret: str) -> Vouched:
        if not (claims := await self._client.parse_id_token(token, _derived(secret, "nonce"))):
            raise ValueError("it gave no ID token")
        about = claims
        if "email" not in claims and self._client.server_metadata.get("userinfo_endpoint"):
            about = await self._client.userinfo(token=token | {"userinfo": claims})
        verified = about.get("email_verified", self._settings.trust_emails) in (True, "true")
        return _vouched(claims["iss"], claims["sub"], about.get("email") if verified else None, about.get("name"))

    async def _ask_yandex(self, token: dict[str, Any]) -> Vouched:
        headers = {"Authorization": f"OAuth {token['access_token']}"}
        answer = await self._client.request("GET", "info?format=json", headers=headers, withhold_token=True)
        about = answer.raise_for_status().json()
        return _vouched("yandex", about["id"], about.get("default_email"), about.get("real_name"))

    @contextmanager
    def _failures_named(self) -> Iterator[None]:
        try:
            yield
        except (httpx2.HTTPError, AuthlibBaseError, JoseError, ValueError, KeyError, RuntimeError) as error:
            log.warning("Signing in with %s failed: %r", self._title, error)
            if isinstance(error, httpx2.TransportError):
                raise AntiphonError("unreachable", f"{self._title} cannot be reached from the server.") from None
            message = f"{self._title} did not confirm the sign-in. Try again; the server's log has the cause."
            raise AntiphonError("unauthorised", message) from None


def _derived(secret: str, purpose: str) -> str:
    return hmac.digest(secret.encode(errors="replace"), purpose.encode(), "sha256").hex()


def _vouched(issuer: str, subject: object, email: object, name: object) -> Vouched:
    address = email.lower() if isinstance(email, str) and is_email(email) else None
    return Vouched(issuer, str(subject), address, name[:80] if isinstance(name, str) and name.isprintable() else "")
