"""The approvals' inbox and its history."""

import re

import jwt
from playwright.sync_api import expect

from tests.console.desk import approve_from_inbox, card_of, converse, make_shop, remove_shop

LONG = 2**53 + 1


def test_an_operator_decides_from_the_inbox_where_nothing_moves_and_reads_the_signed_record(host, visit):
    make_shop(host, "refunds")
    tab = visit("/approvals", role="operator")
    expect(tab.heading("Nothing is waiting")).to_be_visible()
    tab.screenshot("approvals-empty")
    for order in "123":
        host.answers(f"number {order}", {"refund": {"order": order, "amount": LONG}})
        converse(host, "refunds", f"Refund number {order}", name=f"Customer {order}")
    first, second, third = (card_of(tab, f"Refund order {order}?") for order in "123")
    expect(third).to_contain_text(re.compile(f'Conversation with Customer 3order"3"amount{LONG}.*expires in'))
    place = third.bounding_box()

    approve_from_inbox(tab, "Refund order 1?")
    expect(first).to_contain_text("Approved by operator@example.com")

    def after_someone_else(route):
        host.api("POST", route.request.url.split("/api/v1")[1], {"approve": True, "operator": "night shift"})
        route.continue_()

    tab.page.route("**/approvals/call_*", after_someone_else, times=1)
    second.get_by_role("button", name="Refuse").dblclick()
    expect(tab.toasts).to_have_text("night shift had already approved it.")
    expect(second).to_contain_text("Approved by night shift")
    assert third.bounding_box() == place
    tab.screenshot("approvals")
    tab.assert_accessible()

    third.get_by_role("link").click()
    tab.button("Refuse").click()
    expect(tab.page.get_by_role("log")).to_contain_text("Refused by operator@example.com")

    tab.go("/approvals?tab=history&app=refunds")
    decisions = ["order 3.*Refused by operator", "order 2.*Approved by night shift", "order 1.*Approved by operator"]
    expect(tab.row("Refund order")).to_have_text([re.compile(each) for each in decisions])
    tab.screenshot("approvals-history")
    tab.button("Refund order 1?").click()
    claims = jwt.decode(tab.dialog.locator("pre").inner_text(), options={"verify_signature": False})
    assert (claims["sub"], claims["arguments"]) == ("operator@example.com", {"order": "1", "amount": LONG})
    tab.screenshot("approvals-record")
    remove_shop(host, "refunds")
