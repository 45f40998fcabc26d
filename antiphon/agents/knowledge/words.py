"""The words of a text as full-text search compares them: folded, stemmed, and without those that say nothing."""

import functools
import re
import zlib

from antiphon.agents.stems import OTHER_SCRIPTS, folded, stem

# Chinese and Japanese have no spaces, so each character is a word. Indic vowel signs are not `\w`.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|(?:[^\W_\u3040-\u30ff\u3400-\u9fff]|[\u0900-\u0963\u0966-\u0dff])+")
_CONTRACTION = re.compile(r"(?<=[a-z])(n['’]t|['’](s|re|ve|ll|d|m))\b")

# Ready-made lists drop words that customers ask about, such as "open", "order", "work" and «время».
_GRAMMAR = {
    "en": "a about after again all also am an and any are as at be because been before being but by ca can could did "
    "do does doing else for from had has have he her here him his how i if in into is it its just let many may me "
    "might more much must my no not of on one or our please shall she should so some something such tell than that "
    "the their them then there these they this those to too us very was we were what when where which while who whom "
    "why will with wo would you your",
    "ru": "а бы был была были было быть в вам вас ваш ваша ваше ваши во вот все вы где да для до его ее ей если есть "
    "еще же за зачем и из или им их к как какая какие каким каких какое какой ко когда кто куда ли либо меня мне "
    "мной могу может можете можно мои мой моя мое мы на надо нам нас не него нее нет нибудь них но ну нужно о об он "
    "она они оно от очень по подробнее подскажи подскажите пожалуйста почему при про расскажи расскажите с скажи "
    "скажите сколько со так такое там тебе тебя то тогда тоже тут ты у уже чего чем что чтобы эта эти этим это этого "
    "этой этом этот эту я",
}


def spelt(text: str) -> list[str]:
    return _WORD.findall(_CONTRACTION.sub("", folded(text)))


def meaningful(text: str, language: str) -> list[str]:
    grammar = _grammar(language)
    return [word for word in spelt(text) if word not in grammar]


def terms(text: str, language: str) -> list[int]:
    """A 32-bit number for each meaningful word, the same for all its forms."""
    return [_term(word, language) for word in meaningful(text, language)]


def codes(text: str, language: str) -> list[int]:
    """The terms that may name one thing exactly, as "2041" does in XK-2041."""
    return [_term(word, language) for word in spelt(text) if len(word) > 2 and any(map(str.isdigit, word))]


@functools.cache
def _grammar(language: str) -> frozenset[str]:
    english = language == "en" or language in OTHER_SCRIPTS
    return frozenset(f"{_GRAMMAR['ru']} {_GRAMMAR['en'] * english}".split())


@functools.lru_cache(20_000)
def _term(word: str, language: str) -> int:
    return zlib.crc32(stem(word, language).encode())
