"""What a user does in the builder."""

from playwright.sync_api import expect

from tests.console.user import TOOLS


class Builder:
    def __init__(self, tab):
        self.tab, self.page = tab, tab.page
        self.canvas = tab.page.get_by_role("region", name="Canvas")
        self.palette = tab.page.get_by_role("region", name="Palette")
        self.panel = tab.page.get_by_role("region", name="Settings of the node")
        self.chat = tab.page.get_by_role("region", name="Test")

    def node(self, name):
        return self.canvas.locator(f'.react-flow__node[data-id$="/{name}"]')

    def edge(self, source, handle, target):
        return self.canvas.locator(f'.react-flow__edge[data-id="{source} {handle} {target}"]')

    def select(self, name):
        self.node(name).locator("strong").click()
        expect(self.field("Name")).to_have_value(name)

    def field(self, label):
        return self.panel.get_by_label(label, exact=True)

    def name(self, name):
        self.field("Name").fill(name)
        self.field("Name").press("Enter")
        expect(self.node(name)).to_be_visible()

    def add(self, kind, name):
        self.palette.get_by_role("button", name=kind, exact=True).click()
        self.name(name)

    def drag(self, source, target):
        source.hover()
        self.page.mouse.down()
        box = target.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
        self.page.mouse.up()

    def connect(self, source, handle, target):
        self.tab.button("Show all").click()
        self.drag(self.node(source).locator(f'[data-handleid="{handle}"]'), self.node(target))

    def wait_for_check(self):
        expect(self.page.locator(".builder:not([data-checking])")).to_be_attached()

    def publish(self, note=""):
        self.wait_for_check()
        self.tab.button("Publish").click()
        self.tab.field("Note").fill(note)
        self.tab.button("Publish").click()
        expect(self.tab.dialog).to_be_hidden()

    def say(self, text):
        self.chat.get_by_role("textbox").fill(text)
        self.chat.get_by_role("textbox").press("Enter")


def build_card_desk(builder, first_agent):
    """Makes that agent `reception`, which hands off to `cards`, whose `block_card(last4)` an operator confirms."""
    builder.select(first_agent)
    builder.name("reception")
    builder.field("Goal").fill("Find out what the customer needs")

    builder.add("Agent", "cards")
    builder.field("Goal").fill("Block lost cards")
    builder.connect("reception", "handoffs", "cards")
    expect(builder.edge("agents/reception", "handoffs", "agents/cards")).to_be_attached()

    builder.tab.button("Tools and knowledge: add to cards").click()
    builder.tab.button("HTTP tool").click()
    builder.name("block_card")
    builder.field("Description").fill("Block a lost card")
    builder.field("URL").fill(f"{TOOLS}/block")
    builder.field("Method").select_option("POST")
    builder.tab.button("Add a field").click()
    builder.field("Field's name").fill("last4")
    builder.field("An operator").check()
    builder.field("Question").fill("Block the card ending ?")
    builder.field("Question").press("ArrowLeft")
    builder.panel.locator('[data-path$="confirm"]').get_by_role("button", name="Insert a value").click()
    builder.tab.button("args.last4").click()
    expect(builder.node("block_card")).to_contain_text("An operator confirms")
