from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon import ToolError
from antiphon.agents.tools.builtins.periods import Calendar
from tests.agents.tools.builtins.rig import builtin, holding

WEDNESDAY = date(2026, 3, 18)

PERIODS = {
    "2026-02-01 2026-02-28": "last month|Прошлый месяц|в прошлом месяце|a month ago|Feb|02/2026|2026-02"
    "|в феврале месяце|Feb '26",
    "2026-03-01 2026-03-15": "с 1 по 15 марта|1–15 March|March 1-15, 2026|01.03-15.03|первая половина марта"
    "|between 1st and 15th of March|с первого по пятнадцатое марта|2026-03-01..2026-03-15|1-15.03.2026",
    "2025-07-01 2025-09-30": "Q3 2025|2025 Q3|3Q 2025|3-й кв. 2025 г.|III квартал прошлого года|the third quarter"
    "|за 3 квартал|July to September last year|the quarter before last",
    "2026-03-12 2026-03-18": "the last 7 days|past seven days|за последние 7 дней|за неделю|за 7 дней|the past week",
    "2026-01-01 2026-03-18": "year to date|YTD|с начала года|this year so far|since January|с 1 января по сей день",
    "2026-03-09 2026-03-15": "last week|на прошлой неделе|week 11 of 2026|Monday to Sunday last week"
    "|the week of March 11",
    "2025-12-01 2026-02-28": "December to February|last 3 full months|за предыдущие три месяца"
    "|с декабря 2025 по февраль",
    "2025-01-01 2025-09-30": "за 9 месяцев 2025 года|за 3 квартала прошлого года|Q1-Q3 2025|first nine months of 2025",
    "2025-01-01 2025-06-30": "H1 2025|first half of last year|первое полугодие 2025",
    "2025-01-01 2025-12-31": "2025|за 2025 год|last year|в прошлом году",
    "2025-09-19 2026-03-18": "за полгода|за последние пол года|за 2 квартала|the last six months",
    "2026-03-16 2026-03-16": "позавчера|the day before yesterday|last Monday|Monday 16 March|16/03/2026|03/16/2026",
    "2026-03-21 2026-03-21": "in 3 days|через три дня|this Saturday|the twenty-first of March this year",
    "2026-03-14 2026-03-15": "last weekend|в прошлые выходные|14 и 15 марта",
    "2026-03-25 2026-03-31": "the last week of March|последние 7 дней этого месяца",
    "2026-03-18 2026-03-31": "до конца месяца|the rest of the month|the next two weeks",
    "2026-03-17 2026-03-17": "yesterday|за вчерашний день",
    "2024-02-29 2024-02-29": "29 February",
}


@pytest.mark.parametrize(("dates", "periods"), PERIODS.items())
def test_a_period_is_read_however_it_is_put(dates, periods):
    read = {period: Calendar(WEDNESDAY).resolve(period) for period in periods.split("|")}

    assert {period: f"{span.first} {span.last}" for period, span in read.items()} == dict.fromkeys(read, dates)


@pytest.mark.parametrize(
    ("period", "cause"),
    [
        ("01/02/2026", "is ambiguous"),
        ("from 01-02-2026 to 20-02-2026", "is ambiguous"),
        ("31 February", "does not exist"),
        ("March and May", "two periods"),
        ("с 28 по 3 марта", "name the month of each"),
        ("до 15 марта", "give both ends"),
        ("Tuesday 16 March", "not that day of the week"),
        ("last month except weekends", "not understood"),
        ("the last 5 business days", "not understood"),
        ("last year to date", "not understood"),
        ("в конце марта", "not understood"),
        ("the week of March 2026", "not understood"),
        ("FY25", "not understood"),
        ("", "not understood"),
        ("may " * 51, "200 characters"),
    ],
)
def test_what_is_doubtful_is_refused_with_the_cause(period, cause):
    with pytest.raises(ToolError, match=cause):
        Calendar(WEDNESDAY).resolve(period)


def test_what_was_assumed_is_said():
    past, coming = (Calendar(WEDNESDAY, future=future).resolve("5 May") for future in (False, True))

    assert (past.first, coming.first) == (date(2025, 5, 5), date(2026, 5, 5))
    assert "No year was given" in past.notes[0]
    assert Calendar(WEDNESDAY).resolve("01.02.2026").notes == ("The day was taken to come first.",)


_WORDS = (
    "last past next this from to and between start end rest first 0 1 2 15 31 9999 2025 01.02 13/13 0000-00-00 ² ٣ "
    "day weeks month quarter half year March Friday weekend ago full за через of the -"
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(_WORDS.split()), max_size=6), st.dates(date(2000, 1, 1), date(2090, 1, 1)))
def test_any_words_give_a_period_or_a_refusal(words, today):
    try:
        span = Calendar(today).resolve(" ".join(words))
    except ToolError:
        return
    assert span.first <= span.last


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])  # They never have the same date.
async def test_today_is_the_apps(zone):
    tools = {"period": builtin("resolve_period", week_starts="sunday")}
    async with holding("current_time", tools=tools, timezone=zone) as rig:
        before = datetime.now(ZoneInfo(zone)).replace(microsecond=0)
        now, today = await rig.value("current_time"), await rig.value("period", period="сегодня")
        assert "is ambiguous" in await rig.text("period", period="01/02/2026")
        week, after = await rig.value("period", period="this week"), datetime.now(ZoneInfo(zone))

    assert before <= datetime.fromisoformat(now["time"]) <= after
    assert (now["timezone"], now["time"][-6:]) == (zone, after.isoformat()[-6:])
    assert today["first"] in (str(before.date()), str(after.date()))
    assert (f"{date.fromisoformat(week['first']):%a}", week["days"]) == ("Sun", 7)


async def test_the_time_elsewhere():
    async with holding("current_time") as rig:
        tokyo = await rig.value("current_time", timezone="tokyo")
        unclear = "EST", "GMT+3", "Etc/GMT+3", "Asia/", "a/" * 300
        refused = [await rig.text("current_time", timezone=name) for name in unclear]

    assert datetime.fromisoformat(tokyo["time"]).utcoffset() == timedelta(hours=9)
    assert tokyo["weekday"] == f"{datetime.fromisoformat(tokyo['time']):%A}"
    assert all("is not a time zone's name" in each for each in refused)
