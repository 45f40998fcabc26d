"""The Telegram Bot API, from its documentation, and the people who write to one bot that sees every message."""

import asyncio
import contextlib
import copy
import itertools
import json
import mimetypes
import re
import time
from collections import defaultdict

from aiohttp import web

from tests.messengers.fake import MB, Fake, Inbox, fits, ids, is_local, opus_channels, picture

_SEND = "message_thread_id reply_parameters reply_markup disable_notification protect_content"
_UPLOAD = f"caption caption_entities {_SEND}"
_METHODS = {
    "getMe": ("_me", "", ""),
    "getUpdates": ("_poll", "", "offset limit timeout allowed_updates"),
    "getWebhookInfo": ("_hook_info", "", ""),
    "setWebhook": ("_hook", "url", "secret_token allowed_updates max_connections drop_pending_updates"),
    "deleteWebhook": ("_hook", "", "drop_pending_updates"),
    "sendMessage": ("_compose", "chat_id text", f"entities link_preview_options {_SEND}"),
    "sendVoice": ("_compose", "chat_id voice", f"duration {_UPLOAD}"),
    "sendDocument": ("_compose", "chat_id document", f"disable_content_type_detection {_UPLOAD}"),
    "sendPhoto": ("_compose", "chat_id photo", _UPLOAD),
    "editMessageText": ("_edit", "chat_id message_id text", "entities link_preview_options reply_markup"),
    "editMessageReplyMarkup": ("_edit", "chat_id message_id", "reply_markup"),
    "sendChatAction": ("_act", "chat_id action", "message_thread_id"),
    "answerCallbackQuery": ("_answer", "callback_query_id", "text show_alert cache_time"),
    "getFile": ("_locate", "file_id", ""),
}
_STRINGS = {"text", "caption", "url", "secret_token", "action", "callback_query_id", "file_id"}
_ENTITIES = re.compile(
    "bold|italic|underline|strikethrough|spoiler|code|pre|(expandable_)?blockquote|text_link|text_mention|"
    "mention|hashtag|cashtag|bot_command|url|email|phone_number|custom_emoji"
)
_ACTIONS = re.compile("typing|choose_sticker|find_location|upload_(photo|document)|(record|upload)_(voice|video)")
_MARKED = re.compile(r"(?<![\w/@])(?:(?P<bot_command>/\w{1,64}(?:@\w{3,32})?)|(?P<mention>@\w{4,32}))(?![\w/])", re.A)


def units(text):
    return len(text.encode("utf-16-le")) // 2


def _entities(text):
    return [
        {"type": each.lastgroup, "offset": units(text[: each.start()]), "length": len(each[0])}
        for each in _MARKED.finditer(text)
    ]


def _on_wire(message):
    return copy.deepcopy({name: value for name, value in message.items() if name not in ("content", "filename")})


class Person(Inbox):
    """`say` and the `send_` methods return the message that was made."""

    def __init__(self, fake, name, group):
        self.id = next(ids)
        self.chat = group or self.id
        self.user = {"id": self.id, "is_bot": False, "first_name": name, "language_code": "en"}
        self.blocked = False
        self.actions = fake._actions[self.chat]
        super().__init__(fake, fake._received[self.chat])

    async def say(self, text, times=1, **fields):
        return await self.send(times, **{"text": text, "entities": _entities(text) or None} | fields)

    async def send_voice(self, content, times=1, **fields):
        voice = self.fake._keep(content, duration=1, mime_type="audio/ogg")
        return await self.send(times, voice=voice, **fields)

    async def send_file(self, name, content, caption=None, times=1, **fields):
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        document = self.fake._keep(content, file_name=name, mime_type=kind)
        return await self.send(times, document=document, caption=caption, **fields)

    async def send_photo(self, content, caption=None, times=1, **fields):
        sizes = [self.fake._keep(b"thumbnail", width=90, height=60), self.fake._keep(content, width=900, height=600)]
        return await self.send(times, photo=sizes, caption=caption, **fields)

    async def send(self, times=1, **fields):
        fields = {"caption_entities": _entities(fields.get("caption") or "") or None} | fields
        message = self.fake._message(self.chat, self.user, fields)
        await self.fake.deliver({"message": message}, times)
        return message

    async def press(self, message, button_text=None, data=None, times=1):
        if data is None:
            buttons = itertools.chain(*message["reply_markup"]["inline_keyboard"])
            [data] = [each["callback_data"] for each in buttons if each["text"] == button_text]
        query = {"id": str(next(ids)), "from": self.user, "chat_instance": str(self.chat), "data": data}
        self.fake._answers[query["id"]] = None
        await self.fake.deliver({"callback_query": query | ({"message": _on_wire(message)} if message else {})}, times)
        return await self.fake.until(lambda: self.fake._answers[query["id"]])


