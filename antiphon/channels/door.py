"""Decides who comes in through an app's web channel, and to which session."""

import hmac

from aiohttp import hdrs, web
from yarl import URL

from antiphon.agents.app.channels import Web
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.agents.session import Session
from antiphon.channels.limits import ClientLimits, Limits
from antiphon.channels.served import Served
from antiphon.channels.user_token import user_in


class Door:
    def __init__(self, served: Served, limits: Limits) -> None:
        self.served, self.limits = served, limits
        self.settings = served.app.channels.web or Web()

    def check_origin(self, request: web.Request) -> None:
        """Keeps other sites' pages from talking to the app. A client that is not a browser sends no origin."""
        origin, listed = request.headers.get(hdrs.ORIGIN), self.settings.origins
        if origin is None or "*" in listed or origin.partition("://")[2] == request.host:
            return
        if origin not in [str(URL(each).origin()) for each in (*listed, self.served.public_url) if each]:
            raise AntiphonError("forbidden", f"Pages at {origin} may not connect. Add it to `channels.web.origins`.")

    def admit(self, request: web.Request, user_token: str | None) -> Json:
        """Count a new session, and return the user that it is for."""
        user = self._user(user_token)
        self._check_signed_in(user)
        self.limits.count_session(request)
        return user

    async def resume(self, session_id: str, token: str | None, user_token: str | None) -> Session:
        """A session that the site's own server opened needs only its token, which that server chose to hand out."""
        user = self._user(user_token)
        session = await self.served.sessions.resume(session_id, token or "")
        owner, opened_here = session.record.user.get("id"), session.record.channel == "web"
        if opened_here:
            self._check_signed_in(user)
        if (user or opened_here) and user.get("id") != (None if owner is None else str(owner)):
            raise AntiphonError("unknown_session", "There is no session with that id and token for this user.")
        return session

    def admit_call(self, session: Session | None) -> None:
        if not self.settings.calls:
            raise AntiphonError("forbidden", "This app takes no calls on the web.")
        if session:
            self.limits.count_message(session.id)
        self.served.calls.check_room(session)

    def _user(self, user_token: str | None) -> Json:
        return user_in(user_token, self.settings.user_secret, self.served.app.name) if user_token else {}

    def _check_signed_in(self, user: Json) -> None:
        if self.settings.signed_in_only and not user:
            raise AntiphonError("unauthorised", "This app is for signed-in users, and needs a user token.")


class PrivateDoor(Door):
    """Leads to one session, for whoever has `token`, and has no limits."""

    def __init__(self, served: Served, session: Session, token: str) -> None:
        super().__init__(served, Limits(ClientLimits(messages_per_minute=None), []))
        self.settings, self._session, self._token = Web(), session, token

    def admit(self, request: web.Request, user_token: str | None) -> Json:
        raise AntiphonError("forbidden", "No session can be opened here.")

    async def resume(self, session_id: str, token: str | None, user_token: str | None) -> Session:
        if session_id != self._session.id or not hmac.compare_digest((token or "").encode(), self._token.encode()):
            raise AntiphonError("unknown_session", "There is no session with that id and token.")
        return self._session
