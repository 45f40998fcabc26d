"""What an app that was made in the console may name. Nothing here connects to anything."""

import ipaddress

import pytest

from antiphon.agents.fence import is_public
from antiphon.server.confinement.allowed import Allowed
from tests.confinement.apps import made, mistakes
from tests.receiver import SECRET

MAIL = {"host": "imap.example.com", "username": "desk", "password": "word"}


def tool(**settings):
    return {"tools": {"t": settings}}


def database(url):
    return tool(builtin={"name": "sql_query", "url": url})


def test_it_sees_its_companys_variables_and_only_the_listed_ones_of_the_host(monkeypatch):
    monkeypatch.setenv("REGION", "north")
    monkeypatch.setenv("HOST_KEY", "hush")
    prepared = made({"greeting": "${SHOP}, ${REGION}, $${SHOP}"}, {"SHOP": "${HOST_KEY}"}, variables=["REGION"])
    assert prepared.running.greeting == "${HOST_KEY}, north, ${SHOP}"
    assert prepared.written.greeting == "${SHOP}, ${REGION}, $${SHOP}"
    assert prepared.variables.keys() == {"SHOP", "REGION"}

    present = mistakes(made, {"greeting": "${HOST_KEY}"})
    monkeypatch.delenv("HOST_KEY")
    assert present == mistakes(made, {"greeting": "${HOST_KEY}"})
    assert "`console.variables`" in present["greeting"]


@pytest.mark.parametrize(
    ("settings", "place", "advice"),
    [
        (tool(python="os:getcwd"), "tools.t.python", "list `os:getcwd` in `console.python`"),
        (
            tool(http={"url": "https://a.example"}, confirm=True, prepare="os:getcwd"),
            "tools.t.prepare",
            "console.python",
        ),
        (tool(mcp={"command": "npx", "args": ["a b"]}), "tools.t.mcp.command", "`npx 'a b'` in `console.commands`"),
        ({"knowledge": {"k": {"paths": "documents"}}}, "knowledge.k.paths.0", "console.paths"),
        (database("sqlite:///antiphon.db"), "tools.t.builtin.url", "console.paths"),
        (database("postgresql://u@%2Frun%2Fpostgresql/db"), "tools.t.builtin.url", "console.paths"),
        (database("postgresql://u@/db"), "tools.t.builtin.url", "one host"),
        (database("postgresql://db.example/db"), "tools.t.builtin.url", "a user"),
        (database("postgresql://u@a.example,b.example/db"), "tools.t.builtin.url", "one host"),
        (database("postgresql://u@a.example/db?host=10.0.0.5"), "tools.t.builtin.url", "`10.0.0.5:5432`"),
        (database("postgresql://u@a.example/db?hostaddr=10.0.0.5"), "tools.t.builtin.url", "`hostaddr`"),
        (database("postgresql://u@a.example/db?passfile=a"), "tools.t.builtin.url", "`passfile`"),
        (database("postgresql://u@a.example/db?sslrootcert=a"), "tools.t.builtin.url", "`sslrootcert`"),
        ({"triggers": {"m": {"imap": MAIL | {"ca_file": "ca.pem"}}}}, "triggers.m.imap.ca_file", "console.paths"),
        ({"triggers": {"m": {"imap": MAIL | {"host": "::1"}}}}, "triggers.m.imap.host", "`[::1]:993`"),
        ({"models": {"default": {"local": "some/model"}}}, "models.default.local", "console.models"),
        ({"speech": {"stt": {"fallback": {"model": "./w"}}}}, "speech.stt.fallback.model", "console.models"),
        ({"agents": {"a": {"speech": {"tts": {"voice": "v"}}}}}, "agents.a.speech.tts.voice", "console.models"),
        ({"knowledge": {"k": {"embeddings": {"local": "e"}}}}, "knowledge.k.embeddings.local", "console.models"),
        ({"pseudonymise": {"model": "some/tagger"}}, "pseudonymise.model", "console.models"),
        ({"channels": {"asterisk": {}}}, "channels.asterisk", "only the app's file"),
        ({"channels": {"sip": {"numbers": ["1"], "allow": ["192.0.2.1"]}}}, "channels.sip", "only the app's file"),
        (tool(http={"url": "http://${HOST}/{{ args.a }}"}), "tools.t.http.url", "`10.0.0.5:80` in `console.addresses`"),
        (tool(mcp={"url": "http://a.localhost:81"}), "tools.t.mcp.url", "console.addresses"),
        ({"webhook": {"url": "http://0x7f.1", "secret": SECRET}}, "webhook.url", "console.addresses"),
        ({"agents": {"a": {"output": {"pattern": "(?=a)"}}}}, "agents.a.output", "hold up the server"),
        ({"greeting": "{{ user.a }}" * 1100}, "greeting", "too many parts"),
        ({"triggers": {"t": {"schedule": "$${A}"}}}, "triggers.t.schedule", "cron"),
        ({"greeting": "{{ " + "(" * 500 + "1" + ")" * 500 + " }}"}, "greeting", "nested too deeply"),
        ({"secrets": {"key": "********"}}, "secrets.key", "enter the secret itself"),
    ],
)
def test_what_belongs_to_the_host_is_a_mistake_at_its_place(settings, place, advice):
    found = mistakes(made, settings, {"HOST": "10.0.0.5"})
    assert list(found) == [place]
    assert advice in found[place]


