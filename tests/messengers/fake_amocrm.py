"""amoCRM and Kommo, from their documentation: the Chats API and the account's Salesbot, on one server."""

import contextlib
import email.utils
import hashlib
import hmac
import json
import re
import time
import uuid
from collections import defaultdict

import aiohttp
import jwt
from aiohttp import web
from yarl import URL

from tests.messengers.fake import Fake, Inbox, fits, ids, is_local

_DATE = re.compile(r"\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d \+0000")
_NEEDS = {
    "text": "text",
    "contact": "contact",
    "location": "location",
    **dict.fromkeys(("voice", "audio", "sticker"), "media"),
    **dict.fromkeys(("picture", "file", "video"), "media file_name file_size"),
}


def signed(secret, method, digest, date, path):
    lines = "\n".join((method, digest, "application/json", date, path))
    return hmac.new(secret.encode(), lines.encode(), "sha1").hexdigest()


def _uuid():
    return str(uuid.uuid4())


class Lead(Inbox):
    """`received` holds the bodies with which its Salesbot was resumed."""

    def __init__(self, fake, name, same_return_url):
        super().__init__(fake, [])
        self.id = self.chat = next(ids)
        self.name, self.same_return_url = name, same_return_url

    async def say(self, text, form=False, times=1, claims=None, return_url=None, secret=None, algorithm="HS512"):
        """A claim of `None` is left out."""
        fake, now, receiver = self.fake, int(time.time()), URL(self.fake.salesbot_url)
        fake._waiting[step := str(self.id if self.same_return_url else next(ids))] = self
        claims = {
            "iss": f"https://{fake.subdomain}.amocrm.ru",
            "aud": f"{receiver.scheme}://{receiver.host}",
            "iat": now,
            "nbf": now,
            "exp": now + 1800,
            "account_id": fake.account_number,
            "subdomain": fake.subdomain,
            "client_uuid": fake.client_id,
            "bot_type": "salesbot",
            "entity_id": self.id,
            "entity_type": 2,
        } | (claims or {})
        claims = {name: value for name, value in claims.items() if value is not None}
        body = {
            "token": jwt.encode(claims, secret or fake.client_secret, algorithm),
            "return_url": return_url or f"{fake.url}/api/v4/salesbot/321/continue/{step}",
        }
        if form:
            request = {"data": body | {"data[message]": text, "data[name]": self.name}}
        else:
            request = {"json": body | {"data": {"message": text, "name": self.name}}}
        return await fake._post(fake.salesbot_url, times, **request)


