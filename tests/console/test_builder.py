"""The builder."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Annotated

from playwright.sync_api import expect

from antiphon.agents.app.definition import App
from antiphon.agents.app.fixed_steps import Fixed
from antiphon.agents.app.forms import Kind, form, leads
from antiphon.agents.app.steps import Step
from antiphon.server.api.palette import palette_of
from tests.browser.visitor import HOSTILE
from tests.console.building import Builder, build_card_desk
from tests.console.desk import make_app
from tests.console.user import MODEL, TOOLS

CRM = """
import socket, uvicorn
from mcp.server.mcpserver import MCPServer

server = MCPServer("crm", log_level="CRITICAL")
server.tool("find_contact", description="Find a customer by name")(lambda: "Found.")
server.tool("delete_contact", description="Delete a customer")(lambda: "Deleted.")
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical", ws="none")).run([listener])
"""


def published(host, name):
    return host.api("GET", f"/apps/{name}")["definition"]


def test_two_agents_with_a_handoff_and_a_confirmed_tool_are_built_tried_and_published(host, visit):
    make_app(host, "card_desk")
    host.answers("lost", {"transfer_to_cards": {}})
    host.answers("You are now `cards`", {"block_card": {"last4": "1234"}})
    host.answers('"done"', "It is blocked.")
    builder = Builder(tab := visit("/apps/card_desk/build"))

    build_card_desk(builder, "clerk")
    tab.button("Test").click()
    builder.say("I have lost my card")
    expect(builder.node("block_card").locator("[data-trail=active]")).to_be_visible()
    tab.screenshot("builder")
    tab.button("Approve").click()
    expect(builder.chat).to_contain_text("It is blocked.")
    expect(builder.node("cards").locator("[data-trail=active]")).to_be_visible()
    assert list(published(host, "card_desk")["agents"]) == ["clerk"]
    tab.button("Close the test").click()
    builder.publish("A desk for cards")

    definition = published(host, "card_desk")
    assert definition["agents"] == {
        "reception": {"dialogue": True, "goal": "Find out what the customer needs", "handoffs": ["cards"]},
        "cards": {"dialogue": True, "goal": "Block lost cards", "tools": ["block_card"]},
    }
    assert definition["tools"]["block_card"] == {
        "description": "Block a lost card",
        "http": {"url": f"{TOOLS}/block", "method": "POST"},
        "parameters": {"type": "object", "properties": {"last4": {"type": "string"}}, "required": ["last4"]},
        "confirm": {"by": "operator", "text": "Block the card ending {{ args.last4 }}?"},
    }
    assert host.api("GET", "/apps/card_desk/versions")["versions"][0]["note"] == "A desk for cards"
    tab.assert_accessible()
    host.api("DELETE", "/apps/card_desk")


def test_a_flow_is_rewired_by_mouse_and_by_keys_and_a_mistake_leads_to_its_field(host, visit):
    make_app(host, "rewired", agents={"clerk": {"next": "bye"}}, steps={"bye": {"say": HOSTILE}})
    builder = Builder(tab := visit("/apps/rewired/build"))
    keys = tab.page.keyboard

    tab.button("End").drag_to(builder.canvas, target_position={"x": 500, "y": 650})
    tab.button("Show all").click()
    old_end = builder.edge("agents/clerk", "next", "steps/bye").locator(".react-flow__edgeupdater-target")
    builder.drag(old_end, builder.node("end"))
    builder.edge("agents/clerk", "next", "steps/end").dispatch_event("click")
    keys.press("Delete")
    expect(builder.canvas.locator(".react-flow__edge")).to_have_count(1)
    keys.press("Control+z")
    keys.press("Control+z")
    expect(builder.edge("agents/clerk", "next", "steps/bye")).to_be_attached()

    tab.button("Next: add to bye").press("Enter")
    keys.type("loop\n")
    expect(builder.field("Name")).to_be_focused()
    keys.type("each\n")
    keys.press("Escape")
    expect(builder.node("each").get_by_role("img", name="1 error")).to_be_visible()
    tab.button("Publish").press("Enter")
    tab.dialog.get_by_role("button", name="each › Each time").press("Enter")
    expect(builder.field("Each time")).to_be_focused()
    expect(builder.field("Each time")).to_have_accessible_description("This is needed.")
    keys.type("end")
    builder.node("end").press("Enter")
    builder.node("end").press("ArrowDown")
    builder.publish()

    app = host.api("GET", "/apps/rewired")
    assert app["definition"]["steps"]["bye"] == {"say": HOSTILE, "next": "each"}
    assert app["definition"]["steps"]["each"]["do"] == "end"
    assert app["layout"]["positions"].keys() == {"start", "agents/clerk", "steps/bye", "steps/each", "steps/end"}
    host.api("DELETE", "/apps/rewired")


def test_unpublished_work_outlasts_a_reload_and_a_colleagues_version_and_an_old_one_is_restored(host, visit):
    first = make_app(host, "shared")
    builder = Builder(tab := visit("/apps/shared/build?step=clerk"))
    builder.field("Goal").press_sequentially("Oops")
    tab.button("Undo").click()
    expect(builder.field("Goal")).to_have_value("")
    builder.field("Goal").fill("Sell bicycles")
    tab.button("Settings").click()
    tab.button("Models").click()
    tab.field("API key").fill("sk-typed-here")
    assert "sk-typed-here" not in tab.page.evaluate("JSON.stringify(localStorage)")

    tab.page.reload()
    expect(builder.field("Goal")).to_have_value("Sell bicycles")
    host.api("PUT", "/apps/shared", {"definition": first | {"greeting": "Good day"}})
    builder.publish()
    expect(tab.main).to_contain_text("Version 2 was published while you were editing")
    builder.publish()
    definition = published(host, "shared")
    assert (definition["greeting"], definition["agents"]["clerk"]["goal"]) == ("Good day", "Sell bicycles")
    variable = re.fullmatch(r"\$\{(\w+)\}", definition["models"]["default"]["api_key"])
    assert variable

    tab.button("Versions").click()
    tab.field("Compare with").select_option("1")
    expect(tab.dialog.locator("ins")).to_contain_text(["Sell bicycles", "Good day"])
    with tab.page.expect_download() as saving:
        tab.button("Export YAML").click()
    assert "goal: Sell bicycles" in Path(saving.value.path()).read_text()
    tab.dialog.get_by_role("button", name="Version 1").click()
    tab.button("Restore").click()
    tab.page.get_by_role("dialog", name="Restore version 1?").get_by_role("button", name="Restore").click()
    expect(builder.field("Goal")).to_have_value("")
    assert published(host, "shared") == first
    host.api("DELETE", "/apps/shared")
    host.api("DELETE", f"/variables/{variable[1]}")


def test_an_mcp_servers_functions_are_ticked_and_a_viewer_can_only_look(host, visit, network):
    make_app(host, "served")
    with subprocess.Popen([*network, sys.executable, "-c", CRM], stdout=subprocess.PIPE, text=True) as crm:
        try:
            builder = Builder(tab := visit("/apps/served/build?step=clerk"))
            builder.add("MCP server", "crm")
            builder.field("URL").fill(f"http://127.0.0.1:{int(crm.stdout.readline())}/mcp")
            tab.button("List its functions").click()
            builder.field("delete_contact").uncheck()
            builder.field("The user").check()
            builder.publish()
        finally:
            crm.kill()
    definition = published(host, "served")
    assert definition["agents"]["clerk"]["tools"] == ["crm"]
    assert (definition["tools"]["crm"]["allow"], definition["tools"]["crm"]["confirm"]) == (["find_contact"], True)

    viewer = Builder(tab := visit("/apps/served/build?tool=crm", role="viewer"))
    expect(viewer.field("find_contact")).to_be_disabled()
    viewer.node("crm").press("Delete")
    expect(viewer.node("crm")).to_contain_text("The user confirms")
    expect(viewer.palette.or_(tab.button("Publish"))).to_have_count(0)
    host.api("DELETE", "/apps/served")


def test_a_change_that_the_apps_file_has_overruled_is_shown(host, visit, tmp_path):
    def start_with(goal):
        (file := tmp_path / "app.yaml").write_text(
            f"name: filed\nmodels: {{default: {MODEL}}}\nagents: {{clerk: {goal}}}"
        )
        return host.start_other(tmp_path, file)

    builder = Builder(tab := visit("/apps/filed/build?step=clerk", server=start_with({"goal": "Sell"})))
    builder.field("Goal").fill("Mend")
    builder.publish()
    start_with({"goal": "Rent"})
    tab.page.reload()

    tab.button("Show").click()
    expect(tab.row("clerk › Goal")).to_contain_text("MendRent")
    tab.button("Mark as seen").click()
    expect(tab.main).not_to_contain_text("overruled")


class Toss(Step):
    model_config = form(kinds=[Kind("Toss a coin", "Leaves it to chance.", "shuffle", {"toss": 0.5})])

    toss: float
    heads: Annotated[str | None, leads("branch")] = None


class AppWithToss(App):
    steps: dict[str, Fixed | Toss] = {}


def test_a_step_type_that_is_new_in_python_has_a_place_in_the_palette_a_handle_and_a_form(host, visit):
    make_app(host, "tossed")
    served = palette_of(AppWithToss).model_dump(mode="json")
    tab = visit("/apps/tossed/build", before=lambda page: page.route("**/palette", lambda at: at.fulfill(json=served)))

    (builder := Builder(tab)).add("Toss a coin", "coin")
    builder.connect("coin", "heads", "clerk")

    expect(builder.field("Heads")).to_have_value("clerk")
    expect(builder.field("Toss")).to_have_value("0.5")
    host.api("DELETE", "/apps/tossed")
