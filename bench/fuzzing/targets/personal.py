"""Texts with personal data, and answers with placeholders."""

import functools
import re

from antiphon.agents.app.pseudonyms import Pseudonyms
from antiphon.agents.json_text import read_json
from antiphon.agents.pseudonyms import structured
from antiphon.agents.pseudonyms.detector import Detector, Text
from antiphon.agents.pseudonyms.emails import find_emails
from antiphon.agents.pseudonyms.escapes import Unescaped
from antiphon.agents.pseudonyms.finding import Value
from antiphon.agents.pseudonyms.hiding import hide_text
from antiphon.agents.pseudonyms.numbers import find_numbers
from antiphon.agents.pseudonyms.placeholders import Placeholders, Restorer
from antiphon.agents.pseudonyms.pseudonymiser import load_names, run
from bench.fuzzing.mutation import pieces_of
from bench.fuzzing.trial import Target

HIDING = "texts to hide"
_REGIONS = ("US", "GB", "RU")
_known = Placeholders(b"key")
_NAME, _PHONE = _known.add(Value("NAME", "ann", "Ann")), _known.add(Value("PHONE", "+12025550100", "202-555-0100"))


def _numbers(text: str) -> None:
    view = Unescaped(text)
    for found in filter(None, (*find_numbers(view.text, "", _REGIONS), *find_emails(view.text))):
        start, end, _ = view.source(found.start, found.end)
        assert 0 <= start < end <= len(text)


async def hiding() -> Target:
    """Apart from the others, since it loads the tagger."""
    detector = Detector(await load_names(Pseudonyms().model), _REGIONS, ())
    return Target(HIDING, functools.partial(_round_trip, detector), _PERSONAL, longest=2000, slowness=50)


async def _round_trip(detector: Detector, text: str) -> None:
    """Restoring undoes hiding, unless a value was dictated or is written in two ways. JSON stays JSON."""
    hidden = await run(hide_text(text, detector, placeholders := Placeholders(b"key")))
    (spans,) = await run(detector.find([Text(text)], {}))
    restored, strays = placeholders.restore(hidden)
    assert not strays
    as_written = all(each.value.text == text[each.start : each.end] and not each.is_json_number for each in spans)
    if as_written and len({each.value.key for each in spans}) == len({each.value.text for each in spans}):
        assert restored == text
    assert _is_object(hidden) or not _is_object(text)


def _is_object(text: str) -> bool:
    try:
        return isinstance(read_json(text), dict)
    except ValueError:
        return False


def _streamed(text: str) -> None:
    """How it streams makes no difference, unless the model has made a placeholder up or mangled one."""
    restorer, whole = Restorer(_known), Restorer(_known)
    streamed = "".join(map(restorer.add, pieces_of(text))) + restorer.finish()
    assert streamed == whole.add(text) + whole.finish() or _is_mangled(text)


def _is_mangled(text: str) -> bool:
    """One with no brackets that runs straight into a capital has no clear end."""
    return bool(_known.restore(text)[1] or _known.remnants(text) or re.search(r"[a-z\d][A-Z]", text))


def _in_json(text: str) -> None:
    restored, _ = structured.restored(text, {"properties": {"to": {"type": "integer", "multipleOf": 0.5}}}, _known)
    assert _is_object(restored) or not _is_object(text)


_PERSONAL = [
    "I am Ann O'Neil, on +1 (202) 555-0100 or ann.o@mail.example.com. Card 4111 1111 1111 1111 12/28, order 20260301.",
    "Sort code 12-34-56 12345678, IBAN GB82 WEST 1234 5698 7654 32, call oh seven double one two twenty one 3 4 5 6.",
    "Меня зовут Анна Петрова, счёт 40817810099910004312, anna точка p собака mail точка ru, 8 912 345-67-89.",
    '{"first_name": "Ann", "phone": 2025550100, "note": "\\u0041nn\\n{\\"to\\": \\"a@b.example\\"} [NAME_bcdfgh]"}',
]
_ANSWERS = [f"Hello {_NAME}, \\{_PHONE[:-1]}\\] or {_NAME[1:-1]}:upper, [see](a) [ИМЯ {_NAME[6:-1]}:gen]."]
_CALLS = [f'{{"to": "{_PHONE}", "{_NAME}": ["a {_NAME}", 1.5]}}', f'```json\n{{"to": {_PHONE}}}\n```']
TARGETS = [
    Target("numbers and addresses", _numbers, _PERSONAL, longest=8000, slowness=2),
    Target("placeholders in a stream", _streamed, _ANSWERS, longest=8000, slowness=2),
    Target("placeholders in JSON", _in_json, _CALLS),
]
