"""What comes from clients, carriers, messengers and the senders of webhooks."""

import asyncio
import base64
import hmac
import json
import time
from types import SimpleNamespace
from typing import Any
from unittest import mock
from xml.etree import ElementTree

import jwt
from aiohttp import WSMsgType, web
from aiohttp.test_utils import make_mocked_request
from aiortc.rtp import RtpPacket
from pydantic import BaseModel
from pydantic_core import to_json
from yarl import URL

from antiphon import AntiphonError
from antiphon.agents.app import messengers as settings
from antiphon.agents.app.sip import Sip
from antiphon.agents.files.folder import _cleaned
from antiphon.channels import limits, user_token
from antiphon.channels.asterisk.audiosocket import HANG_UP, AudioSocket
from antiphon.channels.messengers import text as styled
from antiphon.channels.messengers.amocrm.chats_api import ChatsApi
from antiphon.channels.messengers.amocrm.salesbot import Scenario
from antiphon.channels.messengers.client import fields_of
from antiphon.channels.messengers.telegram.updates import read_update
from antiphon.channels.messengers.telling import read_button
from antiphon.channels.messengers.whatsapp import events, markup
from antiphon.channels.sip import directory
from antiphon.channels.twilio import g711, signature, stream, twiml
from antiphon.channels.webrtc.reordering import Reordering
from antiphon.channels.websocket import frames
from antiphon.server.background import signatures, webhook_triggers
from bench.fuzzing.trial import REFUSED, Target, as_bytes

_SECRET = base64.b64encode(bytes(range(48))).decode()
_TELEGRAM = settings.Telegram(token="1:a", groups=True)
_WHATSAPP = settings.WhatsApp(phone_number_id="1", token="a", app_secret=_SECRET, verify_token="a")
_AMOCRM = settings.AmoCrm(channel_id="a", secret=_SECRET, bot_id="a", account_id="a")
_SALESBOT = settings.Salesbot(account="https://shop.example", client_secret=_SECRET, token="a")
_LEAD = {"exp": 2**32, "subdomain": "shop", "entity_id": 7, "entity_type": 2}
_BOT = {"token": jwt.encode(_LEAD, _SECRET, "HS512"), "return_url": "https://shop.example/api/v4/salesbot/1/continue/2"}
_SIP = Sip.model_validate({"numbers": ["+15550100"], "allow": ["10.0.0.1"]})
_UNUSED = mock.Mock()


def _request(body: bytes, headers: dict[str, str]) -> web.Request:
    async def whole() -> Any:
        yield body

    unused = dict.fromkeys(("app", "writer", "protocol", "transport"), _UNUSED)
    payload: Any = SimpleNamespace(iter_any=whole)
    return make_mocked_request("POST", "/", headers, payload=payload, **unused)


def _can_be_stored(*values: BaseModel | None) -> None:
    for value in filter(None, values):
        type(value).model_validate_json(value.model_dump_json())


def _frame(text: str) -> None:
    _can_be_stored(frames.parse(frames.decode(text)))


def _user_token(claims: str) -> None:
    """Signed by the site, whatever it holds. The same text as a token is not."""
    user = user_token.user_in(jwt.api_jws.encode(as_bytes(claims), _SECRET), _SECRET, "shop")
    assert user["id"].encode()
    _is_refused(user_token.user_in, claims, _SECRET, "shop")


def _is_refused(check: Any, *arguments: object) -> None:
    try:
        check(*arguments)
    except AntiphonError:
        return
    raise AssertionError("it passes for signed")


def _signatures(text: str) -> None:
    """A signature fits what was signed and nothing else, and the text is itself no signature."""
    body, now = as_bytes(text), time.time()
    headers = signatures.standard_headers(_SECRET, "id", body, now)
    assert signatures.check_standard(_SECRET, headers, body, now) == "id"
    _is_refused(signatures.check_standard, _SECRET, headers, body + b" ", now)
    for name in headers:
        _is_refused(signatures.check_standard, _SECRET, headers | {name: f"{text}0"}, body, now)
    _is_refused(signatures.check_plain, _SECRET, "signature", {"signature": text}, body)
    assert not signature.is_signed(text, _SECRET, URL("https://shop.example/voice"), [(text, text)])


def _twilio_stream(text: str) -> None:
    frame: Any = SimpleNamespace(type=WSMsgType.TEXT, data=text)
    if media := stream.parse(frame).media:
        assert len(g711.decode(sound := base64.b64decode(media.payload, validate=True))) == 2 * len(sound)


