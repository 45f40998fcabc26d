"""Usage is summed by the viewer's days and hours, for one company."""

import csv
import io
from datetime import datetime
from decimal import Decimal

import pytest

from antiphon.agents.meter import Called, Counted, Waited
from antiphon.server.billing import books
from tests.apps import shop
from tests.billing.conftest import on_both, put_on_plan


@pytest.fixture
def record(monkeypatch):
    def at(api, time, *uses, company="default", app="shop"):
        with monkeypatch.context() as patch:
            patch.setattr(books, "now", lambda: datetime.fromisoformat(f"{time}Z"))
            for use in uses:
                api.running.server._host.books.record(company, app, "", use)

    return at


@on_both
async def test_days_and_hours_are_the_viewers(api, record):
    api = await api(shop())
    await api("POST", "/companies", 201, json={"name": "other", "title": "Other", "admin": "ann@example.com"})
    record(api, "2026-03-28T18:14", Called("a", "sms", Decimal("0.1")), Counted("conversation"))
    record(api, "2026-03-28T18:15", Called("b", "sms", Decimal("0.2")), app="bank")
    record(api, "2026-03-28T18:15", Called("c", "sms", Decimal(9)), company="other")

    async def series(**more):
        usage = await api("GET", "/usage", params={"since": "2026-03-28", "until": "2026-03-29"} | more)
        return [(each["start"], each["cost"]) for each in usage["series"]]

    assert await series() == [("2026-03-28T00:00:00Z", "0.3"), ("2026-03-29T00:00:00Z", "0")]
    assert await series(timezone="Asia/Kathmandu") == [
        ("2026-03-28T00:00:00+05:45", "0.1"),
        ("2026-03-29T00:00:00+05:45", "0.2"),
    ]
    hours = await series(timezone="Europe/London", by="hour", app="bank")
    assert (len(hours), hours[18]) == (47, ("2026-03-28T18:00:00Z", "0.2"))
    spending = await api("GET", "/spending", params={"month": "2026-03"})
    assert [each["spent"] for each in spending["companies"]] == [{"USD": "0.3"}, {"USD": "9"}]


async def test_latency_has_its_median_and_its_95th_percentile(api, record):
    api = await api(shop())
    record(api, "2026-03-01T10:00", *(Waited(10 * each) for each in range(1, 101)))
    await api.say(await api.open(), "Hello")

    audio = (await api("GET", "/usage", params={"until": "2026-03-01"}))["totals"]["first_audio"]
    assert audio == pytest.approx({"count": 100, "median_ms": 500, "p95_ms": 950}, rel=0.03)
    assert (await api("GET", "/usage"))["totals"]["first_token"]["count"] == 1


async def test_currencies_are_not_added_together(api, record):
    api = await api(shop(), config={"currency": "GBP"})
    record(api, "2026-03-01T10:00", Called("a", "sms", Decimal(1)))
    await put_on_plan(api, currency="EUR")
    record(api, "2026-03-01T10:00", Called("b", "sms", Decimal(2)))

    usage = await api("GET", "/usage", params={"until": "2026-03-01"})
    assert (usage["totals"]["cost"], usage["currency"]) == ("2", "EUR")
    assert [(each["cost"], each["currency"]) for each in usage["items"]] == [("2", "EUR"), ("1", "GBP")]


async def test_the_export_holds_no_formula(api, record):
    api = await api(shop())
    record(api, "2026-03-01T10:00", Called("a", '=SUM(1,2);@x\r"é', Decimal("0.000001")), app="-shop")

    response = await api.request("GET", "/usage.csv", params={"until": "2026-03-01"})
    [row] = csv.DictReader(io.StringIO((await response.read()).decode("utf-8-sig")))
    assert (row["app"], row["name"], row["cost"]) == ("'-shop", "'=SUM(1,2);'@x\"é", "0.000001")


async def test_a_period_that_cannot_be_reported_is_refused(api):
    api = await api(shop())
    for query, status, cause in (
        ({"since": "2026-03-02", "until": "2026-03-01"}, 400, "ends before"),
        ({"since": "2026-01-01", "until": "2026-02-01", "by": "hour"}, 413, "31 days"),
        ({"timezone": "Mars/Olympus"}, 400, "time zone"),
        ({"timezone": "${TZ}"}, 400, "`timezone`"),
        ({"until": "9999-12-31"}, 400, "`until`"),
    ):
        assert cause in (await api("GET", "/usage", status, params=query))["message"]