class FakeTelegram(Fake):
    def __init__(self, speed=1):
        super().__init__(speed)
        self.id, self.username = next(ids), "antiphon_test_bot"
        self.token = f"{self.id}:fake-token_{'A' * 24}"
        self.webhook = self.secret = None
        self.allowed_updates = []
        self.pending = {}
        """The updates not yet acknowledged, by ID."""
        self._number, self._repeats, self._poller = 500_000_000, {}, None
        self._chats, self._people, self._messages, self._files, self._answers = {}, {}, {}, {}, {}
        self._received, self._actions = defaultdict(list), defaultdict(list)
        self._message_ids = defaultdict(lambda: itertools.count(1))

    def group(self, title="Team", forum=False):
        chat = -1_000_000_000_000 - next(ids)
        self._chats[chat] = {"id": chat, "type": "supergroup", "title": title} | ({"is_forum": True} if forum else {})
        return chat

    def person(self, name="Ann", group=None):
        person = Person(self, name, group)
        self._people[person.id] = person
        self._chats.setdefault(person.chat, {"id": person.id, "type": "private", "first_name": name})
        return person

    def restart_numbering(self):
        """As after a quiet week."""
        self._number -= 1_000_000

    async def deliver(self, update, times=1):
        """A polled update is repeated after its acknowledgement. A webhook is tried until it answers 2xx."""
        if self.allowed_updates and not update.keys() & set(self.allowed_updates):
            return
        number = self._number = self._number + 1
        self.pending[number], self._repeats[number] = {"update_id": number} | update, times
        self._wake()
        if self.webhook and not await self._push(number):
            self._spawn(self._insist(number))

    async def _push(self, number):
        headers = {"X-Telegram-Bot-Api-Secret-Token": self.secret} if self.secret else {}
        status = await self._post(self.webhook, self._repeats[number], json=self.pending[number], headers=headers)
        if status // 100 == 2:
            self.pending.pop(number, None)
            self._wake()
        return number not in self.pending

    async def _insist(self, number):
        while True:
            await asyncio.sleep(0.2)
            if not self.webhook or number not in self.pending or await self._push(number):
                return

    def _routes(self):
        return [web.route("*", "/bot{token}/{method}", self._call), web.get("/file/bot{token}/files/{id}", self._file)]

    def _error(self, code, text, **more):
        prefix = {400: "Bad Request: ", 403: "Forbidden: ", 409: "Conflict: "}.get(code, "")
        return web.json_response({"ok": False, "error_code": code, "description": prefix + text} | more, status=code)

    def _busy(self, code, seconds):
        return self._error(429, f"Too Many Requests: retry after {seconds}", parameters={"retry_after": seconds})

    def _keep(self, content, **fields):
        self._files[name := f"file-{next(ids)}"] = content
        return {"file_id": name, "file_unique_id": f"unique-{name}", "file_size": len(content)} | fields

    def _message(self, chat, sender, fields):
        number = next(self._message_ids[chat])
        message = {"message_id": number, "from": sender, "chat": self._chats[chat], "date": int(time.time())} | fields
        self._messages[chat, number] = {name: value for name, value in message.items() if value is not None}
        return self._messages[chat, number]

    async def _call(self, request):
        self._require(request.match_info["token"] == self.token, "Unauthorized", 401)
        self._require((method := request.match_info["method"]) in _METHODS, "Not Found", 404)
        if request.content_type == "application/json":
            given = await request.json()
        else:
            given = {}
            for name, value in [*request.query.items(), *(await request.post()).items()]:
                given[name] = value if name in _STRINGS or isinstance(value, web.FileField) else json.loads(value)
        self._require(None not in given.values(), "a parameter is null")
        handler, required, optional = _METHODS[method]
        result = getattr(self, handler)(self._fields(given, required, optional))
        if callable(result):
            return await self._commit(request, int(given["chat_id"]), result)
        return web.json_response({"ok": True, "result": await result if asyncio.iscoroutine(result) else result})

    def _me(self, _=None):
        return {"id": self.id, "is_bot": True, "first_name": "Antiphon", "username": self.username}

    async def _poll(self, given):
        self._expect(not self.webhook, "can't use getUpdates method while webhook is active", 409)
        self.allowed_updates = given.get("allowed_updates", self.allowed_updates)
        self._require(1 <= (limit := given.get("limit", 100)) <= 100, "wrong limit")
        if (offset := given.get("offset") or 0) < 0:
            offset += self._number + 1
        # The real server disregards an offset far ahead of its queue, which is what a restart of the numbering leaves.
        for number in [each for each in self.pending if each < offset <= self._number + 11]:
            self._repeats[number] -= 1
            if not self._repeats[number]:
                del self.pending[number]
        mine = self._poller = object()
        self._wake()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(given.get("timeout", 0)):
                await self._wait(lambda: self.pending or self.webhook or self._poller is not mine)
        self._expect(not self.webhook, "terminated by setWebhook request", 409)
        self._expect(self._poller is mine, "terminated by other getUpdates request", 409)
        return list(self.pending.values())[:limit]

    def _hook_info(self, _):
        return {"url": self.webhook or "", "has_custom_certificate": False, "pending_update_count": len(self.pending)}

    def _hook(self, given):
        url, secret = given.get("url"), given.get("secret_token")
        public = re.match(r"https://[^/:]+(:(443|80|88|8443))?(/|$)", url or "")
        self._require(not url or public or is_local(url), "bad webhook: HTTPS on port 443, 80, 88 or 8443 is needed")
        self._require(secret is None or re.fullmatch(r"[\w-]{1,256}", secret, re.A), "secret token is not allowed")
        self._require(1 <= given.get("max_connections", 40) <= 100, "wrong max_connections")
        self.webhook, self.secret = url or None, secret
        self.allowed_updates = given.get("allowed_updates", self.allowed_updates)
        if given.get("drop_pending_updates"):
            self.pending.clear()
        for number in self.pending:
            self._spawn(self._insist(number))
        return True

    def _chat(self, given):
        self._expect((chat := int(given["chat_id"])) in self._chats, "chat not found")
        self._expect(chat < 0 or not self._people[chat].blocked, "bot was blocked by the user", 403)
        if thread := given.get("message_thread_id"):
            known = (each for (where, _), each in self._messages.items() if where == chat)
            self._require(any(each.get("message_thread_id") == thread for each in known), "message thread not found")
        return chat

    def _spend(self, chat):
        in_group = [(f"group {chat}", 20 / 60, 20, 429)] if chat < 0 else []
        self._pace((f"chat {chat}", 1, 3, 429), *in_group, ("overall", 30, 30, 429))

    def _check(self, given):
        text = given.get("text", given.get("caption", ""))
        self._require("text" not in given or fits(text), "message text is empty")
        self._require(units(text) <= (4096 if "text" in given else 1024), "message is too long")
        entities = given.get("entities", given.get("caption_entities", []))
        self._require(len(entities) <= 100, "too many entities")
        edges = {0, *itertools.accumulate(map(units, text))}
        for entity in entities:
            self._fields(entity, "type offset length", "url user language custom_emoji_id")
            start, end = entity["offset"], entity["offset"] + entity["length"]
            self._require(_ENTITIES.fullmatch(entity["type"]), f"unsupported type of {entity}")
            self._require(start < end and {start, end} <= edges, f"{entity} is outside the text or splits a character")
            linked = re.fullmatch(r"(?i)(https?://[^\s/.]+\.|tg://)\S+", entity.get("url", ""))
            self._require(entity["type"] != "text_link" or linked, f"wrong URL in {entity}")
        previews = "is_disabled url prefer_small_media prefer_large_media show_above_text"
        self._fields(given.get("link_preview_options", {}), "", previews)
        rows = self._fields(given.get("reply_markup", {}), "", "inline_keyboard").get("inline_keyboard", [])
        self._require(sum(map(len, rows)) <= 100 and all(len(row) <= 8 for row in rows), "reply markup is too long")
        for button in itertools.chain(*rows):
            self._fields(button, "text", "callback_data url style")
            self._require(fits(button["text"]) and ("url" in button) != ("callback_data" in button), "wrong button")
            self._require("url" in button or 1 <= len(button["callback_data"].encode()) <= 64, "BUTTON_DATA_INVALID")
        return {"reply_markup": {"inline_keyboard": rows} if any(rows) else None}

    def _compose(self, given):
        chat = self._chat(given)
        fields = {name: value for name, value in given.items() if name != "chat_id"} | self._check(given)
        if reply := given.get("reply_parameters"):
            self._fields(reply, "message_id", "allow_sending_without_reply")
            original = self._messages.get((chat, reply["message_id"]))
            self._require(original or reply.get("allow_sending_without_reply"), "message to be replied not found")
            fields["reply_to_message"] = original and _on_wire(original)
        for kind in given.keys() & {"voice", "document", "photo"}:
            self._require(isinstance(given[kind], web.FileField), f"there is no {kind} in the request")
            self._require(content := given[kind].file.read(), "file must be non-empty")
            self._require(len(content) <= (10 if kind == "photo" else 50) * MB, "Request Entity Too Large", 413)
            self._require(kind != "voice" or opus_channels(content), "the voice message is not Ogg/Opus")
            file = self._keep(content, file_name=given[kind].filename, mime_type=given[kind].content_type)
            if kind == "photo":
                readable, *sides = picture(content)
                self._require(readable, "IMAGE_PROCESS_FAILED")
                self._require(sum(sides) <= 10_000 and max(sides) <= 20 * min(sides), "PHOTO_INVALID_DIMENSIONS")
                file = [self._keep(content, width=sides[0], height=sides[1])]
            fields |= {kind: file, "content": content, "filename": given[kind].filename}
        self._spend(chat)

        def send():
            self._received[chat].append(message := self._message(chat, self._me(), fields))
            return web.json_response({"ok": True, "result": _on_wire(message)})

        return send

    def _edit(self, given):
        """Buttons that the edit does not repeat are removed."""
        message = self._messages.get((chat := self._chat(given), int(given["message_id"])))
        self._require(message and message["from"]["id"] == self.id, "message to edit not found")
        changes = self._check(given)
        if "text" in given:
            self._require("text" in message, "there is no text in the message to edit")
            changes |= {"text": given["text"], "entities": given.get("entities")}
        changes = {name: value for name, value in changes.items() if (value or None) != (message.get(name) or None)}
        self._expect(changes, "message is not modified: the content and reply markup are the same as the current ones")
        self._spend(chat)
        message |= changes | {"edit_date": int(time.time())}
        for name in [name for name, value in changes.items() if not value]:
            del message[name]
        return _on_wire(message)

    def _act(self, given):
        self._require(_ACTIONS.fullmatch(given["action"]), "wrong parameter action in request")
        self._actions[self._chat(given)].append(given["action"])
        return True

    def _answer(self, given):
        self._require((query := given["callback_query_id"]) in self._answers, "query ID is invalid")
        self._require(units(given.get("text", "")) <= 200, "MESSAGE_TOO_LONG")
        self._expect(not self._answers[query], "query is too old and response timeout expired or query ID is invalid")
        self._answers[query] = given
        return True

    def _locate(self, given):
        self._expect((name := given["file_id"]) in self._files, "invalid file_id")
        self._expect((size := len(self._files[name])) <= 20 * MB, "file is too big")
        return {"file_id": name, "file_unique_id": f"unique-{name}", "file_size": size, "file_path": f"files/{name}"}

    async def _file(self, request):
        self._require(request.match_info["token"] == self.token, "Unauthorized", 401)
        content = self._files.get(request.match_info["id"])
        self._require(content is not None and len(content) <= 20 * MB, "Not Found", 404)
        return web.Response(body=content)
