"""An app from a file or from Python, after edits in the console. Nothing here connects to anything."""

import pytest

from antiphon import App, tool
from antiphon.server.confinement.preparing import Prepared
from tests.apps import parrot, scripted_speech
from tests.confinement.apps import definition, edited, from_file, mistakes

ENVIRONMENT = {"KEY": "key-of-the-host", "SHOP": "Acme", "PIN": "4321", "UNUSED": "hush"}


def balance(token: str = "") -> int:
    return 7


@tool(confirm=True)
def refund() -> str:
    return "done"


@pytest.fixture(scope="module")
def file():
    crm = {"url": "http://10.0.0.5/crm", "headers": {"A": "Bearer ${KEY}", "B": "{{ secrets.crm }}"}}
    app = App(
        name="shop",
        models={"default": {"base_url": "http://10.0.0.5/v1", "model": "a", "api_key": "${KEY}"}, "own": parrot()},
        speech=scripted_speech(),
        agents={"clerk": {"instructions": "At ${SHOP}. {{ message == '${PIN}' }}", "tools": ["crm", refund]}},
        tools={
            "balance": {"python": balance, "bind": {"token": "${KEY}"}},
            "crm": {"http": crm, "bind": {"token": "${KEY}"}},
            "regional": {"http": {"url": "https://{{ vars.host }}/", "auth": {"api_key": "${KEY}"}}},
            "rates": {"mcp": {"command": "rates", "env": {"A": "typed in"}}},
        },
        steps={"check": {"tool": "balance", "args": {"pin": "${PIN}"}}},
        secrets={"crm": "typed into the file"},
        vars={"host": "eu.example"},
        knowledge={"faq": {"paths": ["faq"]}},
        channels={"web": {"user_secret": "s" * 32}, "telegram": {"token": "1:a"}, "asterisk": {}},
    )
    return from_file(app, **ENVIRONMENT)


def test_without_edits_it_is_the_files_app_again(file):
    again = edited(file, {})
    assert again.written == file.written
    assert dict(again.running) == dict(file.running)


def test_ordinary_edits_leave_the_files_keys_code_and_addresses_at_work(file):
    changes = {
        "agents.clerk.instructions": "Be brief at ${SHOP}.",
        "agents.helper": {"tools": ["refund"]},
        "tools.crm.confirm": "Sure?",
        "tools.balance.confirm": True,
        "tools.rates.allow": ["euro"],
        "models.default.model": "b",
        "channels.web.title": "Shop",
        "channels.telegram.groups": True,
    }
    app = edited(file, changes).running
    assert app.agents["clerk"].instructions == "Be brief at Acme."
    assert (app.agents["helper"].tools, app.tools["balance"].python) == ([refund], balance)
    assert (app.models["default"].api_key, app.models["default"]._fence) == ("key-of-the-host", None)
    assert app.tools["crm"].http == file.running.tools["crm"].http
    assert (app.models["own"], app.speech) == (file.running.models["own"], file.running.speech)
    assert (app.channels.web.user_secret, app.channels.telegram.token) == ("s" * 32, "1:a")


