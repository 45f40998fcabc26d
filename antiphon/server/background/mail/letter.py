"""Reads a message's bytes as what a run is given. Everything here blocks."""

import contextlib
import email.policy
import itertools
import mimetypes
import re
from dataclasses import dataclass, field
from datetime import UTC
from email.errors import InvalidBase64LengthDefect
from email.headerregistry import Address
from email.message import EmailMessage, MIMEPart
from email.parser import BytesHeaderParser, BytesParser
from email.utils import parsedate_to_datetime
from typing import Any

import webencodings

from antiphon.agents.files.folder import NewFile
from antiphon.agents.models.protocol import Json
from antiphon.server.background.mail.markup import text_of_html
from antiphon.server.background.mime import ShortHeaders

MAX_CHARACTERS = 50_000
MAX_ATTACHMENTS = 100
MAX_PARTS = 1000
_HEADER_CHARACTERS = 10_000
_HTML_CHARACTERS = 2_000_000
# An attached message is written out again, and its long headers should stay as they came.
_POLICY = email.policy.default.clone(refold_source="none", header_factory=ShortHeaders())


@dataclass(frozen=True)
class Letter:
    fields: Json
    """For `trigger`."""
    message: str
    """For the agents."""
    files: list[NewFile]


@dataclass
class _Body:
    texts: list[str] = field(default_factory=list)
    files: list[NewFile] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


class _TooManyPartsError(Exception):
    pass


def read_letter(raw: bytes, *, lacking: str | None = None) -> Letter:
    """It never fails: `fault` says what could not be read. `lacking` says why `raw` is not the whole message."""
    body = _Body()
    try:
        _gather(_parsed(raw), body)
    except _TooManyPartsError:
        body.faults.append(f"It has more than {MAX_PARTS:,} parts, and is not read.")
    except Exception:  # The `email` package raises errors of many kinds for malformed mail.
        body.faults.append("Its structure could not be read.")
    if len(text := "\n\n".join(body.texts)) > MAX_CHARACTERS:
        body.faults.append(f"Its text is cut after {MAX_CHARACTERS:,} of {len(text):,} characters.")
    if len(body.files) > MAX_ATTACHMENTS:
        body.faults.append(f"Only {MAX_ATTACHMENTS} of its {len(body.files)} attachments are kept.")
    files, faults = body.files[:MAX_ATTACHMENTS], list(dict.fromkeys(body.faults))
    if lacking:
        files, faults = [], [lacking]
    elif faults:
        files, faults = [*files, NewFile("original.eml", raw)], [*faults, "The original is attached."]
    fields = _headers(raw)
    fields |= {"text": text[:MAX_CHARACTERS], "attachments": [], "fault": " ".join(faults) or None}
    return Letter(fields, _for_agents(fields), files)


def _parsed(raw: bytes) -> MIMEPart:
    """Anyone can send mail, and a million empty parts would take minutes."""
    made = itertools.count(-1)  # The parser makes one to try the factory, and one for the message itself.

    def new_part(policy: Any = _POLICY) -> EmailMessage:
        if next(made) > MAX_PARTS:
            raise _TooManyPartsError
        return EmailMessage(policy)

    return BytesParser(new_part, policy=_POLICY).parsebytes(raw)


def _gather(part: MIMEPart, body: _Body) -> None:
    kind, name = part.get_content_type(), _whole(part.get_filename() or "")
    if kind == "multipart/alternative" and part.is_multipart():
        versions = []
        for each in sorted(part.iter_parts(), key=lambda each: each.get_content_type() != "text/plain"):
            _gather(each, version := _Body(files=body.files))
            versions.append(version)
        best = min(versions, key=lambda each: (not each.texts, bool(each.faults)), default=_Body())
        body.texts += best.texts
        body.faults += best.faults
    elif part.get_content_maintype() == "multipart":
        if not part.is_multipart():
            body.faults.append("Its parts could not be told apart.")
        for each in part.iter_parts():
            _gather(each, body)
    elif kind in ("text/plain", "text/html") and not (name or part.is_attachment()):
        if text := _text(part, body.faults):
            body.texts.append(text)
    else:
        suffix = mimetypes.guess_extension(kind) or ""
        body.files.append(NewFile(name or f"attachment{suffix}", _content(part, body.faults)))


