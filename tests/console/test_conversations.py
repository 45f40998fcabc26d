"""The page of conversations."""

import re
import wave
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import sqlalchemy as sa
from playwright.sync_api import expect

from antiphon.agents import events
from antiphon.server.database.writing import write_events
from tests.browser.visitor import HOSTILE, PHONE
from tests.console.desk import converse, make_shop, remove_shop


@pytest.fixture
def shop(host):
    make_shop(host, "hats")
    yield "hats"
    remove_shop(host, "hats")


def rows_of(tab):
    return tab.page.get_by_role("region", name="Conversations", exact=True).get_by_role("listitem")


def show(tab, view):
    tab.page.get_by_role("tab", name=view).click()


def test_an_operator_finds_a_conversation_takes_it_over_replies_and_hands_it_back(host, visit, shop):
    host.answers("hours", f"We are open **until six**.\n\n- Monday\n- [Map](javascript:alert(1))\n\n{HOSTILE}")
    host.answers("a person", {"hand_to_operator": {"reason": "The parcel is lost"}})
    converse(host, shop, "What are your hours?", name=HOSTILE)
    converse(host, shop)
    peter = converse(host, shop, "Hours?", "Где моя ПОСЫЛКА?", "I want a person", id="17", name="Пётр Иванов")
    tab = visit(f"/conversations?app={shop}", role="operator")
    rows, log = rows_of(tab), tab.page.get_by_role("log")
    expect(rows).to_have_text([re.compile("Пётр Иванов.*Needs a person"), re.compile("<img src=x.*Live")])
    tab.screenshot("conversations-list")

    tab.field("Search words, names, numbers").fill("посылка")
    expect(rows.locator("mark")).to_have_text(["ПОСЫЛКА"])
    rows.click()
    expect(log.locator("strong")).to_have_text("until six")
    expect(log).to_contain_text(HOSTILE)
    expect(log.locator("a, img, script")).to_have_count(0)
    expect(log).to_contain_text("The agent asked for a person: The parcel is lost")
    expect(tab.button("Delete the conversation")).to_have_count(0)

    tab.button("Take over").click()
    expect(tab.field("Your reply")).to_be_focused()
    tab.page.keyboard.type("I will find it.\n")
    expect(log).to_contain_text("I will find it.")
    expect(tab.field("Your reply")).to_have_value("")
    host.api("POST", f"/sessions/{peter}/messages", {"text": "Thank you"})
    expect(log).to_contain_text("Thank you")
    tab.screenshot("conversation-taken-over")
    tab.assert_accessible()

    tab.button("Hand back").click()
    tab.field("Note").fill("A new one is on its way")
    tab.button("Hand back").click()
    expect(log).to_contain_text("operator@example.com handed back: A new one is on its way")
    expect(log).to_contain_text(re.compile("on its way.*You said:", re.DOTALL))

    show(tab, "Latency")
    expect(tab.page.get_by_role("figure").first).to_contain_text(re.compile("Hours.*to first words.*Model: clerk"))
    show(tab, "Model requests")
    expect(tab.row("clerk").first).to_contain_text(re.compile(r"1,000 \+ 100.*\$0\.003"))
    tab.screenshot("conversation-requests")
    tab.row("clerk").nth(1).get_by_role("button").click()
    expect(tab.dialog).to_contain_text(re.compile("Sent.*Где моя ПОСЫЛКА.*Answer.*You said", re.DOTALL))
    tab.screenshot("conversation-request")


