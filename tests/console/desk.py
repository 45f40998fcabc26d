"""Apps to try the console on, and what an operator does in the console."""

from playwright.sync_api import expect

from tests.console.user import MODEL, TOOLS

ORDER = {"type": "object", "properties": {"order": {"type": "string"}, "amount": {"type": "number"}}}
REFUND = {
    "description": "Refund an order",
    "http": {"url": f"{TOOLS}/refund", "method": "POST"},
    "parameters": ORDER,
    "confirm": {"text": "Refund order {{ args.order }}?", "by": "operator"},
}
PRICED = MODEL | {"price": {"input": "2", "output": "10"}}


def make_app(host, name, **more):
    definition = {"name": name, "models": {"default": MODEL}, "agents": {"clerk": {"dialogue": True}}} | more
    host.api("POST", "/apps", {"definition": definition})
    return definition


def make_shop(host, name, **settings):
    clerk = {"dialogue": True, "tools": ["refund", "hand_to_operator"]}
    own = {"models": {"default": PRICED}, "agents": {"clerk": clerk}, "tools": {"refund": REFUND}}
    make_app(host, name, **own | settings)


def converse(host, app, *texts, **user):
    """Returns the new session's id."""
    session = host.api("POST", f"/apps/{app}/sessions", {"user": user})["id"]
    for text in texts:
        host.api("POST", f"/sessions/{session}/messages", {"text": text})
    return session


def remove_shop(host, name):
    for session in host.api("GET", f"/sessions?app={name}&limit=200")["sessions"]:
        host.api("DELETE", f"/sessions/{session['id']}")
    host.api("DELETE", f"/apps/{name}")


def card_of(tab, question):
    return tab.page.get_by_role("article").filter(has_text=question)


def approve_from_inbox(tab, question):
    """From any page with the sidebar. Returns the question's card, once it says that it has been approved."""
    tab.sidebar.get_by_role("link", name="Approvals").click()
    (card := card_of(tab, question)).get_by_role("button", name="Approve").click()
    expect(card).to_contain_text("Approved by")
    return card
