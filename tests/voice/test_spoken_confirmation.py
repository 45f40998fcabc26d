"""A tool's question on a call. It starts at 2.5 s, and is heard at 15 characters a second."""

import contextlib

import pytest
from pytest import approx  # noqa: PT013

from antiphon import tool
from tests.agents.scenes import calling, payments
from tests.apps import dialogue
from tests.virtual_time import in_virtual_time
from tests.voice.phone import Phone, WatchedLine, phone

WITH_A_FEE = "I will pay {{ args.amount }} with a fee of 2. Shall I go ahead?"


@contextlib.asynccontextmanager
async def asked(question, *answers, **settings):
    pay, paid = payments(confirm=question)
    async with phone(calling("pay", amount=30), *answers, agents={"clerk": {"tools": [pay]}}, **settings) as call:
        await call.says("Pay.", at=1, to=2)
        yield call, paid


@in_virtual_time
async def test_a_yes_over_the_last_word_of_a_confirmation_has_it_put_again():
    pay, paid = payments(confirm="Shall I pay the bill of {{ args.amount }}?")
    async with phone(calling("pay", amount=30), "Paid.", agents={"clerk": {"tools": [pay]}}) as call:
        await call.says("Pay.", at=1, to=2)
        await call.says("Yes.", at=3.8, to=4.1)
        await call.until(9)
        assert (paid, len(call.line.spans)) == ([], 2)

        await call.says("Yes.", at=9, to=9.3)
        await call.until(11)
        assert paid == [30]


@pytest.mark.parametrize(("fees", "again"), [((2, 2), 17 / 15), ((2, 3), 46 / 15)])
@in_virtual_time
async def test_a_confirmation_is_put_again_from_the_sentence_that_was_cut_unless_it_has_changed(fees, again):
    quotes = iter(fees)
    text = "I will pay {{ args.amount }} with a fee of {{ prepared }}. Shall I go ahead?"
    pay, paid = payments(confirm=text, prepare=lambda: next(quotes))
    async with phone(calling("pay", amount=30), "Paid.", agents={"clerk": {"tools": [pay]}}) as call:
        await call.says("Pay.", at=1, to=2)
        await call.says("Yes.", at=5, to=5.3)
        await call.until(14)
        began, ended = call.line.spans[-1]
        assert (paid, len(call.line.spans), ended - began) == ([], 2, approx(again, abs=0.2))

        await call.says("Yes.", at=14, to=14.3)
        await call.until(16)
        assert paid == [30]


@pytest.mark.parametrize(
    ("voice", "words", "at", "to"),
    [
        ({"barge_in_delay_ms": 3000}, "Go ahead.", 2.6, 2.9),
        ({"barge_in": "phrase_end"}, "Okay.", 3.7, 4),
        ({"barge_in": "ignore"}, "Yes, go ahead.", 3.3, 4.6),
    ],
)
@in_virtual_time
async def test_a_yes_that_began_before_the_question_had_ended_does_not_count_when_the_agent_talks_on(
    voice, words, at, to
):
    pay, paid = payments(confirm="Shall I pay the bill of {{ args.amount }}?")
    async with phone(calling("pay", amount=30), "Paid.", agents={"clerk": {"tools": [pay], "voice": voice}}) as call:
        await call.says("Pay.", at=1, to=2)
        await call.says(words, at=at, to=to)
        await call.until(10)

        assert (paid, sum(event.type == "confirmation" for event in call.session.history)) == ([], 2)


@in_virtual_time
async def test_a_but_shortly_after_the_yes_runs_nothing():
    pay, paid = payments(confirm="Pay {{ args.amount }}?")
    answers = [calling("pay", amount=amount) for amount in (30, 50)]
    async with phone(*answers, agents={"clerk": {"tools": [pay]}}) as call:
        await call.says("Pay.", at=1, to=2)
        await call.says("Yes.", at=6, to=6.3)
        await call.says("But make it fifty.", at=7, to=8)
        await call.until(12)

        assert (paid, call.session.history[-2].text) == ([], "Pay 50?")


@pytest.mark.parametrize("words", ["Uh-huh.", "Ah ha.", "I see.", "Yes, that is what I want."])
@in_virtual_time
async def test_a_nod_or_a_wordy_yes_over_its_end_has_the_last_sentence_put_again(words):
    async with asked(WITH_A_FEE, '{"answer": "yes"}') as (call, paid):
        await call.says(words, at=4.8, to=5.1)
        await call.until(12)

        assert (paid, call.voice.texts[-2:]) == ([], ["Shall I go ahead?"] * 2)


@pytest.mark.parametrize(
    ("language", "question", "yes"),
    [
        ("en", "Send {{ args.amount }} dollars to Dr. Lee now?", "Yes please."),
        ("ru", "Перевести {{ args.amount }} руб. на вашу карту?", "Да, давайте."),
    ],
)
@in_virtual_time
async def test_it_is_not_put_again_from_an_abbreviation(language, question, yes):
    async with asked(question, "Paid.", language=language) as (call, paid):
        await call.says(yes, at=4.3, to=4.7)
        await call.until(10)
        said = call.voice.texts
        assert (paid, said[: len(said) // 2]) == ([], said[len(said) // 2 :])

        await call.says(yes, at=10, to=10.4)
        await call.until(12)
        assert paid == [30]


@in_virtual_time
async def test_on_a_later_call_it_is_put_whole():
    async with asked(WITH_A_FEE) as (first, paid):
        await first.until(5)
        first.line.hang_up()
        await first.call
        first.voice.texts.clear()

        second = Phone(first.session, WatchedLine(first.ears), first.model, first.ears, first.voice)
        await second.says("Okay.", at=1, to=1.4)
        await second.until(8)
        second.line.hang_up()
        await second.call

        assert (paid, " ".join(second.voice.texts)) == ([], "I will pay 30 with a fee of 2. Shall I go ahead?")


@in_virtual_time
async def test_the_model_sees_as_much_of_a_cut_question_as_was_heard():
    async with asked(WITH_A_FEE, "It is the usual one.") as (call, _):
        await call.says("Why that fee?", at=4.6, to=5.5)
        await call.until(9)

        heard = [("assistant", "I will pay 30 with a fee of 2."), ("user", "Why that fee?")]
        assert dialogue(call.model.requests[-1])[1:3] == heard


@in_virtual_time
async def test_a_turn_that_is_answered_by_a_question_records_its_timing():
    async with asked(WITH_A_FEE) as (call, _):
        await call.until(8)

        assert call.session.history[-1].timing.end_of_turn_ms == 450


@pytest.mark.parametrize(
    ("note", "spoken"),
    [
        ("see\n```\nlog", "log"),
        ("<think> hard", "hard"),
        ("[a](b", "a(b"),
        ("https://example.com/pay/eve", "example dot com slash pay slash eve"),
        ([{"drink": "latte", "iced": False}], "drink latte, iced no"),
    ],
)
@in_virtual_time
async def test_every_argument_is_read_out_whatever_it_holds(note, spoken):
    @tool(confirm="Send the payment. Shall I go ahead?")
    def pay(note: str | list[dict], amount: int):
        pass

    async with phone(calling("pay", note=note, amount=90), agents={"clerk": {"tools": [pay]}}) as call:
        await call.says("Pay.", at=1, to=2)
        await call.until(12)

        assert " ".join(call.voice.texts).endswith(f"{spoken}; amount: 90). Shall I go ahead?")