class FakeAmoCrm(Fake):
    def __init__(self, speed=1):
        super().__init__(speed)
        self.channel_id, self.account_id, self.bot_id, self.client_id = _uuid(), _uuid(), _uuid(), _uuid()
        self.scope_id = f"{self.channel_id}_{self.account_id}"
        self.account_number = next(ids)
        """The account's ID in the CRM and in tokens. `account_id` is its ID in the Chats API."""
        self.secret, self.client_secret = "fake-channel-secret", "fake-client-secret".ljust(64, "0")
        self.access_token, self.subdomain = "fake-access-token", "localhost"
        self.webhook = self.salesbot_url = None
        self.connected = False
        self.chats = defaultdict(list)
        """The payloads by conversation. A repeated `msgid` is kept again: nothing promises otherwise."""
        self.statuses = defaultdict(list)
        self.typing = defaultdict(list)
        self._crm_ids, self._written, self._waiting = defaultdict(_uuid), set(), {}

    def lead(self, name="Ann", same_return_url=False):
        """Nothing says whether a looping bot is given a new `return_url` each time, so either can be had."""
        return Lead(self, name, same_return_url)

    async def manager_says(self, conversation_id, text, name="Max", times=1, **fields):
        """With no `conversation_id`, the manager writes first."""
        now, message = time.time(), {"id": _uuid(), "type": "text", "text": text, "media": "", "file_size": 0} | fields
        self._written.add(message["id"])
        conversation, receiver = {"id": self._crm_ids[conversation_id]}, {"id": self._crm_ids[conversation_id, "user"]}
        if conversation_id:
            conversation["client_id"] = conversation_id
        for first in self.chats.get(conversation_id, [])[:1]:
            receiver["client_id"] = first.get("receiver", first["sender"])["id"]
        event = {"conversation": conversation, "sender": {"id": self._crm_ids[name], "name": name}}
        event |= {"receiver": receiver, "timestamp": int(now), "msec_timestamp": int(now * 1000), "message": message}
        body = {"account_id": self.account_id, "time": int(now), "message": event}
        return await self.deliver(body, times=times), message["id"]

    async def deliver(self, body, signature=None, times=1):
        """`body` is an object or bytes. An empty `signature` leaves the header out."""
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        signature = hmac.new(self.secret.encode(), body, "sha1").hexdigest() if signature is None else signature
        headers = {"Content-Type": "application/json"} | ({"X-Signature": signature} if signature else {})
        url = self.webhook.replace(":scope_id", self.scope_id)
        return await self._post(url, times, data=body, headers=headers)

    def _routes(self):
        channel, scope = f"/v2/origin/custom/{self.channel_id}", f"/v2/origin/custom/{self.scope_id}"
        return [
            web.post(f"{channel}/connect", self._connect),
            web.post(scope, self._message),
            web.post(scope + "/{id}/delivery_status", self._status),
            web.post(f"{scope}/typing", self._typing),
            web.get("/api/v4/account", self._account),
            web.post("/api/v4/salesbot/321/continue/{id}", self._continue),
        ]

    def _error(self, code, text):
        return web.json_response({"status": code, "detail": text}, status=code)

    def _busy(self, code, seconds):
        response = self._error(429, "Too Many Requests")
        response.headers["Retry-After"] = str(seconds)
        return response

    async def _verified(self, request, scoped=True):
        body, headers = await request.read(), request.headers
        digest, date = hashlib.md5(body).hexdigest(), headers.get("Date", "")
        self._require(headers.get("Content-Type") == "application/json", "Content-Type must be application/json")
        self._require(headers.get("Content-MD5") == digest, "wrong Content-MD5", 403)
        self._require(_DATE.fullmatch(date), "Date must be RFC 2822 with +0000", 403)
        self._require(abs(time.time() - email.utils.parsedate_to_datetime(date).timestamp()) <= 900, "stale Date", 403)
        expected = signed(self.secret, request.method, digest, date, request.path)
        self._require(headers.get("X-Signature") == expected, "wrong X-Signature", 403)
        self._require(self.connected or not scoped, "the channel is not connected to the account", 404)
        return json.loads(body)

    async def _connect(self, request):
        body = await self._verified(request, scoped=False)
        self._fields(body, "account_id hook_api_version", "title is_time_window_disabled")
        self._require(body["account_id"] == self.account_id, "no such account")
        self._require(body["hook_api_version"] == "v2", "hook_api_version must be v2")
        self.connected = True
        return web.json_response(body | {"scope_id": self.scope_id})

    async def _message(self, request):
        body = self._fields(await self._verified(request), "event_type payload")
        self._require(body["event_type"] == "new_message", "wrong event_type")
        required = "msgid conversation_id timestamp msec_timestamp sender message"
        payload = self._fields(body["payload"], required, "conversation_ref_id receiver silent source reply_to")
        chat, seconds, message = payload["conversation_id"], payload["timestamp"], payload["message"]
        self._require(fits(payload["msgid"]) and fits(chat), "msgid and conversation_id must be strings")
        self._require(type(seconds) is int and 1e9 < seconds < 1e10, "timestamp must be whole seconds")
        exact = payload["msec_timestamp"]
        self._require(type(exact) is int and abs(exact - seconds * 1000) < 2000, "wrong msec_timestamp")
        self._require(type(payload.get("silent", False)) is bool, "silent must be a boolean")
        for role in payload.keys() & {"sender", "receiver"}:
            user = self._fields(payload[role], "id name", "ref_id avatar profile profile_link")
            self._require(fits(user["id"]) and fits(user["name"]), f"the {role} needs an id and a name")
            self._fields(user.get("profile", {}), "", "phone email")
        from_bot = payload["sender"].get("ref_id") == self.bot_id
        self._require(from_bot == ("receiver" in payload), "a receiver goes with the bot's ID in sender.ref_id")
        self._require(message.get("type") in _NEEDS, "unknown message type")
        self._fields(message, f"type {_NEEDS[message['type']]}", "text media file_name file_size media_duration")
        self._require(message["type"] != "text" or fits(message["text"]), "the text is empty")
        if message.get("media"):
            payload["content"] = content = await self._download(message["media"])
            self._require(content is not None, "media cannot be downloaded")
            self._require(message.get("file_size", len(content)) == len(content), "wrong file_size")

        def keep():
            self.chats[chat].append(payload)
            return web.json_response({"new_message": {"msgid": _uuid(), "ref_id": payload["msgid"]}})

        return await self._commit(request, chat, keep)

    async def _download(self, url):
        self._require(is_local(url), "this fake downloads media from loopback only")
        with contextlib.suppress(aiohttp.ClientError):
            async with self._http.get(URL(url, encoded=True), allow_redirects=False) as response:
                if response.status == 200:
                    return await response.read()
        return None

    async def _status(self, request):
        """The documents name the field in two ways, so either will do. Faults are queued under the message's ID."""
        body, message = await self._verified(request), request.match_info["id"]
        self._fields(body, "", "msgid status_code delivery_status error_code error")
        self._require(message in self._written and body.get("msgid", message) == message, "no such message", 404)
        codes = {body[name] for name in body.keys() & {"status_code", "delivery_status"}}
        self._require(codes in ({1}, {2}, {-1}), "the status must be 1, 2 or -1")
        if codes == {-1}:
            self._require(body.get("error_code") in range(901, 906), "error_code must be 901 to 905")
            self._require(body["error_code"] != 905 or fits(body.get("error")), "905 needs an error text")
        else:
            self._require(not body.keys() & {"error_code", "error"}, "only a failure has an error")
        return await self._commit(request, message, lambda: self.statuses[message].append(body) or web.Response())

    async def _typing(self, request):
        body = self._fields(await self._verified(request), "conversation_id sender", "duration_ms")
        self._require(fits(body["sender"]["id"]), "the sender needs an id")
        self._expect(self.chats.get(body["conversation_id"]), "no such chat", 404)
        self.typing[body["conversation_id"]].append(body)
        return web.Response(status=204)

    def _authorise(self, request):
        self._require(request.headers.get("Authorization") == f"Bearer {self.access_token}", "Unauthorized", 401)
        self._pace(("account", 7, 7, 429))

    async def _account(self, request):
        self._authorise(request)
        more = {"amojo_id": self.account_id} if "amojo_id" in request.query.get("with", "").split(",") else {}
        account = {"id": self.account_number, "subdomain": self.subdomain} | more
        return web.json_response(account, content_type="application/hal+json")

    async def _continue(self, request):
        self._authorise(request)
        self._require(request.content_type == "application/json", "JSON is expected")
        body = self._fields(await request.json(), "", "data execute_handlers")
        self._require(isinstance(body.get("data", {}), dict), "data must be an object")
        handlers = body.get("execute_handlers", [])
        self._require("execute_handlers" not in body or 1 <= len(handlers) <= 10, "execute_handlers takes 1 to 10")
        for each in handlers:
            self._require(self._fields(each, "handler params")["handler"] in ("show", "goto"), "unsupported handler")
            if each["handler"] == "show":
                show = self._fields(each["params"], "type value", "buttons")
                self._require(show["type"] in ("text", "buttons", "buttons_url"), "wrong type of show")
                self._require(fits(show["value"], 80), "the value of show takes 1 to 80 characters")
            else:
                goto = self._fields(each["params"], "type step")
                self._require(goto["type"] in ("question", "answer", "finish"), "wrong type of goto")
                self._require(type(goto["step"]) is int, "the step must be a number")
        self._require(sum(len(each["params"].get("buttons", [])) for each in handlers) <= 25, "too many buttons")
        self._expect((step := request.match_info["id"]) in self._waiting, "no bot is waiting", 404)

        def resume():
            self._waiting.pop(step).received.append(body)
            return web.Response(status=202)

        return await self._commit(request, self._waiting[step].chat, resume)
