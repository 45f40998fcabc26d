"""The console's frame: how it is served, and what its sidebar shows to whom."""

from playwright.sync_api import expect

from tests.console.host import OPERATOR_KEY
from tests.console.user import MODEL, TOOLS, URL


def test_an_operators_key_leads_only_to_its_pages_and_counts_the_approvals_that_wait(host, visit):
    refund = {
        "description": "Refund",
        "http": {"url": f"{TOOLS}/refund"},
        "confirm": {"text": "Pay?", "by": "operator"},
    }
    app = {"name": "till", "models": {"default": MODEL}, "agents": {"clerk": {"tools": ["refund"]}}}
    host.api("POST", "/apps", {"definition": app | {"tools": {"refund": refund}}})
    host.answers("money back", {"refund": {}})
    session = host.api("POST", "/apps/till/sessions", {})["id"]
    host.api("POST", f"/sessions/{session}/messages", {"text": "My money back, please"})
    waiting = len(host.api("GET", "/approvals")["approvals"])

    tab = visit("/variables", key=OPERATOR_KEY)

    expect(tab.heading("Your role does not allow this page")).to_be_visible()
    expect(tab.sidebar.get_by_role("link")).to_have_text(["Conversations", f"Approvals{waiting} waiting", "Runs"])
    expect(tab.go("/apps/%").heading("There is no such page")).to_be_visible()
    answer = tab.page.goto(f"{URL}/console")
    assert (answer.url, "frame-ancestors 'none'" in answer.headers["content-security-policy"]) == (
        f"{URL}/console/",
        True,
    )
    host.api("DELETE", f"/sessions/{session}")
    host.api("DELETE", "/apps/till")