def _content(part: MIMEPart, faults: list[str]) -> bytes:
    content: Any = part.get_payload() if part.is_multipart() else part.get_payload(decode=True)
    if any(isinstance(each, InvalidBase64LengthDefect) for each in part.defects):
        faults.append("A part of it is damaged, and is left in base64.")
    return content if isinstance(content, bytes) else b"".join(each.as_bytes() for each in content)


def _text(part: MIMEPart, faults: list[str]) -> str:
    # Mail programs name character sets as browsers do: `iso-8859-1` holds the euro sign, and `gb2312` is GBK.
    if not (charset := webencodings.lookup(label := _line(part.get_content_charset() or "utf-8"))):
        faults.append(f"Its text is in `{label[:40]}`, a character set that is not known here.")
        return ""
    text: str = webencodings.decode(_content(part, faults), charset)[0]
    if "\ufffd" in text:
        faults.append(f"Some of its text is not valid {label}, and shows as \ufffd.")
    if part.get_content_subtype() == "html":
        if len(text) > _HTML_CHARACTERS:
            faults.append(f"Its HTML is cut after {_HTML_CHARACTERS:,} characters.")
        try:
            text = text_of_html(text[:_HTML_CHARACTERS])
        except (ValueError, RecursionError):
            faults.append("Its HTML could not be read.")
            return ""
    return "\n".join(text.splitlines()).strip()


def _headers(raw: bytes) -> Json:
    written: dict[str, str] = {}
    for name, value in BytesHeaderParser().parsebytes(raw).raw_items():  # This policy interprets none, so none fails.
        written.setdefault(name.lower(), re.sub("[\r\n]", "", _whole(value[:_HEADER_CHARACTERS])).strip())

    def addresses(name: str) -> list[Address]:
        try:
            return [each for each in _POLICY.header_factory(name, written.get(name, "")).addresses if each.username]
        except Exception:  # As in `read_letter`.
            return []

    def decoded(name: str) -> str:
        with contextlib.suppress(Exception):
            return _line(_POLICY.header_factory("subject", written.get(name, "")))
        return _line(written[name])

    sender, date = next(iter(addresses("from")), None), None
    with contextlib.suppress(ValueError, OverflowError):
        sent = parsedate_to_datetime(written.get("date", ""))
        date = sent.replace(tzinfo=sent.tzinfo or UTC).isoformat()
    return {
        "from": _line(sender.addr_spec) if sender else "",
        "from_name": _line(sender.display_name) if sender else decoded("from"),
        "to": [_line(each.addr_spec) for each in addresses("to")],
        "cc": [_line(each.addr_spec) for each in addresses("cc")],
        "reply_to": [_line(each.addr_spec) for each in addresses("reply-to")],
        "subject": decoded("subject"),
        "date": date,
        "message_id": written.get("message-id"),
        "in_reply_to": written.get("in-reply-to"),
        "automatic": _is_automatic({name: value.lower() for name, value in written.items()}),
    }


def _is_automatic(headers: dict[str, str]) -> bool:
    """By RFC 3834, by the marks of bounces, and by those of responders that are older than it."""
    return (
        not re.match(r"no\b", headers.get("auto-submitted", "no"))
        or headers.get("return-path") == "<>"
        or headers.get("content-type", "").startswith("multipart/report")
        or headers.get("precedence") == "auto_reply"
        or not headers.keys().isdisjoint(("x-autoreply", "x-autorespond"))
    )


def _for_agents(fields: Json) -> str:
    name, address = fields["from_name"], fields["from"]
    shown = {
        "From": f"{name} <{address}>" if name and address else name or address,
        "To": ", ".join(fields["to"]),
        "Cc": ", ".join(fields["cc"]),
        "Reply-To": ", ".join(fields["reply_to"]),
        "Date": fields["date"],
        "Subject": fields["subject"],
        "Sent automatically": fields["automatic"] and "yes",
        "Not read in full": fields["fault"],
    }
    headers = "\n".join(f"{name}: {value}" for name, value in shown.items() if value)
    return f"{headers}\n\n{fields['text']}".strip()


def _line(text: str) -> str:
    """An encoded line break would otherwise pass for another header."""
    return " ".join(_whole(text).split())


def _whole(text: str) -> str:
    """The parser keeps bytes beyond ASCII as surrogates, which cannot be stored. In headers they are UTF-8."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="replace")
    except UnicodeEncodeError:
        return text.encode(errors="replace").decode()
