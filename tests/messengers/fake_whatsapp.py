"""The WhatsApp Cloud API, from its documentation, and the people who write to one business number."""

import hashlib
import hmac
import json
import mimetypes
import re
import time

from aiohttp import web

from tests.messengers.fake import MB, Fake, Inbox, fits, ids, opus_channels, picture

WINDOW_S = 24 * 3600

_OFFICE = ("wordprocessingml.document", "spreadsheetml.sheet", "presentationml.presentation")
_MEDIA = {
    **dict.fromkeys(("audio/aac", "audio/amr", "audio/mpeg", "audio/mp4", "audio/ogg"), ("audio", 16 * MB)),
    **dict.fromkeys(("image/jpeg", "image/png"), ("image", 5 * MB)),
    **dict.fromkeys(("video/mp4", "video/3gpp"), ("video", 16 * MB)),
    **dict.fromkeys(("text/plain", "application/pdf", "application/msword"), ("document", 100 * MB)),
    **dict.fromkeys(("application/vnd.ms-excel", "application/vnd.ms-powerpoint"), ("document", 100 * MB)),
    **{f"application/vnd.openxmlformats-officedocument.{each}": ("document", 100 * MB) for each in _OFFICE},
    "image/webp": ("sticker", 500 * 1024),
}
_ATTACHMENTS = {"audio": "voice", "image": "caption", "document": "caption filename"}
_FAILURES = {131026: "Message undeliverable", 131047: "Re-engagement message"}


def signed(body, secret):
    return "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()


class Person(Inbox):
    """Each way of writing returns the status with which the webhook answered."""

    def __init__(self, fake, name, phone):
        super().__init__(fake, [])
        self.name, self.phone, self.user_id = name, f"15550{next(ids)}", f"US.{next(ids)}0123456789"
        self.chat = self.user_id
        self.hides_phone = not phone
        self.unreachable = False
        self.last_wrote = None
        """By `time.time()`."""
        self.actions = []
        """`read` and `typing`."""
        self.marked = set()

    def message(self, kind, content, at=None, **fields):
        """Opens the window, and delivers nothing."""
        at = time.time() if at is None else at
        self.last_wrote = max(self.last_wrote or 0, at)
        sender = {"from_user_id": self.user_id} | ({} if self.hides_phone else {"from": self.phone})
        message = sender | {"id": f"wamid.{next(ids)}==", "timestamp": str(int(at)), "type": kind, kind: content}
        self.fake._authors[message["id"]] = self
        return message | fields

    async def send(self, kind, content, times=1, **fields):
        return await self.fake.deliver(self.fake.envelope(self.message(kind, content, **fields)), times=times)

    async def say(self, text, at=None, times=1):
        return await self.send("text", {"body": text}, times, at=at)

    async def send_voice(self, content, times=1):
        return await self.send("audio", self.fake._keep(content, "audio/ogg; codecs=opus", voice=True), times)

    async def send_file(self, name, content, caption=None, times=1):
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        return await self.send("document", self.fake._keep(content, kind, filename=name, caption=caption), times)

    async def send_photo(self, content, caption=None, times=1):
        kind = picture(content)[0] or "image/jpeg"
        return await self.send("image", self.fake._keep(content, kind, caption=caption), times)

    async def press(self, message, title, times=1):
        buttons = message["interactive"]["action"]["buttons"]
        [reply] = [each["reply"] for each in buttons if each["reply"]["title"] == title]
        content = {"type": "button_reply", "button_reply": reply}
        return await self.send("interactive", content, times, context={"from": self.fake.number, "id": message["id"]})

    async def press_template_button(self, text, times=1):
        held = next((each["id"] for each in reversed(self.received) if each["type"] == "template"), "wamid.earlier")
        context = {"from": self.fake.number, "id": held}
        return await self.send("button", {"payload": text, "text": text}, times, context=context)

    def _contact(self):
        contact = {"profile": {"name": self.name}, "user_id": self.user_id}
        return contact if self.hides_phone else contact | {"wa_id": self.phone}


