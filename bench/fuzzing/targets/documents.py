"""Documents, pictures and mail."""

import functools
import io
import json

from PIL import Image

from antiphon import AntiphonError
from antiphon.agents.files import content
from antiphon.agents.knowledge.formats import excel, worker
from antiphon.agents.knowledge.formats.blocks import passages
from antiphon.agents.knowledge.formats.plain import decoded
from antiphon.agents.knowledge.formats.plain import text as paragraphs
from antiphon.server.background.mail.letter import read_letter
from bench.fuzzing.trial import Target, as_bytes

_UNREADABLE = (AntiphonError, RecursionError)


def _document(name: str, text: str) -> None:
    rows, _ = worker._answer(name, as_bytes(text), "en")
    assert b"\0" not in "".join(each for row in rows for each in row).encode()


def _text(text: str) -> None:
    """Cutting it into passages loses only spaces."""
    found = [each.text for each in passages(paragraphs(as_bytes(text)))]
    assert "".join("".join(found).split()) == "".join(decoded(as_bytes(text)).split())
    assert all(len(each) < 1400 for each in found)


def _picture(text: str) -> None:
    if content.type_of("a", as_bytes(text)) in content.PICTURES:
        content.as_jpeg(as_bytes(text))


def _mail(text: str) -> None:
    letter = read_letter(as_bytes(text))
    json.dumps([letter.fields, letter.message, [each.name for each in letter.files]], ensure_ascii=False).encode()


def _drawn(kind: str) -> str:
    (exif := Image.Exif())[0x0112] = 6
    Image.linear_gradient("L").resize((8, 8)).save(file := io.BytesIO(), kind, exif=exif)
    return file.getvalue().decode(errors="surrogateescape")


_HTML = """\
<html><head><meta charset="utf-8"><title>Shop</title></head><body><h2>Hours</h2><h3>Closed</h3>
<ol start="3"><li>10<sup>2</sup> <s>9</s><br><a href="https://a.example">here</a><img alt="b"></li></ol>
<table><caption>Prices</caption><tr><th>Item</th><th colspan="2">Price</th></tr><tr><td rowspan="2">Tea</td><td>1</td>
</tr><tr style="display: none"><td>2</td></tr></table><pre> c </pre></body></html>"""
_MARKDOWN = (
    "---\ntitle: 'Shop'\n---\n## Hours\n1. At **9** <name>\n\n| a | b |\n| - | - |\n| 1 | ~~2~~ |\n\n```\nc\n```\n"
)
_TABLES = ['Prices\n\nItem;Price;\n;net;gross\nTea;1,5;2\n"A ""b""\nc";3;4\n', "sep=,\na,b\n1,2\n"]
_MAIL = f"""\
From: =?utf-8?q?Sh=C3=B6p?= <shop@a.example>
To: a@b.example, "B, C" <c@b.example> (d), group: e@b.example;
Date: Tue, 3 Mar 2026 09:30:00 +0300
Subject: =?koi8-r?b?8NLJ18XU?=
Content-Type: multipart/mixed; boundary="a"

--a
Content-Type: multipart/alternative; boundary=b

--b
Content-Type: text/plain; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

Caf=E9
--b
Content-Type: text/html

{_HTML}
--b--
--a
Content-Disposition: attachment; filename*=utf-8''%D0%B0.txt
Content-Transfer-Encoding: base64

YQ==
--a
Content-Type: message/rfc822

Subject: b

c
--a--
"""
TARGETS = [
    Target("HTML", functools.partial(_document, "a.html"), [_HTML], _UNREADABLE, raw=True, slowness=2),
    Target(
        "Markdown", functools.partial(_document, "a.md"), [_MARKDOWN], _UNREADABLE, raw=True, longest=16_000, slowness=5
    ),
    Target("CSV", functools.partial(_document, "a.csv"), _TABLES, _UNREADABLE, raw=True, slowness=2),
    Target("plain text", _text, ["One. Two!\r\nThree\n\n四。" + "five " * 150], _UNREADABLE, raw=True),
    # Excel's own limit on a format.
    Target(
        "formats of cells", lambda text: excel._shown(-1.5, text), ['[$€-407]#,##0.00_)"kg";0%', "000\\x"], longest=255
    ),
    Target("pictures", _picture, [_drawn(kind) for kind in ("PNG", "JPEG", "GIF", "WEBP")], raw=True),
    Target("mail", _mail, [_MAIL], raw=True, longest=64_000, slowness=10),
]
