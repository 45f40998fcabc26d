"""An app file is read as people write it, and a mistake is given its line and its fix."""

import json

import pytest

from antiphon import AntiphonError, load_app
from antiphon.agents.app import document
from tests.endpoint import saying

VALID = """\
name: shop
greeting: Grüß dich
agents:
  clerk:
    goal: Help
"""


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, name="app.yaml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_app(tmp_path / name)

    return write_and_load


@pytest.mark.parametrize(
    ("text", "line", "fix"),
    [
        (VALID + "    handofs: [a]\n", 6, "unknown key `handofs`; did you mean `handoffs`?"),
        (VALID + "    handoffs: [clerc]\n", 6, "there is no agent `clerc`; did you mean `clerk`?"),
        (VALID + "    handoffs: *\n", 6, 'put quotes round text that starts with `*`, as in "*"'),
        (VALID + "    model: gpt\n", 6, "there is no model `gpt`; choose from `default`"),
        (VALID + "    dialogue: maybe\n", 6, "`agents.clerk.dialogue` should be true or false"),
        (VALID + "    sampling: {temperature: 3}\n", 6, "should be less than or equal to 2"),
        (VALID + "    goal: Again\n", 6, "`goal` is already on line 5; keep one"),
        (VALID + "    role: Note: be kind\n", 6, "put quotes round text that holds `: `"),
        (VALID.replace("name: ", "name:\xa0"), 2, "there is a no-break space"),
        (VALID + "\trole: x\n", 6, "indent with spaces, not tabs"),
        (f"```yaml\n{VALID}```\n", 1, "remove Markdown's ``` lines"),
        (VALID + '    role: "open\n', 6, "close the quote"),
        (VALID + "    role: ${WHO_IS_NOT_SET}\n", 6, "the environment variable `WHO_IS_NOT_SET` is not set"),
        (VALID + "    role: !!python/object/apply:os.getcwd []\n", 6, "should be text"),
        (VALID + "recording: {keep_days: true}\n", 6, "should be a number of days"),
        (VALID + "timezone: London\n", 6, "such as Europe/London"),
        (VALID + "models:\n  default: {model: x}\n", 7, "needs either `base_url` and `model`, or `local`"),
        (VALID + "models:\n  default: {local: ./gone.gguf}\n", 7, "there is no file or folder"),
        (VALID + "channels:\n  web: {origins: [shop.example]}\n", 7, "like https://example.com"),
        (VALID.replace("shop", "my shop"), 1, "`name` is part of URLs"),
        ("name: shop\n", 1, "at least one agent or step; add `agents`"),
        ("- a\n", 1, "the file should hold `key: value` lines"),
        (VALID.encode("cp1252"), 2, "save the file as UTF-8"),
        ("a: " + "[" * 5000, 1, "nested more than 40 deep"),
        ("#" * 2**20 + "\n", 1, "larger than 1024 KiB"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_is_given_its_line_and_its_fix(load, tmp_path, text, line, fix):
    with pytest.raises(AntiphonError) as refusal:
        load(text)

    assert refusal.value.message.startswith(f"{tmp_path / 'app.yaml'}:{line}: ")
    assert fix in refusal.value.message


def test_aliases_cannot_multiply_without_limit(load):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]

    with pytest.raises(AntiphonError, match="more than 50000 values"):
        load("\n".join(["a0: &a0 [x]", *levels]))


def test_values_are_counted_exactly_and_nothing_past_the_limit_is_parsed(load, monkeypatch):
    text = "greeting: Hi\nname: a\nsteps: {a: {end: true}}\nvars:\n  a:\n  - [1, [], {b: 2},]\n"
    monkeypatch.setattr(document, "MAX_VALUES", 13)

    assert load(text).vars == {"a": [[1, [], {"b": 2}]]}
    with pytest.raises(AntiphonError, match=":7: there are more than"):
        load(text + "  - 3\n  - *undefined\n")


def test_variables_that_powershell_wrote_are_refused_with_the_fix(load, tmp_path):
    (tmp_path / ".env").write_text("KEY=a\r\n", "utf-16")

    with pytest.raises(AntiphonError, match=r"\.env: this is not text in UTF-8; save it as UTF-8"):
        load(VALID)


def test_all_mistakes_are_reported_at_once(load):
    with pytest.raises(AntiphonError) as refusal:
        load(VALID + "    rol: x\n    dialogue: 7\nlangauge: en\n")

    assert [line.split(":")[1] for line in refusal.value.message.splitlines()] == ["6", "7", "8"]


@pytest.mark.parametrize(
    "saved",
    [
        VALID.replace("\n", "\r\n"),
        VALID.encode("utf-8-sig"),
        VALID.encode("utf-16"),
        f"---\n{VALID}    role:\n\n...\n",
        json.dumps({"name": "shop", "greeting": "Grüß dich", "agents": {"clerk": {"goal": "Help"}}}, indent="\t"),
    ],
    ids=["CRLF", "BOM", "UTF-16", "markers and an empty key", "JSON with tabs"],
)
def test_a_file_as_editors_save_it_is_the_same_app(load, saved):
    assert load(saved) == load(VALID)


def test_text_that_looks_like_something_else_stays_as_typed(load):
    app = load("name: 007\nlanguage: no\nagents:\n  a: {role: 3.10, goal: true, instructions: 2026-01-02}\n")

    assert (app.name, app.language) == ("007", "no")
    assert (app.agents["a"].role, app.agents["a"].goal, app.agents["a"].instructions) == ("3.10", "true", "2026-01-02")


def test_agents_can_share_settings_through_an_anchor(load):
    app = load("name: a\nagents:\n  one: &base {role: Clerk, goal: Sell}\n  two: {<<: *base, goal: Refund}\n")

    assert (app.agents["two"].role, app.agents["two"].goal) == ("Clerk", "Refund")


async def test_variables_come_from_beside_the_file_and_are_stored_unexpanded(load, tmp_path, serve, endpoint, stored):
    def prepare():
        (tmp_path / ".env").write_bytes(f'\ufeffexport KEY="s3cret"\r\nPORT={endpoint.port}\r\n'.encode())
        model = '{base_url: "http://127.0.0.1:${PORT}/v1", model: m, api_key: "${KEY}"}'
        return load(f"{VALID}models:\n  default: {model}\n")

    endpoint.answers.append(saying("Hi"))
    await (await (await serve(prepare())).connect()).ask("Hello")

    assert endpoint.headers[0]["Authorization"] == "Bearer s3cret"
    [(definition,)] = await stored("SELECT definition FROM app_versions")
    assert json.loads(definition)["models"]["default"]["api_key"] == "${KEY}"