class FakeWhatsApp(Fake):
    _MALFORMED = 100

    def __init__(self, speed=1):
        super().__init__(speed)
        self.token, self.app_secret = "fake-access-token", "fake-app-secret"
        self.phone_number_id, self.number = str(next(ids)), "15550100"
        self.webhook = None
        self.templates = {}
        """The language of each approved template, and the number of parameters in its body."""
        self.statuses = []
        """The delivery reports, each once the webhook has answered it."""
        self._people, self._authors, self._media = {}, {}, {}

    def person(self, name="Ann", phone=True):
        person = Person(self, name, phone)
        self._people |= dict.fromkeys((person.phone, f"+{person.phone}", person.user_id), person)
        return person

    def fail(self, chat, *faults):
        super().fail(self._people.get(chat, chat), *faults)

    def envelope(self, *messages):
        people = dict.fromkeys(self._people[each["from_user_id"]] for each in messages)
        return self._event(contacts=[each._contact() for each in people], messages=list(messages))

    async def deliver(self, body, signature=None, times=1):
        """`body` is an object or bytes. An empty `signature` leaves the header out."""
        body = body if isinstance(body, bytes) else json.dumps(body, separators=(",", ":")).encode()
        signature = signed(body, self.app_secret) if signature is None else signature
        headers = {"Content-Type": "application/json"} | ({"X-Hub-Signature-256": signature} if signature else {})
        return await self._post(self.webhook, times, data=body, headers=headers)

    def _event(self, **value):
        metadata = {"display_phone_number": self.number, "phone_number_id": self.phone_number_id}
        change = {"field": "messages", "value": {"messaging_product": "whatsapp", "metadata": metadata} | value}
        return {"object": "whatsapp_business_account", "entry": [{"id": "900", "changes": [change]}]}

    def _keep(self, content, kind, **fields):
        media = {"id": str(next(ids)), "mime_type": kind, "sha256": hashlib.sha256(content).hexdigest()}
        self._media[media["id"]] = media, content
        return media | {name: value for name, value in fields.items() if value is not None}

    def _routes(self):
        return [
            web.post(f"/v25.0/{self.phone_number_id}/messages", self._messages),
            web.post(f"/v25.0/{self.phone_number_id}/media", self._upload),
            web.get("/v25.0/{id}", self._locate),
            web.get("/attachments/", self._download),
        ]

    def _error(self, code, text, status=400):
        error = {"message": f"(#{code}) {text}", "type": "OAuthException", "code": code, "fbtrace_id": "Afake"}
        error["error_data"] = {"messaging_product": "whatsapp", "details": text}
        return web.json_response({"error": error}, status=401 if code == 190 else status)

    def _busy(self, code, _):
        return self._error(130429, "Rate limit hit", 429) if code == 429 else self._error(code, "Rate limit hit")

    def _authorise(self, request):
        self._require(request.headers.get("Authorization") == f"Bearer {self.token}", "Invalid access token", 190)

    async def _messages(self, request):
        self._authorise(request)
        self._require(request.content_type == "application/json", "JSON is expected")
        body = await request.json()
        self._require(body.get("messaging_product") == "whatsapp", "messaging_product is required")
        if "status" in body:
            return self._read(body)
        kind = body.get("type", "text")
        self._require(kind in ("text", "interactive", "template", *_ATTACHMENTS), f"unknown type {kind}")
        optional = "type recipient_type to recipient context biz_opaque_callback_data"
        self._fields(body, f"messaging_product {kind}", optional)
        self._require(body.get("recipient_type", "individual") == "individual", "wrong recipient_type")
        self._require(fits(body.get("biz_opaque_callback_data", "-"), 512), "wrong biz_opaque_callback_data")
        self._require("context" not in body or fits(body["context"]["message_id"]), "wrong context")
        address = body["to"] if "to" in body else body.get("recipient", "")
        form = r"\+[1-9][0-9]{6,14}" if "to" in body else r"[A-Z]{2}\.[A-Za-z0-9.]+"
        self._require(re.fullmatch(form, address), f"{address!r} is no number with a plus sign in to, nor a user ID")
        extra = self._attachment(kind, body[kind]) if kind in _ATTACHMENTS else getattr(self, f"_{kind}")(body[kind])
        message = body | {"id": f"wamid.{next(ids)}==", "type": kind} | (extra or {})
        chat = self._people[address].chat if address in self._people else address
        self._pace((f"pair {chat}", 1 / 6, 45, 131056), ("throughput", 80, 80, 130429))
        return await self._commit(request, chat, lambda: self._accept(address, message))

    def _accept(self, address, message):
        status = {"id": message["id"], "status": "sent", "timestamp": str(int(time.time()))}
        status |= {name: message[name] for name in message.keys() & {"biz_opaque_callback_data"}}
        contact, failure = {"input": address}, None
        if "to" in message:
            contact["wa_id"] = status["recipient_id"] = address[1:]
        if person := self._people.get(address):
            contact["user_id"] = status["recipient_user_id"] = person.user_id
        if not person or person.unreachable:
            failure = 131026
        elif message["type"] != "template" and time.time() - (person.last_wrote or 0) > WINDOW_S:
            failure = 131047
        else:
            person.received.append(message)
        if title := _FAILURES.get(failure):
            error = {"code": failure, "title": title, "message": title, "error_data": {"details": title}}
            status |= {"status": "failed", "errors": [error]}
        self._spawn(self._report(status))
        accepted = {"messaging_product": "whatsapp", "contacts": [contact], "messages": [{"id": message["id"]}]}
        return web.json_response(accepted)

    async def _report(self, status):
        if self.webhook:
            await self.deliver(self._event(statuses=[status]))
        self.statuses.append(status)
        self._wake()

    def _read(self, body):
        self._fields(body, "messaging_product status message_id", "typing_indicator")
        self._require(body["status"] == "read", "wrong status")
        self._require(body.get("typing_indicator", {"type": "text"}) == {"type": "text"}, "wrong typing_indicator")
        self._require(body["message_id"] in self._authors, "message_id is not of an incoming message", 131009)
        self._authors[body["message_id"]].actions += ["read", "typing"] if "typing_indicator" in body else ["read"]
        self._authors[body["message_id"]].marked.add(body["message_id"])
        return web.json_response({"success": True})

    def _text(self, text):
        self._require(fits(self._fields(text, "body", "preview_url")["body"], 4096), "text.body takes 1 to 4096")

    def _interactive(self, content):
        self._require(self._fields(content, "type body action", "header footer")["type"] == "button", "wrong type")
        for part, most in (("body", 1024), ("header", 60), ("footer", 60)):
            self._require(part not in content or fits(content[part]["text"], most), f"{part} takes 1 to {most}", 131009)
        buttons = self._fields(content["action"], "buttons")["buttons"]
        self._require(1 <= len(buttons) <= 3, "there must be 1 to 3 buttons", 131009)
        self._require(all(self._fields(each, "type reply")["type"] == "reply" for each in buttons), "wrong button type")
        for name, most in (("id", 256), ("title", 20)):
            values = {self._fields(each["reply"], "id title")[name] for each in buttons}
            self._require(all(fits(each, most) for each in values), f"a button's {name} takes 1 to {most}", 131009)
            self._require(len(values) == len(buttons), f"duplicate button {name}", 131009)

    def _template(self, template):
        self._fields(template, "name language", "components")
        language, count = self.templates.get(template["name"], (None, 0))
        self._require(language == template["language"]["code"], "no such template in that language", 132001)
        components = [self._fields(each, "type", "parameters") for each in template.get("components", [])]
        self._require([each["type"] for each in components] in ([], ["body"]), "the template has only a body", 132000)
        parameters = components[0].get("parameters", []) if components else []
        self._require(len(parameters) == count, f"the template takes {count} parameters", 132000)
        for each in parameters:
            self._require(self._fields(each, "type text", "parameter_name")["type"] == "text", "wrong type", 132012)
            self._require(fits(each["text"]), "a parameter has no text", 131008)
            self._require(not re.search(r"[\n\r\t]| {5}", each["text"]), "a line break, tab or 5 spaces", 132018)
        self._require(sum(len(each["text"]) for each in parameters) <= 1024, "the filled text is too long", 132005)

    def _attachment(self, kind, given):
        self._require(self._fields(given, "id", _ATTACHMENTS[kind])["id"] in self._media, "no such media", 131009)
        media, content = self._media[given["id"]]
        mime = media["mime_type"].partition(";")[0]
        self._require(kind == "document" or _MEDIA[mime][0] == kind, f"{mime} cannot be sent as {kind}", 131053)
        self._require(not given.get("voice") or mime == "audio/ogg", "a voice note must be Ogg/Opus", 131053)
        self._require(len(given.get("caption", "")) <= 1024, "a caption takes up to 1024")
        return {"content": content, "filename": given.get("filename"), "mime_type": mime}

    async def _upload(self, request):
        self._authorise(request)
        form = self._fields(dict(await request.post()), "messaging_product type file")
        self._require(form["messaging_product"] == "whatsapp", "wrong messaging_product")
        mime, content = form["file"].content_type.partition(";")[0], form["file"].file.read()
        self._require(mime in _MEDIA, f"a file of type {mime} is not accepted")
        self._require(form["type"].partition(";")[0] == mime, "type is not the type of the file")
        self._require(0 < len(content) <= _MEDIA[mime][1], f"wrong size for {mime}")
        self._require(mime != "audio/ogg" or opus_channels(content) == 1, "Ogg must be mono Opus", 131053)
        self._require(not mime.startswith("image/") or picture(content)[0] == mime, f"the file is not {mime}", 131053)
        return web.json_response({"id": self._keep(content, mime)["id"]})

    async def _locate(self, request):
        self._authorise(request)
        self._expect(request.match_info["id"] in self._media, "Unsupported get request: no such object")
        media, content = self._media[request.match_info["id"]]
        url = f"{self.url}/attachments/?mid={media['id']}&ext={int(time.time()) + 300}"
        return web.json_response(media | {"messaging_product": "whatsapp", "url": url, "file_size": str(len(content))})

    async def _download(self, request):
        self._authorise(request)
        self._require(time.time() < int(request.query["ext"]), "the URL has expired")
        media, content = self._media[request.query["mid"]]
        return web.Response(body=content, headers={"Content-Type": media["mime_type"]})