def _twiml(caller: str) -> None:
    """The caller's id comes from the form, and goes back in XML."""
    if caller.isprintable():
        [verb] = ElementTree.fromstring(twiml.dial("+15550100", 30, caller))
        assert verb.get("callerId", "") == caller


async def _audiosocket(text: str) -> None:
    (reader := asyncio.StreamReader()).feed_data(sent := as_bytes(text))
    reader.feed_eof()
    socket, read = AudioSocket(reader, _UNUSED), b""
    if await socket.read_uuid():
        while (frame := await socket.read())[0] != HANG_UP:
            read += bytes([frame[0]]) + len(frame[1]).to_bytes(2) + frame[1]
    assert sent[19:].startswith(read)


def _rtp(text: str) -> None:
    """Each character is a packet's number. Nothing is played that was not sent, and few are held back."""
    order, sent = Reordering(), set[bytes]()
    for number in (ord(each) % 2**16 for each in text):
        sent.add(payload := b"\x78" + number.to_bytes(2))
        _, played = order.add(RtpPacket(111, sequence_number=number, timestamp=960 * number, payload=payload))
        assert all(each.data in sent or each.data == b"\x78" for each in played)
        assert len(order._held) <= 3


def _sip_address(text: str) -> None:
    directory.number_dialled(_SIP, user := directory.user_of(text))
    assert len(user) <= 64
    assert user.isprintable()


def _file_name(text: str) -> None:
    name = _cleaned(text)
    assert 0 < len(name) <= 116
    assert name.isprintable()
    assert not {"/", "\\"} & set(name)


def _telegram(text: str) -> None:
    _can_be_stored(read_update(fields_of(as_bytes(text)), _TELEGRAM, "shop_bot"))


async def _whatsapp(text: str) -> None:
    signed = {"X-Hub-Signature-256": f"sha256={hmac.digest(_SECRET.encode(), as_bytes(text), 'sha256').hex()}"}
    served: Any = SimpleNamespace(app=SimpleNamespace(channels=SimpleNamespace(whatsapp=_WHATSAPP)))
    _can_be_stored(*await events.read_webhook(_request(as_bytes(text), signed), served))


async def _amocrm(text: str) -> None:
    signed = {"X-Signature": hmac.digest(_SECRET.encode(), as_bytes(text), "sha1").hex()}
    _can_be_stored(*await ChatsApi(_AMOCRM, "Shop").read_webhook(_request(as_bytes(text), signed)))


async def _salesbot(text: str) -> None:
    _can_be_stored(*await Scenario(_SALESBOT).read_request(_request(as_bytes(text), {})))


def _webhook(text: str) -> None:
    """The first line is the body's type."""
    kind, _, body = text.partition("\n")
    given, _ = webhook_triggers._read(_request(b"", {"Content-Type": kind[:8000]}), as_bytes(body))
    assert json.loads(to_json(given)) == given


def _split(text: str) -> None:
    """Every piece fits, with WhatsApp's marks, and only spaces are lost."""
    rich, most = styled.from_markdown(text), 60 if len(text) < 2000 else 4096
    pieces = styled.split(rich, most, lambda piece: styled.units(markup.marked(piece)))
    assert all(styled.units(markup.marked(piece)) <= most for piece in pieces)
    assert "".join("".join(map(styled.plain, pieces)).split()) == "".join(styled.plain(rich).split())


def _json(*values: object) -> list[str]:
    return [json.dumps(each) for each in values]


