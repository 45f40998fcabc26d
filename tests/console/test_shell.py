"""The console's frame: how it is served, and what its sidebar shows to whom."""

from playwright.sync_api import expect

from tests.console.user import MODEL, TOOLS, URL


def test_a_viewer_is_offered_no_way_to_change_anything_and_sees_how_many_approvals_wait(host, visit):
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

    tab = visit("/store", role="viewer")

    expect(tab.heading("Your role does not allow this page")).to_be_visible()
    pages = ["Apps", "Knowledge", "Tools", "Variables", "Conversations", f"Approvals{waiting} waiting", "Runs", "Usage"]
    expect(tab.sidebar.get_by_role("link")).to_have_text(pages)
    expect(tab.go("/apps/%").heading("There is no such page")).to_be_visible()
    answer = tab.page.goto(f"{URL}/console")
    assert answer.url == f"{URL}/console/"
    assert "frame-ancestors 'none'" in answer.headers["content-security-policy"]
    expect(tab.link("till")).to_be_visible()
    expect(tab.main.get_by_role("button")).to_have_count(0)
    host.api("DELETE", f"/sessions/{session}")
    host.api("DELETE", "/apps/till")
