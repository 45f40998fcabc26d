"""Finds e-mail addresses, whether typed or dictated."""

import re

from antiphon.agents.pseudonyms.digits import runs_in
from antiphon.agents.pseudonyms.finding import Finding, Search, Value

_TYPED = re.compile(r"(?<![\w.+-])\w[\w.+'%-]{0,63}?(?:@|%40)(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}")
_SIGNS = {
    ".": "dot|точка",
    "_": "underscore|нижнее подч[её]ркивание|подч[её]ркивание",
    "-": "dash|hyphen|дефис|тире",
    "@": "at|собака|собачка",
}
_JOINT = rf"(?: [\[(]?(?:{'|'.join(_SIGNS[sign] for sign in '._-')})[\])]? |[._-])"
_ENDINGS = "com|org|net|edu|gov|info|biz|io|co|uk|us|ca|au|de|fr|eu|ie|ru|by|kz|ру|ком|рф|нет|орг"
_AT = re.compile(rf"(?<=\w),? (?:[\[(]?(?:{_SIGNS['@']})[\])]?|@),? (?=\w)|@(?=\w)", re.IGNORECASE)
_DOMAIN = re.compile(rf"(?:(?:g |hot |джи )?\w{{1,63}}{_JOINT}){{1,4}}(?<![_-])(?:{_ENDINGS})\b", re.IGNORECASE)
_PART = r"(?:(?:\w[ -]){1,30}\w|\w{1,40})(?: \d{1,4})?"
_MAILBOX = re.compile(rf"(?<![\w'’]){_PART}(?:{_JOINT}{_PART}){{0,4}}\Z", re.IGNORECASE)
# As in "have a look at example.com".
_NO_MAILBOX = re.compile(
    r"look(?:s|ed|ing)?|us|me|it|them|is|are|or|and|out|up|in|online|available|found|more|here|site|website|page"
    r"|work(?:s|ed|ing)?|account|shop(?:ping)?|bought|order(?:ed)?|register(?:ed)?|hosted|published|listed",
    re.IGNORECASE,
)
_SPELT = [(sign, re.compile(rf"[ ,]+[\[(]?(?:{words})[\])]?[ ,]+", re.IGNORECASE)) for sign, words in _SIGNS.items()]
_LONGEST_MAILBOX = 100
# Recognisers often run the "at" into its neighbours. With no dot before it, that is only a site's name.
_RUN_TOGETHER = re.compile(
    rf"(?<![\w./@-])(?!www)\w{{1,40}}[._]\w{{3,40}}at\w{{4,40}}(?:\.(?:{_ENDINGS})){{1,2}}\b(?!/)", re.IGNORECASE
)


def find_emails(text: str) -> Search:
    for typed in _TYPED.finditer(text):
        address = typed[0].replace("%40", "@")
        yield Finding(*typed.span(), Value("EMAIL", address.casefold(), address))
    for joined in _RUN_TOGETHER.finditer(text):
        # It is put back as it was written, since this is only a guess.
        yield Finding(*joined.span(), Value("EMAIL", joined[0].casefold(), joined[0]))
    for at in _AT.finditer(text):
        domain = _DOMAIN.match(text, at.end())
        earliest = max(0, at.start() - _LONGEST_MAILBOX)
        end, digits = _spelt_ending(text, earliest, at.start()) if domain else (0, "")
        mailbox = domain and _MAILBOX.search(text, earliest, end)
        if not (domain and mailbox) or _NO_MAILBOX.fullmatch(mailbox[0]):
            yield None
            continue
        address = f"{mailbox[0]}{digits}@{domain[0]}"
        for sign, spelt in _SPELT:
            address = spelt.sub(sign, address)
        address = address.replace(" ", "")
        yield Finding(mailbox.start(), domain.end(), Value("EMAIL", address.casefold(), address))


def _spelt_ending(text: str, start: int, end: int) -> tuple[int, str]:
    """Where the rest ends, and the digits, as in "reed four two"."""
    for run in runs_in(text[start:end]):
        if start + run[-1].end == end and run[0].start > 1 and all(group.spelt for group in run):
            return start + run[0].start - 1, "".join(group.digits for group in run)
    return end, ""