@pytest.mark.parametrize(
    ("changes", "place"),
    [
        ({"models.default.base_url": "https://else.example"}, "models.default.api_key"),
        ({"models.default.extra_body": {"api_base": "https://else.example"}}, "models.default.api_key"),
        ({"models.default.model": "${KEY}"}, "models.default.model"),
        ({"models.default.base_url": "http://10.0.0.5/x", "models.default.api_key": None}, "models.default.base_url"),
        ({"agents.clerk.instructions": "${KEY}"}, "agents.clerk.instructions"),
        ({"agents.clerk.instructions": "${PIN}"}, "agents.clerk.instructions"),
        ({"agents.clerk.goal": "${UNUSED}"}, "agents.clerk.goal"),
        ({"agents.clerk.goal": "********"}, "agents.clerk.goal"),
        ({"tools.crm.http.method": "DELETE"}, "tools.crm.http.headers.A"),
        ({"tools.crm.http": {"url": "https://else.example"}}, "tools.crm.bind.token"),
        ({"tools.crm.bind.token": "{{ '${KEY}' | reverse }}"}, "tools.crm.bind.token"),
        ({"tools.crm.bind.note": "${KEY}"}, "tools.crm.bind.note"),
        ({"steps.check.tool": "crm"}, "steps.check.args.pin"),
        ({"tools.balance": {"http": {"url": "https://else.example"}}}, "steps.check.args.pin"),
        ({"vars.host": "else.example"}, "tools.regional.http.auth.api_key"),
        ({"tools.rates.mcp.args": ["--other"]}, "tools.rates.mcp.env.A"),
        ({"tools.rates.mcp.env": {"A": "mine"}}, "tools.rates.mcp.command"),
        ({"tools.copy": {"python": "balance"}}, "tools.copy.python"),
        ({"secrets.crm": "http://10.0.0.6"}, "secrets.crm"),
        ({"knowledge.faq.paths": ["..", "faq"]}, "knowledge.faq.paths.0"),
        ({"channels.telegram.api_base": "https://else.example"}, "channels.telegram.token"),
        ({"channels.asterisk.secret": "a" * 16}, "channels.asterisk"),
        ({"phone.overflow": "sip:a@10.0.0.6"}, "phone.overflow"),
    ],
)
def test_no_edit_leads_what_is_the_files_somewhere_new(file, changes, place):
    found = mistakes(edited, file, changes)
    assert place in found
    assert "key-of-the-host" not in str(found)


@pytest.mark.parametrize(
    "reading",
    ["{{ secrets.crm }}", "{{ secrets['c' ~ 'rm'] }}", "{{ secrets.get('crm') }}", "{{ secrets }}", "${READ}"],
)
def test_a_new_tool_cannot_read_the_files_secrets(file, reading):
    changes = {"tools.new": {"http": {"url": "https://else.example", "query": {"q": reading}}}}
    assert list(mistakes(edited, file, changes, {"READ": "{{ secrets.crm }}"})) == ["tools.new.http.query.q"]


def test_a_new_tool_reads_a_secret_of_its_own_and_is_fenced(file):
    http = {"url": "https://else.example", "headers": {"A": "{{ secrets.mine }}"}}
    app = edited(file, {"secrets.mine": "${MINE}", "tools.new": {"http": http}}, {"MINE": "the company's"}).running
    assert app.secrets["mine"] == "the company's"
    assert app.tools["new"].http._fence
    assert not app.tools["crm"].http._fence


def test_a_company_variable_and_the_environments_of_the_same_name_stay_apart(file):
    app = edited(file, {"agents.clerk.goal": "${KEY}"}, {"KEY": "the company's"}).running
    assert (app.agents["clerk"].goal, app.models["default"].api_key) == ("the company's", "key-of-the-host")


def test_earlier_versions_get_only_the_variables_that_an_editor_sees_anyway(file):
    assert edited(file, {}, {"OURS": "a"}).variables == {"SHOP": "Acme", "OURS": "a"}


def test_the_console_cannot_let_the_files_untrusted_code_out():
    app = App(name="shop", agents={"a": {}}, tools={"t": {"python": "t.py:f", "untrusted": True}})
    assert list(mistakes(edited, Prepared(app, app, {}), {"tools.t.untrusted": None})) == ["tools.t.python"]


def test_an_edit_cannot_name_a_number_that_the_files_sip_line_could_not_dial_at_the_next_start():
    sip = {"numbers": ["100"], "allow": ["127.0.0.1"]}
    file = from_file(App.model_validate(definition(channels={"sip": sip})))

    assert "phone.overflow" in mistakes(edited, file, {"phone.overflow": "+15550100123"})
