"""Whole calls made at random from a seed, in virtual time, and what must hold for every one of them.

Each word that is synthesised is a steady level of its own, so the line can tell which words were played and when,
without asking the server. Set CALL_SEEDS to try more calls, as in `CALL_SEEDS=500`.
"""

import asyncio
import contextlib
import itertools
import os
import random
import re
from dataclasses import dataclass

import numpy as np
import pytest

from antiphon import Agent
from antiphon.voice.audio import Audio
from tests.agents.scenes import assert_valid, calling, look, payments
from tests.virtual_time import in_virtual_time
from tests.voice.phone import SlowModel, SlowRecogniser, WatchedLine, phone

RATE = 16_000
AGENTS, CALLERS = r"\bzo[a-z]+", r"\bqu[a-z]{3}x\b"
QUESTION = "Shall I pay the bill of {{ args.amount }} today?"
FILLERS = ["Momentito.", "Attendez."]


def new_words(pattern):
    return (pattern.format("".join(letters)) for letters in itertools.product("bdfgklmnprstv", repeat=3))


@dataclass
class Word:
    text: str
    samples: int
    played: int = 0
    began: float | None = None
    ended: float | None = None


class Voice:
    """A word's level is its place in `words`, counted from 1."""

    def __init__(self, seconds):
        self.words, self._seconds = [], seconds

    async def synthesise(self, text, *, within):
        await asyncio.sleep(self._seconds)
        pcm = b""
        for each in text.split():
            self.words.append(word := Word(each, (len(each) + 1) * RATE // 20))
            pcm += np.full(word.samples, len(self.words), "<i2").tobytes()
        return Audio(pcm, RATE)


class Line(WatchedLine):
    """`order` holds the words as they were played, each once for every time that it began or came back."""

    def __init__(self, recogniser, voice):
        super().__init__(recogniser)
        self.order, self._voice = [], voice

    async def receive(self):
        before = len(self._played)
        arrived = await super().receive()
        levels = np.frombuffer(bytes(self._played[before:]), "<i2")
        for level in dict.fromkeys(levels.tolist()):
            word = self._voice.words[level - 1]
            word.played += int((levels == level).sum())
            word.began, word.ended = word.began or self.now, self.now
            if not self.order or self.order[-1] is not word:
                self.order.append(word)
        return arrived


class Clerk:
    """A model's script, in which no word and no amount comes twice."""

    def __init__(self, chance):
        self._chance, self._words, self._amounts = chance, new_words("zo{}"), itertools.count(1)

    def __call__(self, request):
        if request.output:
            return '{"answer": "other"}'
        chance = self._chance
        clauses = (" ".join(itertools.islice(self._words, chance.randint(1, 5))) for _ in range(chance.randint(1, 3)))
        text = " ".join(clause.capitalize() + chance.choice("..?") for clause in clauses)
        if request.messages[-1]["role"] == "tool":
            return text
        tool = chance.choice(
            [calling("pay", amount=next(self._amounts)), calling("look", seconds=chance.choice([0, 3]))]
        )
        return chance.choice(
            [text, text, text, tool, tool, [text, tool], [text, tool], [text, RuntimeError("Scripted")]]
        )


def any_manner(chance):
    return {
        "barge_in": chance.choice(["speech_start", "speech_start", "phrase_end", "ignore"]),
        "barge_in_delay_ms": chance.choice([0, 0, 500, 2500]),
        "fillers": chance.choice([None, {"after_ms": chance.choice([500, 1200]), "phrases": FILLERS}]),
        "idle": {"after_ms": 4000, "prompt": "Hello?", "goodbye": "Bye."},
    }


async def act(call, chance, said):
    """Adds to `said` the text, the start and the end of each thing that the caller says."""
    words = new_words("qu{}x")
    for _ in range(chance.randint(3, 9)):
        await asyncio.sleep(chance.choice([0.1, 0.3, 0.6, 1, 2, 3.5]) * chance.uniform(0.7, 1.3))
        text = chance.choice([*[f"{next(words)}."] * 4, f"{next(words)} and", "", "Uh-huh.", "Yes.", "Go ahead.", None])
        if any(word.text == "pay" for word in call.line.order[-6:]) and chance.random() < 0.7:
            text = chance.choice(["Yes.", "Go ahead."])  # Under the question, or just after it.
        if call.line.closed.is_set():
            return
        if text is None:
            await anext(aiter(call.session.send(f"Typed {next(words)}.")))
            continue
        began = call.line.now
        await call.line.say(text, seconds=chance.choice([0.2, 0.4, 1.2]))
        said.append((text, began, call.line.now))


def check_speech(call, *, hung_up):
    """One thing is audible at a time and once, and the history is within a word of what was played."""
    assert len(call.line.order) == len(set(map(id, call.line.order))), "A word came back after another"
    assert all(word.played < word.samples + RATE // 20 for word in call.line.order), "A word was played twice"
    played = [word for each in call.line.order for word in re.findall(AGENTS, each.text.lower())]
    assert played == sorted(set(played)), "Replies were mixed"
    replies = [re.findall(AGENTS, text.lower()) for who, text in call.transcript if who == "agent"]
    stored = {word for reply in replies for word in reply}
    for reply in replies:
        unheard = [word for word in reply if word not in played]
        assert len(unheard) <= 1 or (hung_up and unheard == reply), f"Stored, and never played: {unheard}"
    whole = [word.text.lower().strip(".?") for word in call.line.order if word.played >= word.samples]
    for one, other in itertools.pairwise(word for word in whole if word in played):
        assert one in stored or other in stored, f"Played, and not stored: {one} {other}"


def check_listening(call, said, *, may_drop):
    """No words are taken twice or out of order, and none are lost."""
    taken = re.findall(CALLERS, " ".join(text for text in call.turns if not text.startswith("Typed")))
    assert taken == sorted(set(taken))
    if not may_drop:
        assert taken == re.findall(CALLERS, " ".join(text for text, _, _ in said))


def check_payments(call, said, paid):
    """Each is made once, on a yes that began after its question had been played."""
    assert len(paid) == len(set(paid))
    for amount in paid:
        pairs = itertools.pairwise(call.line.order)
        asked = [end for sum_, end in pairs if end.text == "today?" and sum_.text == str(amount)]
        heard = min((word.ended for word in asked if word.played > word.samples / 2), default=np.inf)
        assert any(text in ("Yes.", "Go ahead.") and began > heard - 0.1 for text, began, _ in said), (
            f"{amount} was paid on a yes that came before its question ended, at {heard}: {said}"
        )


@pytest.mark.parametrize("seed", sorted({*range(int(os.environ.get("CALL_SEEDS", "15"))), 137, 258, 265}))
@in_virtual_time
async def test_any_call(seed, caplog, monkeypatch):
    monkeypatch.setattr("antiphon.voice.mouth.random", random.Random(seed))  # It chooses the fillers.
    chance, said = random.Random(seed), []
    pay, paid = payments(chance.choice([0, 2]), confirm=QUESTION)
    manner, voice = any_manner(chance), Voice(chance.choice([0, 0.15]))
    hangs_up_at = chance.choice([None, None, chance.uniform(1, 12)])
    async with phone(
        model=SlowModel(Clerk(random.Random(seed)), seconds=chance.choice([0.1, 0.6, 1.8])),
        ears=SlowRecogniser(chance.choice([0.05, 0.2, 0.7])),
        voice=voice,
        line=lambda ears: Line(ears, voice),
        agents={"clerk": Agent(dialogue=True, tools=[pay, look], voice=manner)},
    ) as call:
        tasks = asyncio.all_tasks()
        if hangs_up_at:
            asyncio.get_running_loop().call_later(hangs_up_at, call.line.hang_up)
        with contextlib.suppress(ConnectionError):
            await act(call, chance, said)
        cut_short, last_spoke = call.line.closed.is_set() or bool(hangs_up_at), call.line.now

        await asyncio.wait_for(call.line.closed.wait(), 60)  # The idle goodbye, at the latest.
        await asyncio.wait_for(asyncio.shield(call.call), 2)
        await asyncio.sleep(20)

        assert not asyncio.all_tasks() - tasks
        check_speech(call, hung_up=cut_short)
        check_listening(call, said, may_drop=cut_short or manner["barge_in"] == "ignore")
        check_payments(call, said, paid)
        if not cut_short:
            assert call.transcript[-1] == ("agent", "Bye.")
            starts, ends = [start for start, _ in call.line.spans], [last_spoke, *(end for _, end in call.line.spans)]
            assert all(start - max(end, last_spoke) < 9 for start, end in zip(starts, ends, strict=False))
        for request in call.model.requests:
            if not request.output:
                assert_valid(request)
                assert not any(filler in str(request.messages) for filler in FILLERS)
        assert set(call.errors) <= {"model_failed"}
    assert not [
        each.message for each in caplog.records if each.levelname == "ERROR" and "Scripted" not in str(each.exc_info)
    ]