def test_public_services_and_the_default_models_need_no_listing():
    settings = database("postgresql://u:p@db.example/shop?sslmode=verify-full&sslrootcert=system") | {
        "models": {"default": {"base_url": "https://llm.example/v1", "model": "any"}},
        "speech": {"stt": {"model": "openai/whisper-small"}, "tts": {"voice": "ru_RU-denis-medium"}},
        "knowledge": {"uploads": {}},
        "pseudonymise": True,
        "triggers": {"mail": {"imap": MAIL}},
    }
    assert made(settings).running.models["default"].model == "any"


def test_python_is_imported_only_once_it_is_listed(tmp_path):
    file, mark = tmp_path / "tools.py", tmp_path / "imported"
    file.write_text(f"open({str(mark)!r}, 'w').close()\ndef price() -> int:\n    return 7\n")
    settings = tool(python=f"{file}:price")
    assert "tools.t.python" in mistakes(made, settings, python=[f"{file}:other"])
    assert not mark.exists()
    assert made(settings, python=[f"{file}:price"]).running.tools["t"].python() == 7

    settings = tool(python=f"{file}:price", untrusted={"read": [str(tmp_path)], "env": {"A": "b"}})
    found = mistakes(made, settings, python=[f"{file}:price"])
    assert found.keys() == {"tools.t.untrusted.read.0", "tools.t.untrusted.env"}


def test_a_listed_command_is_its_whole_line_and_takes_no_variables():
    listed, crm = {"commands": ["crm-mcp --name 'Our shop'"]}, {"command": "crm-mcp", "args": ["--name", "Our shop"]}
    assert made(tool(mcp=crm), **listed).running.tools["t"].mcp.args == crm["args"]
    assert "tools.t.mcp.command" in mistakes(made, tool(mcp=crm | {"args": [*crm["args"], "--more"]}), **listed)
    assert "tools.t.mcp.env" in mistakes(made, tool(mcp=crm | {"env": {"NODE_OPTIONS": "a"}}), **listed)


def test_a_listed_folder_cannot_be_left_and_nothing_tells_what_is_outside_it(tmp_path):
    (shared := tmp_path / "shared").mkdir()
    (private := tmp_path / "shared-not").mkdir()
    (shared / "link").symlink_to(private)
    assert made({"knowledge": {"k": {"paths": [f"{shared}/faq"]}}}, paths=[str(shared)])
    outside = [str(private), f"{tmp_path}/absent", f"{shared}/../shared-not", f"{shared}/link"]
    found = mistakes(made, {"knowledge": {"k": {"paths": outside}}}, paths=[str(shared)])
    assert (len(found), len(set(found.values()))) == (4, 1)


def test_the_operators_entries_are_checked():
    entries = {"addresses": ["http://a"], "paths": ["docs"], "python": ["tools.py:f"], "commands": ["'"]}
    assert mistakes(Allowed, **entries).keys() == {f"{key}.0" for key in entries}


def test_whatever_is_not_global_is_private():
    private = """0.0.0.0 127.0.0.2 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.100 198.18.0.1
        224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1
        64:ff9b:1::1 2002:a00:1:: 2001::1"""
    public = "93.184.216.34 2606:2800:220:1::1 ::ffff:93.184.216.34 64:ff9b::5db8:d822"
    assert [each for each in f"{private} {public}".split() if is_public(ipaddress.ip_address(each))] == public.split()


def test_a_listed_address_opens_only_itself_and_only_its_port():
    fence = Allowed(addresses=["10.1.0.0/16", "10.2.0.1:8000", "[fd00::1]:80", "CRM.lan"]).fence
    assert fence.admitted("a", ["10.1.2.3", "::ffff:10.1.2.3", "10.2.0.1", "fd00::1", "fd00::2"], 80) == [
        "10.1.2.3",
        "::ffff:10.1.2.3",
        "fd00::1",
    ]
    assert fence.admits("a", "10.2.0.1", 8000)
    assert fence.admits("crm.lan.", "10.9.9.9", 1)
    assert not fence.admits("not.crm.lan", "10.9.9.9", 1)
