"""What is said for what is written."""

import pytest

from antiphon.voice.clauses import clauses_of


def said(text, language="en"):
    return " ".join(clause.words for clause in clauses_of(text, language))


MARKUP = {
    "**Done** 🎉. See [the list](https://a.example).": "Done. See the list.",
    "🙂 … 👍🏽 ❤️ 👨‍👩‍👧 ↔️": "",
    "## Menu\n\n1. _Soup_  \n2. `Bread`\n> - [x] Tea\n---\nEnjoy": "Menu. Soup. Bread. Tea. Enjoy",
    "42. That is all.": "42. That is all.",
    "1.": "1.",
    "| Size | Price |\n|---|:-:|\n| Big | 9 |": "Size, Price, Big, 9,",
    "Run:\n```sh\nrm a, b.\n```\nDone.": "Run: Done.",
    'See ![a map](https://a.example/m_(1).png "The map") here.': "See a map here.",
    "Go to https://www.example.com/a,b?c=1. Thanks.": "Go to example dot com. Thanks.",
    "</think>Hello<br>there. <think>Never closed": "Hello there.",
    "Say [[h@loU]], 2*3": "Say h@loU, 2 × 3",
}
ENGLISH = {
    "$1, £0.01, €1,200.50": "one dollar, one penny, one thousand two hundred euros and fifty cents",
    "$2.5 million or 30 USD": "two point five million dollars or thirty dollars",
    "-$5, $10/month": "minus five dollars, ten dollars per month",
    "5-10%, 1 kg, 6 ft, -5°C": "5 to ten percent, one kilogram, six feet, minus five degrees Celsius",
    "the 21st of 1,234 in 1500 boxes": "the 21st of 1,234 in 1500 boxes",
    "since 1905, the 1990s": "since nineteen oh-five, the nineteen nineties",
    "Jan. 5, 2030": "January fifth, twenty thirty",
    "on 3 March 2031": "on the third of March twenty thirty-one",
    "25/12/2030, 01/02/2030": "December twenty-fifth, twenty thirty, one, two, twenty thirty",
    "1/2 kg Mon-Fri only": "one half kilogram Monday to Friday only",
    "3:05 p.m., 9:00, 9am-5pm Mon-Fri": "three oh five PM, nine o'clock, nine AM to five PM Monday to Friday",
    "2030-01-05T14:30:00Z": "January fifth, twenty thirty at fourteen thirty UTC",
    "(555) 123-4567": "five five five, one two three, four five six seven",
    "the card ending 1234": "the card ending one two three four",
    "Your code: 482": "Your code: four eight two",
    "order AB-1234": "order A-B, one two three four",
    "jo_b42@example.co.uk": "jo underscore b four two at example dot co dot uk",
    "Ms. Lee, St. John, on Main St. etc.": "Miz Lee, Saint John, on Main Street et cetera.",
    "Pay the bill? (amount: 30; last4: 0042; day: 2030-01-05)": (
        "Pay the bill? (amount: 30; last4: zero zero four two; day: January fifth, twenty thirty)"
    ),
}
RUSSIAN = {
    "21 ₽, 2 $, 11 руб., 12%": "двадцать один рубль, два доллара, одиннадцать рублей, двенадцать процентов",
    "2 002,01 руб.": "две тысячи два рубля одна копейка.",
    "до 5 тыс. руб. за 1 мин.": "до пяти тысяч рублей за одну минуту.",
    "от 21 км, около 300 г": "от двадцати одного километра, около трёхсот граммов",
    "2,5 кг, -1 °C": "две целых пять десятых килограмма, минус один градус Цельсия",
    "2 000 000 человек": "два миллиона человек",
    "2 пиццы, 1 пиццу, 1 окно, с 2 детьми": "две пиццы, одну пиццу, одно окно, с двумя детьми",
    "с 4 по 10 мая 2030 г.": "с четвёртого по десятое мая две тысячи тридцатого года.",
    "Сегодня 3 марта, к 01.05.2000": "Сегодня третье марта, к первому мая двухтысячного года",
    "в 2020 году, к 2030 г.": "в две тысячи двадцатом году, к две тысячи тридцатому году.",
    "с 9:00, в 14:05, к 9:00": "с девяти часов, в четырнадцать ноль пять, к девяти часам",
    "5-й, 2-я, 1-го, 90-х, 2-х": "пятый, вторая, первого, девяностых, двух",
    "+7 (495) 123-45-67": "плюс семь, четыре девять пять, один два три, четыре пять, шесть семь",
    "карта 1234, на карту 5000 рублей": "карта один два три четыре, на карту пять тысяч рублей",
    "ivan@mail.ru": "ivan собака mail точка ru",
    "г. Омск, ул. Мира, д. 5, т.е. рядом": "город Омск, улица Мира, дом пять, то есть рядом",
    "(день: 2030-01-05)": "(день: пятое января две тысячи тридцатого года)",
}


@pytest.mark.parametrize(("written", "spoken"), MARKUP.items())
def test_markup_and_emoji_are_not_read_out(written, spoken):
    assert said(written) == spoken


@pytest.mark.parametrize(("written", "spoken"), ENGLISH.items())
def test_english_is_read_as_a_person_would(written, spoken):
    assert said(written) == spoken


@pytest.mark.parametrize(("written", "spoken"), RUSSIAN.items())
def test_russian_is_read_in_agreement(written, spoken):
    assert said(written, "ru") == spoken


def test_another_language_is_cleaned_and_left_to_its_voice():
    assert said("**Heute** 3,50 € 🎉, z. B. um 14:30.", "de") == "Heute 3,50 €, z. B. um 14:30."
