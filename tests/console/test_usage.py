"""The Usage page, and plans. Each test has a server of its own, since a plan is the whole company's."""

import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from playwright.sync_api import expect

from antiphon.server.billing import ledger
from antiphon.server.billing.entries import Entry
from antiphon.server.database.engine import open_engine, parse_url
from tests.browser.visitor import HOSTILE, PHONE
from tests.console.host import API_KEY
from tests.console.user import MODEL

SHOP = f"""
name: shop
models: {{default: {MODEL | {"price": {"input": 100, "output": 2000}}}}}
agents: {{clerk: {{dialogue: true}}}}
"""
SAY = """async ([root, key]) => {
    const post = async (path, body) => (await fetch(`${root}/api/v1${path}`, {
        method: "POST", headers: { Authorization: `Bearer ${key}` }, body: JSON.stringify(body),
    })).json();
    const reply = await post(`/sessions/${(await post("/apps/shop/sessions", {})).id}/messages`, { text: "Hello" });
    return reply.text || reply.error.code;
}"""


def a_busy_month(folder):
    chance, entries = random.Random(1), []
    for day in range(30):
        own = {"company": "default", "session": "", "currency": "USD", "at": datetime.now(UTC) - timedelta(days=day)}
        for _ in range(chance.randint(4, 12)):
            own["app"], status = chance.choice(["shop", "shop", "bank"]), chance.choice(["used"] * 5 + ["dropped"])
            details = {"purpose": "reply", "status": status, "estimated": status == "dropped"}
            asked = {"kind": "model", "input_tokens": 9000, "output_tokens": 300}
            asked["details"] = details | {"first_token_ms": chance.randint(200, 450)}
            entries += [
                Entry(**own, **asked, name="large-1", cost=Decimal("0.0255")),
                Entry(**own, **asked, name=HOSTILE),
                Entry(**own, kind="audio", name="call", milliseconds=90_000, cost=Decimal("0.015")),
                Entry(**own, kind="tool", name="send_sms", cost=Decimal("0.0075")),
                Entry(**own, kind="first_audio", milliseconds=chance.randint(550, 1100)),
                *(
                    Entry(**own, kind=kind)
                    for kind in ("message", "message", chance.choice(["conversation"] * 3 + ["run"]))
                ),
            ]
    engine = open_engine(parse_url(f"sqlite:///{folder}/console.db"))
    with engine.begin() as db:
        ledger.write(db, entries, {})
    engine.dispose()
    return sum(each.cost or 0 for each in entries)


def test_a_cost_appears_and_a_plan_limits_it(host, visit, tmp_path):
    (app_file := tmp_path / "shop.yaml").write_text(SHOP)
    tab = visit("/usage", server=(server := host.start_other(tmp_path, app_file)))
    expect(tab.heading("Nothing was used in this period")).to_be_visible()
    tab.screenshot("usage-empty")
    assert tab.page.evaluate(SAY, [server, API_KEY]) == "You said: Hello"

    tab.link("Set a limit").click()
    expect(tab.heading("No plans yet")).to_be_visible()
    tab.screenshot("plans-empty")
    tab.button("New plan").click()
    tab.field("Name").fill("Starter")
    tab.field("Monthly limit").fill("0.25")
    tab.button("Add a price").click()
    for label, text in (("Model", "*"), ("In", "0.15"), ("Out", "0.6")):
        tab.field(label).fill(text)
    tab.screenshot("plan-editor")
    tab.button("Save").click()
    expect(tab.row("At its limit")).to_contain_text("$0.30 of $0.25")
    tab.assert_accessible()
    tab.screenshot("plans")
    assert tab.page.evaluate(SAY, [server, API_KEY]) == "spending_limit"

    tab.go("/usage?period=today")
    expect(tab.main.get_by_role("alert")).to_contain_text("The spending limit of 0.25 USD a month has been reached.")
    expect(tab.row("scripted")).to_contain_text("1 request, 1,000 tokens in, 100 out $0.30")
    tab.screenshot("usage-at-limit")


def test_a_viewer_reads_a_month_as_charts_tables_and_a_file(host, visit, tmp_path):
    cost = a_busy_month(tmp_path)
    tab = visit("/usage", role="viewer", server=host.start_other(tmp_path), timezone_id="UTC")

    expect(tab.main.get_by_role("img")).to_have_count(3)
    expect(tab.main.get_by_title(f"${cost.normalize()}", exact=True).first).to_be_visible()
    expect(tab.row(HOSTILE)).to_contain_text("No price")
    expect(tab.link("Set a limit")).to_have_count(0)
    tab.assert_accessible()
    tab.screenshot("usage")

    tab.button("Show cost as a table").click()
    expect(tab.main.get_by_role("table", name="Cost over time").get_by_role("row")).to_have_count(31)
    tab.link("bank").click()
    with tab.page.expect_download() as saved:
        tab.button("Export CSV").click()
    assert {line.split(",")[1] for line in saved.value.path().read_text().splitlines()} == {"app", "bank"}

    tab.page.set_viewport_size(PHONE["viewport"])
    assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    tab.screenshot("usage-phone")