FRAMES = _json(
    {"type": "hello", "session": "a", "token": "b", "after": 3, "vars": {"page": "/"}},
    {"type": "message", "id": 1, "text": "Hello", "files": ["a"]},
    {"type": "confirm", "call": "a", "approve": True},
    {"type": "audio_start", "rate": 16000},
)
_STREAM = _json(
    {"event": "start", "start": {"callSid": "CA1", "streamSid": "MZ1", "customParameters": {"ticket": "a"}}},
    {"event": "media", "media": {"payload": "//9/fw=="}, "mark": {"name": "a"}, "dtmf": {"digit": "1"}},
)
_SENDER = {"id": 42, "first_name": "A", "username": "a"}
_SAID = {"message_id": 1, "date": 1_700_000_000, "chat": {"id": 42, "type": "private"}, "from": _SENDER}
_UPDATES = _json(
    {"message": _SAID | {"chat": {"id": -1, "type": "group"}, "text": "/start@shop_bot now"}},
    {"message": _SAID | {"photo": [{"file_id": "a"}], "location": {"latitude": 1.5, "longitude": 2}}},
    {"callback_query": {"id": "1", "from": _SENDER, "data": "y", "message": _SAID | {"is_topic_message": True}}},
)
_FROM = {"id": "a", "from": "15550100", "timestamp": "1700000000"}
_CHANGE = {
    "metadata": {"phone_number_id": "1"},
    "contacts": [{"wa_id": "15550100", "profile": {"name": "A"}}],
    "messages": [
        _FROM | {"type": "text", "text": {"body": "Hello"}},
        _FROM | {"type": "image", "image": {"id": "b", "mime_type": "image/png; a=b"}},
        _FROM | {"type": "contacts", "contacts": [{"name": {"formatted_name": "B"}, "phones": [{"phone": "1"}]}]},
    ],
    "statuses": [{"id": "c", "status": "failed", "errors": [{"code": 131047, "title": "Closed"}]}],
}
_WRITTEN = {"conversation": {"id": "a"}, "sender": {"name": "A"}, "message": {"id": "b", "text": "Hello", "media": "c"}}
_PART = '--b\r\nContent-Disposition: form-data; name="a"{}\r\nContent-Type: {}\r\n\r\n{}\r\n'
_BODIES = [
    'application/json\n{"a": [1, 2.5, "b"]}',
    "application/x-www-form-urlencoded; charset=windows-1251\na=%E0&a=2&b=",
    "text/plain; charset=utf-8\nHello",
    "text/plain; charset=utf-7\n+2D3eAA-",
    "multipart/form-data; boundary=b\n"
    + _PART.format("", "text/plain; charset=utf-8", "Hello")
    + _PART.format("; filename*=utf-8''a.eml", "message/rfc822", "Subject: a\r\n\r\nb")
    + "--b--\r\n",
]
_MARKDOWN = [
    "# Hours\n\nWe open **at *9*** ~~to~~ `6`. See [this](https://a.example/b) ![c](d.png).\n\n> So. 😀",
    "1. One\n   - two\n\n```py\nx = 1\n```\n\n| a | b |\n| - | - |\n| 1 | 2 |\n",
]
TARGETS = [
    Target("WebSocket frames", _frame, FRAMES, REFUSED),
    Target("user tokens", _user_token, _json({"sub": 42, "exp": 2**32, "iat": 1, "nbf": 1, "aud": ["shop"]}), REFUSED),
    Target("signatures", _signatures, ["v1,AAAA v2,b", "sha256=00ff", "1700000000"], raw=True),
    Target("forwarded addresses", limits._parsed, ["10.0.0.1:80", "[::ffff:10.0.0.1]:80", "fe80::1%a"], raw=True),
    Target("names of files", _file_name, ["C:\\a\\b c.tar.gz", "../.a"], raw=True),
    Target("Twilio's stream", _twilio_stream, _STREAM, (AntiphonError, ValueError)),
    Target("Twilio's caller ids", _twiml, ["+15550100", "client:a"]),
    Target("AudioSocket", _audiosocket, ["\1\0\x10" + "u" * 16 + "\x10\0\4 a b\3\0\x011\0\0\0"], REFUSED, raw=True),
    Target("RTP's order", _rtp, ["abdcefihgz", "\ufffe\uffff\0\2\1"], longest=8000),
    Target("SIP addresses", _sip_address, ["sip:%2B1-555-0100;npdi@a.example:5060", "tel:+15550100;a=b"]),
    Target("Telegram's updates", _telegram, _UPDATES, raw=True),
    Target(
        "WhatsApp's webhook",
        _whatsapp,
        _json({"entry": [{"changes": [{"field": "messages", "value": _CHANGE}]}]}),
        REFUSED,
        raw=True,
    ),
    Target("amoCRM's webhook", _amocrm, _json({"account_id": "a", "message": _WRITTEN}), REFUSED, raw=True),
    Target(
        "Salesbot's requests",
        _salesbot,
        [
            *_json(_BOT | {"data": {"message": "Hello", "phone": 1}}),
            URL().with_query(_BOT).query_string + "&data[message]=a",
        ],
        REFUSED,
        raw=True,
    ),
    Target("messengers' buttons", read_button, [f"y:{'0' * 32}:12"]),
    Target("messengers' text", _split, _MARKDOWN, slowness=5),
    Target(
        "triggers' bodies",
        _webhook,
        _BODIES,
        (AntiphonError, ValueError, LookupError, RecursionError),
        raw=True,
        slowness=2,
    ),
]
