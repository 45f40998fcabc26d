"""The pages of apps, the Store, knowledge, tools and variables."""

import re
import sys

from playwright.sync_api import expect

from tests.browser.visitor import HOSTILE, PHONE
from tests.console.desk import make_app
from tests.console.user import MODEL, TOOLS, URL

CRM = """
from mcp.server.mcpserver import MCPServer

server = MCPServer("crm")
server.tool("find_contact", description="Find a customer by name")(lambda: "Found.")
server.tool("delete_contact", description="Delete a customer")(lambda: "Deleted.")
server.run()
"""
BANK = f"""
name: bank
models: {{default: {MODEL}}}
channels: {{web: {{origins: [https://bank.example]}}}}
agents: {{clerk: {{tools: [balance, block_card, crm]}}}}
tools:
  balance: {{description: Read the balance, http: {{url: "{TOOLS}/balance"}}, read_only: true}}
  block_card: {{description: Block a lost card, http: {{url: "{TOOLS}/block"}}, confirm: {{text: Block, by: operator}}}}
  crm: {{mcp: {{command: "{sys.executable}", args: [crm.py]}}, allow: [find_contact], read_only: true}}
  archive: {{mcp: {{url: "{TOOLS}"}}, read_only: true}}
"""
DROP = """(zone, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
    zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def test_on_a_new_server_each_page_says_how_to_begin_and_an_app_is_imported_exported_and_deleted(host, visit, tmp_path):
    tab = visit(server=host.start_other(tmp_path))
    for page, things in {
        "Knowledge": "knowledge bases",
        "Tools": "tools",
        "Variables": "variables",
        "Apps": "apps",
    }.items():
        tab.sidebar.get_by_role("link", name=page).click()
        expect(tab.heading(f"No {things} yet")).to_be_visible()
        tab.screenshot(f"{page.lower()}-empty")

    tab.button("Import").click()
    tab.field("Or paste it").fill("name: desk\nagents:\n  clerk: {gaol: Help}\n")
    tab.button("Import").click()
    expect(tab.dialog.get_by_role("alert")).to_contain_text(re.compile("app.yaml:3: .*goal"))
    tab.screenshot("apps-import")
    with tab.page.expect_event("dialog") as asked:
        tab.page.once("dialog", lambda question: question.dismiss())
        tab.page.keyboard.press("Escape")
    assert asked.value.message == "What you have typed will be lost."
    (file := tmp_path / "desk.yaml").write_text("greeting: Привет", "cp1251")
    tab.field("Choose an app file").set_input_files(file)
    expect(tab.page.get_by_text("desk.yaml is not text in UTF-8")).to_be_visible()
    file.write_text(f"name: desk\nmodels: {{default: {MODEL}}}\nagents: {{clerk: {{goal: Help}}}}")
    tab.field("Choose an app file").set_input_files(file)
    expect(tab.field("Or paste it")).to_have_value(file.read_text())
    tab.button("Import").click()

    tab.button("More").click()
    with tab.page.expect_download() as exported:
        tab.button("Export as YAML").click()
    assert (exported.value.suggested_filename, "goal: Help" in exported.value.path().read_text()) == ("desk.yaml", True)

    tab.button("More").click()
    tab.button("Delete").click()
    expect(tab.dialog).to_contain_text("Delete desk?")
    tab.button("Delete").click()
    expect(tab.heading("No apps yet")).to_be_visible()


def test_a_blank_app_keeps_its_key_as_a_secret_and_is_allowed_on_a_site(host, visit):
    tab = visit("/apps", permissions=["clipboard-read", "clipboard-write"])
    tab.button("New app").click()
    for label, text in {"Name": "front desk", "Endpoint": MODEL["base_url"], "Model": "any", "API key": "sk-1"}.items():
        tab.field(label).fill(text)
    tab.button("Create").click()
    expect(tab.field("Name")).to_have_accessible_description(re.compile("only Latin letters"))
    tab.screenshot("apps-new")
    tab.field("A million tokens in").fill("0.15")
    tab.field("A million tokens out").fill("0.6")
    tab.field("Name").fill("front-desk")
    tab.field("Name").press("Enter")
    expect(tab.page).to_have_url(f"{URL}/console/#/apps/front-desk/build")

    made = host.api("GET", "/apps/front-desk")["definition"]
    host.api("PUT", "/apps/front-desk", {"definition": made | {"vars": {"chat": 2**53 + 1}}})

    tab.go("/apps/front-desk").button("Copy the embed line").click()
    tab.field("Allow a site").fill("Shop.example/contact")
    tab.button("Allow").click()

    expect(tab.field("Allowed sites")).to_have_text("https://shop.example")
    line = f'<script src="{URL}/widget.js" data-app="front-desk" async></script>'
    assert tab.page.evaluate("navigator.clipboard.readText()") == line
    definition = host.api("GET", "/apps/front-desk")["definition"]
    assert definition["channels"] == {"web": {"origins": ["https://shop.example"]}}
    assert definition["models"]["default"]["api_key"] == "${FRONT_DESK_DEFAULT_API_KEY}"
    assert definition["models"]["default"]["price"] == {"input": "0.15", "output": "0.6"}
    assert definition["vars"] == {"chat": 2**53 + 1}
    tab.assert_accessible()
    tab.screenshot("app")
    tab.link("Add a channel").click()
    expect(tab.dialog.get_by_role("group", name="Channels").first).to_contain_text("Telegram")
    tab.button("Models").click()
    expect(tab.field("API key")).to_have_value("${FRONT_DESK_DEFAULT_API_KEY}")
    expect(tab.button("FRONT_DESK_DEFAULT_API_KEY")).to_be_hidden()
    host.api("DELETE", "/apps/front-desk")
    host.api("DELETE", "/variables/FRONT_DESK_DEFAULT_API_KEY")


def test_a_files_app_shows_its_tools_and_where_its_file_overruled_the_console(host, visit, tmp_path):
    (file := tmp_path / "bank.yaml").write_text(BANK.partition("agents:")[0] + "agents: {clerk: {}}")
    tab = visit("/apps/bank", server=host.start_other(tmp_path, file))
    tab.field("Allow a site").fill("https://console.example")
    tab.button("Allow").click()
    expect(tab.field("Allowed sites")).to_contain_text("console.example")

    file.write_text(BANK.replace("bank.example", "file.example"))
    (tmp_path / "crm.py").write_text(CRM)
    host.start_other(tmp_path, file)
    tab.link("Apps").first.click()
    expect(tab.main.get_by_role("article")).to_contain_text("1 conflict")
    tab.screenshot("apps")
    tab.link("bank").click()
    expect(tab.row("Channels › Web")).to_contain_text(re.compile("console.example.*file.example", re.S))
    tab.screenshot("app-conflict")
    tab.button("Mark as seen").click()
    expect(tab.heading("Conflicts with its file")).to_be_hidden()

    tab.go("/tools")
    expect(tab.row("block_card")).to_contain_text(re.compile("clerk.*An operator confirms"))
    expect(tab.link("Edit block_card of bank")).to_have_attribute("href", "#/apps/bank/build?tool=block_card")
    tab.main.get_by_text("1 of 2 functions allowed").click()
    expect(tab.main.get_by_role("listitem").filter(has=tab.page.get_by_label("Not allowed"))).to_contain_text(
        "delete_contact"
    )
    expect(tab.main.locator("section", has=tab.heading("archive"))).to_contain_text("Not connected")
    tab.screenshot("tools")
    tab.field("Search tools").fill("lost")
    expect(tab.main.get_by_role("link", name="Edit")).to_have_count(1)


def test_a_wizard_asks_in_the_chosen_language_and_goes_back_to_an_answer_that_cannot_work(host, visit):
    tab = visit("/store")
    tab.field("Language").select_option(label="Русский")
    expect(tab.link("Тест для сотрудников")).to_be_visible()
    tab.screenshot("store")
    tab.link("Тест для сотрудников").click()
    tab.button("Next").click()
    tab.field("Сколько в нём вопросов?").fill("21")
    tab.button("Next").click()
    expect(tab.field("Сколько в нём вопросов?")).to_be_focused()
    expect(tab.main.get_by_role("alert")).to_have_text("This should be a whole number from 1 to 20.")
    tab.screenshot("wizard-details")
    tab.field("Сколько в нём вопросов?").fill("3")
    tab.button("Next").click()
    tab.main.get_by_role("radio", name="Slack").check()
    tab.field("Адрес входящего вебхука").fill(f"{TOOLS}/hook")
    tab.button("Next").click()
    tab.main.get_by_role("radio", name="OpenAI").check()
    tab.field("Адрес сервера модели").fill("http://127.0.0.2/v1")
    tab.field("Название модели на этом сервере").fill("any")
    tab.button("Create the app").click()
    expect(tab.field("Адрес сервера модели")).to_have_accessible_description(re.compile("a private address"))
    tab.assert_accessible()
    tab.screenshot("wizard-model")
    tab.field("Адрес сервера модели").fill(MODEL["base_url"])
    tab.button("Create the app").click()

    expect(tab.heading("staff-quiz")).to_be_visible()
    app = host.api("GET", "/apps/staff-quiz")
    questions = app["definition"]["agents"]["author"]["output"]["properties"]["questions"]
    assert (app["status"], app["definition"]["language"], questions["maxItems"]) == ("running", "ru", 3)
    host.api("DELETE", "/apps/staff-quiz")
    for variable in ("MANAGER_WEBHOOK", "USER_SECRET"):
        host.api("DELETE", f"/variables/STAFF_QUIZ_{variable}")


def test_documents_are_dropped_into_a_new_knowledge_base_searched_and_deleted(host, visit):
    make_app(host, "library")
    tab = visit("/knowledge")
    tab.button("New knowledge base").click()
    tab.field("App").select_option("library")
    tab.dialog.get_by_role("radio", name="By words alone").check()
    tab.screenshot("knowledge-new")
    tab.button("Create").click()
    expect(tab.heading("No documents yet")).to_be_visible()
    tab.screenshot("base-empty")

    files = {"old.doc": "Not readable", "returns <b>.txt": f"A bicycle can be returned within 30 days. {HOSTILE}"}
    tab.page.locator(".drop-zone").evaluate(DROP, files)

    expect(tab.main.get_by_role("alert")).to_contain_text(re.compile("old.doc was not added.*save it as DOCX"))
    expect(tab.row("returns <b>.txt")).to_contain_text("Ready")
    tab.field("Question").fill("Can a bicycle be returned?")
    tab.button("Search").click()
    expect(tab.main.get_by_role("figure")).to_contain_text(f"within 30 days. {HOSTILE}")
    tab.assert_accessible()
    tab.screenshot("base")
    tab.button("Delete returns <b>.txt").click()
    tab.button("Delete").click()
    expect(tab.heading("No documents yet")).to_be_visible()
    assert host.api("GET", "/apps/library")["definition"]["agents"]["clerk"]["knowledge"] == ["documents"]

    tab.button("More").click()
    tab.button("Remove from library").click()
    tab.button("Remove").click()
    expect(tab.heading("Knowledge")).to_be_visible()
    assert host.api("GET", "/apps/library/knowledge") == {"bases": []}
    host.api("DELETE", "/apps/library")


def test_on_a_phone_a_secret_is_added_changed_and_deleted_and_never_shown(host, visit):
    tab = visit(**PHONE)
    tab.button("Pages").click()
    tab.link("Variables").click()
    tab.button("New variable").click()
    tab.field("Name").fill("CRM_KEY")
    tab.field("Value").fill("open sesame")
    tab.button("Save").click()
    expect(tab.row("CRM_KEY")).to_contain_text("Secret")
    assert "sesame" not in tab.page.content()

    tab.button("Change CRM_KEY").click()
    expect(tab.field("Value")).to_be_empty()
    tab.field("Secret").uncheck()
    tab.field("Value").fill("plain")
    tab.button("Save").click()
    expect(tab.row("CRM_KEY")).to_contain_text("plain")
    assert tab.page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    tab.screenshot("variables-phone")

    tab.button("Delete CRM_KEY").click()
    tab.button("Delete").click()
    expect(tab.row("CRM_KEY")).to_be_hidden()
    assert "CRM_KEY" not in [each["name"] for each in host.api("GET", "/variables")["variables"]]
