"""The Chats API: messages copied into the CRM, and those that managers write there."""

import email.utils
import hashlib
import hmac
import json
from datetime import UTC, datetime

from aiohttp import web
from pydantic import BaseModel

from antiphon.agents.app.messengers import AmoCrm
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Attachment
from antiphon.agents.models.protocol import Json
from antiphon.channels import http
from antiphon.channels.messengers.arrivals import Arrival, ManagerMessage
from antiphon.channels.messengers.client import Client, LaterError, Leaving, fields_of
from antiphon.channels.messengers.pace import Pace

PER_SECOND = 7
MOST_IN_TEXT = 4000
_MAX_BODY_BYTES = 1_000_000
_DELIVERED, _FAILED, _OTHER_CAUSE = 1, -1, 905


class _Party(BaseModel):
    id: str = ""
    client_id: str | None = None
    name: str | None = None


class _Content(BaseModel):
    id: str
    text: str | None = None
    media: str | None = None
    file_name: str | None = None


class _Written(BaseModel):
    conversation: _Party
    sender: _Party
    message: _Content


class _Event(BaseModel):
    account_id: str
    message: _Written | None = None


class ChatsApi:
    def __init__(self, settings: AmoCrm, title: str) -> None:
        self.settings, self._title = settings, title
        self._client = Client("amoCRM", settings.api_base, settings.secret, fence=settings._fence)
        self._pace = Pace(PER_SECOND)
        self._scope: str | None = None

    async def connect(self) -> str:
        """Put the channel in the account, which does no harm if it is there, and return its scope."""
        if not self._scope:
            body = {"account_id": self.settings.account_id, "hook_api_version": "v2", "title": self._title}
            self._scope = str((await self._post([self.settings.channel_id, "connect"], body))["scope_id"])
        return self._scope

    async def copy(
        self,
        conversation: str,
        user: Json,
        message_id: str,
        at: datetime,
        content: str | tuple[Attachment, str],
        leaving: Leaving,
        *,
        author: str | None,
        silent: bool,
    ) -> str:
        """`content` is text, or a file and its address. With no `author` it is the user's."""
        profile = {key: str(user[key]) for key in ("phone", "email") if user.get(key)}
        name = user.get("name") or user.get("phone") or user.get("id") or f"{self._title} {conversation[:8]}"
        customer = {"id": str(user.get("id") or conversation), "name": str(name)} | (
            {"profile": profile} if profile else {}
        )
        bot = {"id": f"antiphon:{author}", "name": author, "ref_id": self.settings.bot_id}
        payload = {
            "msgid": message_id,
            "conversation_id": conversation,
            "timestamp": int(at.timestamp()),
            "msec_timestamp": int(at.timestamp() * 1000),
            "silent": silent,
            "message": {"type": "text", "text": content} if isinstance(content, str) else _attached(*content),
        } | ({"sender": bot, "receiver": customer} if author else {"sender": customer})
        answer = await self._post([await self.connect()], {"event_type": "new_message", "payload": payload}, leaving)
        return str(answer.get("new_message", {}).get("msgid", ""))

    async def report(self, message_id: str, fault: str | None) -> None:
        """Tell the manager whether their message has been delivered."""
        code = _FAILED if fault else _DELIVERED
        # The reference and its sample disagree on the field's name.
        body: Json = {"msgid": message_id, "status_code": code, "delivery_status": code}
        body |= {"error_code": _OTHER_CAUSE, "error": fault} if fault else {}
        await self._post([await self.connect(), message_id, "delivery_status"], body)

    async def read_webhook(self, request: web.Request) -> list[Arrival]:
        body = await http.read_body(request, _MAX_BODY_BYTES, "A webhook")
        given = request.headers.get("X-Signature", "").encode(errors="surrogateescape")
        if not any(hmac.compare_digest(given, self._signed(each).encode()) for each in (body, body.rstrip(b"\n"))):
            raise AntiphonError("unauthorised", "`X-Signature` does not fit this body and the channel's `secret`.")
        event = http.validated(_Event, fields_of(body))
        if event.account_id != self.settings.account_id or not (written := event.message):
            return []
        content = written.message
        link = content.media and ": ".join(filter(None, (content.file_name, content.media)))
        text = "\n".join(filter(None, (content.text, link)))
        chat, name = written.conversation.client_id or written.conversation.id, written.sender.name or "amoCRM"
        return [ManagerMessage(id=content.id, chat=chat, name=name, text=text)]

    async def close(self) -> None:
        await self._client.close()

    async def _post(self, path: list[str], fields: Json, leaving: Leaving | None = None) -> Json:
        await self._pace.wait()
        url, body = self._client.base.joinpath("v2/origin/custom", *path), json.dumps(fields).encode()
        headers = {
            "Content-MD5": hashlib.md5(body, usedforsecurity=False).hexdigest(),
            "Content-Type": "application/json",
            "Date": email.utils.format_datetime(datetime.now(UTC)),
        }
        headers["X-Signature"] = self._signed("\n".join(["POST", *headers.values(), url.raw_path]).encode())
        answer = await self._client.request("POST", url, leaving, data=body, headers=headers)
        if answer.ok:
            return answer.fields
        words = answer.body.decode(errors="replace") if answer.status < 500 else None
        if answer.status == 403 or (answer.status == 404 and path[-1] != "delivery_status"):
            self._scope = None  # The channel has been taken out of the account, or a setting is wrong.
            raise LaterError(self._client.cause(answer, words))
        raise self._client.failure(answer, words)

    def _signed(self, text: bytes) -> str:
        return hmac.digest(self.settings.secret.encode(), text, "sha1").hex()


def _attached(file: Attachment, url: str) -> Json:
    kind = "picture" if file.type in ("image/png", "image/jpeg") else "file"
    return {"type": kind, "media": url, "file_name": file.name, "file_size": file.size}
