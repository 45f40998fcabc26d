"""From the first sign-in to the first cost, with nothing but a browser."""

from playwright.sync_api import expect

from tests.console.building import Builder, build_card_desk
from tests.console.desk import approve_from_inbox
from tests.console.user import MODEL, PASSWORD


def test_a_new_owner_builds_and_publishes_a_desk_approves_its_tool_and_sees_the_cost(host, visit, tmp_path):
    host.answers("lost", {"transfer_to_cards": {}})
    host.answers("You are now `cards`", {"block_card": {"last4": "1234"}})
    host.answers('"done"', "It is blocked.")
    server, _, link = host.order(["other with a provider", str(tmp_path)]).partition("/console/#")
    owner = visit(link, server=server, role=None)
    for label, text in {"E-mail": "owner@example.com", "Your name": "The Owner", "Password": PASSWORD}.items():
        owner.field(label).fill(text)
    owner.button("Set up").click()

    owner.button("New app").first.click()
    app = {"Name": "bank", "Endpoint": MODEL["base_url"], "Model": MODEL["model"]}
    for label, text in (app | {"A million tokens in": "100", "A million tokens out": "2000"}).items():
        owner.field(label).fill(text)
    owner.button("Create").click()
    build_card_desk(builder := Builder(owner), "assistant")
    builder.publish()

    (customer := visit(server=server, role=None).page).goto(f"{server}/apps/bank/")
    expect(customer.get_by_role("group", name="Conversation")).to_contain_text("Hello, how can I help?")
    customer.get_by_role("textbox").fill("I have lost my card")
    customer.get_by_role("textbox").press("Enter")
    approve_from_inbox(owner, "Block the card ending 1234?")
    expect(customer.get_by_role("group", name="Conversation")).to_contain_text("It is blocked.")

    owner.sidebar.get_by_role("link", name="Usage").click()
    expect(owner.row("scripted")).to_contain_text("3 requests, 3,000 tokens in, 300 out $0.90")
    owner.screenshot("journey-usage")
