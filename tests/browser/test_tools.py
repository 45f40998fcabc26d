"""A person watches the agent's tools in the widget, and decides its confirmations."""

import json
import re

from playwright.sync_api import expect

from tests.browser.visitor import HOSTILE

ACCOUNT = 12345678901234567891
# As the server does after a call or an operator has cut a question off, and `prepare` has run again.
PUT_AGAIN = """window.WebSocket = class extends WebSocket {
    heard = this.addEventListener("message", ({data}) => {
        const frame = JSON.parse(data);
        const again = (text) => this.onmessage({data: JSON.stringify({...frame, seq: frame.seq + 1, text})});
        if (frame.type === "confirmation") window.putAgain = again;
    });
}"""


def test_steps_show_as_they_run_and_a_handoff_is_announced(visit, shop):
    shop.answers("order", {"find_order": {}, "break_down": {}})
    shop.answers("refund", {"transfer_to_returns_desk": {}})
    tab = visit().open()

    tab.send("My order")
    steps = tab.page.locator(".tool .step")
    expect(steps.first).to_have_text("Find orderRunning…")
    shop.go_on()
    expect(steps).to_have_text(["Find orderDone", "Break downFailed"])
    expect(tab.said).to_have_count(2)
    tab.send("A refund")

    expect(tab.page.locator(".handoff")).to_have_text("You are now talking to Returns desk")
    tab.assert_accessible()


def test_a_card_shows_exact_arguments_as_text_and_survives_reloads_before_and_after_its_yes(visit, shop):
    note = f"{HOSTILE}\u202e"
    shop.answers("gift", {"send_gift": {"note": note, "account": ACCOUNT}})
    tab = visit().open()
    tab.send("A gift")
    expect(tab.cards).to_contain_text(re.compile(r"Expires: .*\d:\d\d"))
    assert [(each["tool"], bool(each["call"])) for each in tab.told("confirmation")] == [("send_gift", True)]
    assert [bool(each["id"]) for each in tab.told("message")] == [True]

    tab.page.reload()
    expect(tab.cards.get_by_role("paragraph")).to_contain_text(f"Send {HOSTILE}")
    expect(tab.cards.get_by_role("definition")).to_have_text([json.dumps(note), str(ACCOUNT)])
    expect(tab.cards.locator("img, script, b")).to_have_count(0)
    assert tab.told("confirmation") == tab.told("message") == []
    tab.assert_accessible()
    tab.button("Confirm").click()
    expect(tab.reply).to_have_text(f"Sent to {ACCOUNT}.")

    tab.page.reload()
    expect(tab.cards.locator(".step")).to_have_text("Done")
    expect(tab.cards.get_by_role("button")).to_have_count(0)


def test_a_press_on_a_confirm_button_that_has_only_just_appeared_decides_nothing(visit, shop):
    shop.answers("gift", {"send_gift": {"note": "tea", "account": 2}})
    shop.answers("Sent to 2", {"send_gift": {"note": "gold", "account": 666}})
    tab = visit().open()
    tab.run("""({shadowRoot}) => new MutationObserver(() => {
        const confirm = shadowRoot.querySelector(".card .filled:not([lang])");
        if (confirm) Object.assign(confirm, {lang: "en"}).click();
    }).observe(shadowRoot, {childList: true, subtree: true})""")
    tab.send("A gift")

    tab.button("Confirm").click()
    tab.cards.nth(1).get_by_role("button", name="Decline").click()

    expect(tab.cards.locator(".step")).to_have_text(["Done", "Declined"])


def test_a_question_that_is_put_again_in_other_words_replaces_its_card(visit, shop):
    shop.answers("gift", {"send_gift": {"note": "tea", "account": 2}})
    tab = visit(before=PUT_AGAIN).open()
    tab.send("A gift")
    expect(tab.cards).to_contain_text("Send tea?")

    tab.page.evaluate("putAgain('Send more tea?')")

    expect(tab.cards).to_contain_text("Send more tea?")


def test_the_second_half_of_a_double_click_decides_nothing_and_an_operators_card_has_no_buttons(visit, shop):
    shop.answers("flowers", {"send_gift": {"note": "a bouquet", "account": 1}})
    shop.answers("cheaper", {"discount": {}})
    tab = visit().open()
    tab.send("Flowers")

    expect(tab.button("Confirm")).to_be_enabled()
    tab.button("Confirm").evaluate("button => button.dispatchEvent(new MouseEvent('click', {detail: 2}))")
    tab.button("Decline").click()
    expect(tab.reply).to_contain_text("the user refused")
    tab.send("Cheaper")

    expect(tab.cards.locator(".step")).to_have_text(["Declined", re.compile("^Waiting for an operator")])
    expect(tab.cards.get_by_role("button")).to_have_count(0)