def write_a_call(folder, session):
    """As another server would, into the same database and the same folder of recordings."""
    began = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=1)
    timing = events.Timing(recognition_ms=180, end_of_turn_ms=300, first_token_ms=820, first_audio_ms=950)
    look = events.Requested(id="c", model_id="c", name="sales", arguments={"year": 2026}, bound={"key": "unshown"})
    chart = {"type": "chart", "title": "Hats sold", "kind": "bar", "labels": ["May", "June"]}
    cards = [chart | {"series": [{"name": "Hats", "values": [3, 5]}]}]
    cards.append({"type": "diagram", "title": "Returns", "source": "flowchart LR\n Ask --> Refund"})
    source = events.Source(base="shop", document="returns.md", place="Returns", excerpt="Within 30 days.")
    timeline = {
        2: events.AgentSaid(reply="a", agent="clerk", text="Hello, how can", interrupted=True),
        10: events.UserSaid(id="m", text="How are sales?", spoken=True),
        10.1: events.ToolsRequested(agent="clerk", calls=[look], seen=2),
        10.15: events.ToolChanged(call="c", name="sales", status="running"),
        10.4: events.ToolChanged(call="c", name="sales", status="done", result='{"sold": 8}', cards=cards),
        13: events.AgentSaid(reply="b", agent="clerk", text="Eight hats.", timing=timing, sources=[source]),
        14: events.Receipt(about=6, status="failed", cause="The user has blocked the bot"),
        15: events.HandedOff(agent="returns"),
        16: events.Failed(code="model_failed", message="The model did not answer."),
        17: events.Ended(reason="hung_up"),
    }
    log = [
        event.model_copy(update={"seq": seq, "at": began + timedelta(seconds=seconds)})
        for seq, (seconds, event) in enumerate(timeline.items(), 1)
    ]
    (calls := Path(folder, "recordings", "default", session)).mkdir(parents=True)
    with wave.open(str(calls / f"{began.timestamp() * 1000:.0f}-4000000000.wav"), "wb") as sound:
        sound.setparams((2, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(17 * 8000 * 4))
    with sa.create_engine(f"sqlite:///{folder}/console.db", poolclass=sa.NullPool).begin() as db:
        write_events(db, "default", session, log)


def test_a_call_shows_its_tools_its_failures_and_its_latency_and_is_played_from_a_turn(host, host_process, visit, shop):
    session = converse(host, shop, phone="+15550101")
    write_a_call(next(each for each in host_process.args if isinstance(each, Path)), session)
    tab = visit(f"/conversations/{session}", role="editor")
    log = tab.page.get_by_role("log")

    said = "Interrupted.*Not delivered: The user has blocked.*Handed off to returns.*did not answer.*hung up"
    expect(log).to_contain_text(re.compile(said, re.DOTALL))
    expect(log.get_by_role("img", name="Hats sold").locator("canvas")).to_be_visible()
    expect(log.get_by_role("img", name="Returns").locator("svg")).to_contain_text("Refund")
    log.get_by_text("sales", exact=True).click()
    log.get_by_text("1 source").click()
    expect(log.get_by_text("Within 30 days.")).to_be_visible()
    expect(log).to_contain_text(re.compile('year2026.*"sold": 8', re.DOTALL))
    expect(log).not_to_contain_text("unshown")
    expect(tab.button("Take over")).to_have_count(0)

    tab.button("Play from here").last.click()
    expect(audio := tab.page.locator("audio")).to_have_js_property("paused", False)
    expect(audio).to_have_js_property("duration", 17)
    assert audio.evaluate("audio => audio.currentTime") > 10.3
    tab.screenshot("conversation-call")
    show(tab, "Latency")
    spans = ["Recognition180 ms", "End of turn300 ms", "sales250 ms", "First token640 ms", "First audio130 ms"]
    expect(tab.page.get_by_role("figure").get_by_role("listitem")).to_contain_text(spans)
    expect(tab.page.get_by_role("figure")).to_contain_text("950 ms to first audio")
    tab.screenshot("conversation-latency")

    tab.button("Delete the conversation").click()
    tab.button("Delete").click()
    expect(tab.heading("No conversation is open")).to_be_visible()
    host.api("GET", f"/sessions/{session}", status=404)


def test_on_a_phone_a_viewer_sees_a_conversation_arrive_and_can_change_nothing(host, visit, shop):
    host.answers("refund", {"refund": {"order": "7"}})
    tab = visit(f"/conversations?app={shop}", role="viewer", **PHONE)
    expect(tab.heading("None like that")).to_be_visible()

    session = converse(host, shop, "A refund, please", name="Ann")
    expect(rows_of(tab)).to_contain_text("Needs a person")
    tab.screenshot("conversations-phone")
    rows_of(tab).click()

    expect(tab.page.get_by_role("log")).to_contain_text("Refund order 7?")
    expect(tab.main.get_by_role("button")).to_have_count(0)
    tab.screenshot("conversation-phone")
    show(tab, "Details")
    expect(tab.main).to_contain_text("$0.003")
    host.api("DELETE", f"/sessions/{session}")
    expect(tab.heading("There is no such conversation")).to_be_visible()
