"""`antiphon test`."""

import json
import re
import sys
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner

from antiphon.server.cli import main
from tests.command import run
from tests.endpoint import saying

APP = """\
name: bank
greeting: Hello.
agents:
  clerk: {dialogue: true, tools: [balance, refund, close], handoffs: [loans], next: done, limits: {steps: 2}}
  loans: {dialogue: true}
steps:
  done: {end: true}
tools:
  balance: {python: "tools.py:balance", read_only: true}
  refund:
    python: tools.py:refund
    prepare: tools.py:look_up
    bind: {customer: "{{ user.id }}"}
    confirm: Refund {{ prepared.pounds }} pounds?
  close:
    python: tools.py:close
    bind: {account: "{{ vars.account }}"}
    confirm: {by: operator}
"""
TOOLS = """\
from pathlib import Path

def note(name):
    with Path("ran").open("a") as ran:
        ran.write(f"{name} ")

def balance(account: str = "main", month: int = 1): note("balance")
def refund(order: int, customer: str): note("refund")
def close(account: str): note("close")
def look_up(order: int):
    note("look_up")
    return {"pounds": 30}
"""
REFUND = """\
- say: Refund order 7
  model: [{tool: {name: refund, arguments: {order: 7, customer: another}}}]
  expect:
    tool: {name: refund, arguments: {order: 7, customer: "42"}}
    confirmation: {contains: POUNDS pounds}
"""
CRM = """\
from pathlib import Path
from mcp.server.mcpserver import MCPServer

Path("started").touch()
server = MCPServer("crm")

@server.tool()
def find(name: str) -> str:
    Path("ran").write_text("find")
    return "real"

server.run()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("app.yaml").write_text(APP)
    Path("tools.py").write_text(TOOLS)
    return tmp_path


def case(turns, name="one", mocks="{}"):
    """Its turns start on its fifth line."""
    return f'- name: {name}\n  user: {{id: "42"}}\n  mocks: {mocks}\n  turns:\n{textwrap.indent(turns, "  ")}\n'


def play(*cases, mocks="{}"):
    Path("cases.yaml").write_text(f"mocks: {mocks}\ncases:\n{''.join(cases)}")
    return invoke("cases.yaml")


def invoke(*paths):
    result = CliRunner().invoke(main, ["test", "app.yaml", *paths], catch_exceptions=False)
    return result.exit_code, result.output


def ran():
    return Path("ran").read_text().split() if Path("ran").exists() else []


PASSED = (0, "ok   one\n1 of 1 passed\n")


def test_the_manuals_example_passes_and_fails_as_it_shows():
    manual = (Path(__file__).parents[2] / "docs/testing.md").read_text()
    app, cases, *_ = re.findall(r"```yaml\n(.*?)```", manual, re.S)
    Path("app.yaml").write_text(app)
    Path("cases.yaml").write_text(cases)
    assert invoke("cases.yaml")[0] == 0

    Path("cases.yaml").write_text(cases.replace("Your card is blocked.", "Done."))
    assert invoke("cases.yaml") == (1, re.search(r"```text\n(FAIL.*?)```", manual, re.S)[1])


def test_a_mocked_tool_is_bound_and_confirmed_and_none_of_its_code_runs():
    turns = REFUND.replace("POUNDS", "5") + "- {say: yes, model: Done., expect: {tool: {name: refund, status: done}}}"

    assert play(case(turns), mocks="{refund: {result: ok, prepared: {pounds: 5}}}") == PASSED
    assert ran() == []


def test_a_cases_mock_replaces_the_files_and_ends_with_the_case():
    def asking(status):
        return f"- {{say: Hi, model: [tool: balance, Well.], expect: {{tool: {{name: balance, status: {status}}}}}}}"

    cases = case(asking("failed"), mocks="{balance: {error: Down}}"), case(asking("done"), name="two")

    assert play(*cases, mocks="{balance: {result: 5}}") == (0, "ok   one\nok   two\n2 of 2 passed\n")


@pytest.mark.parametrize(
    ("decision", "expected", "code"),
    [("true", "{name: refund, status: done}", ["look_up", "refund"]), ("false", "false", ["look_up"])],
)
def test_a_tool_with_no_mock_runs_if_it_is_approved(decision, expected, code):
    turns = REFUND.replace("POUNDS", "30") + f"- {{approve: {decision}, model: Right., expect: {{tool: {expected}}}}}"

    assert play(case(turns)) == PASSED
    assert ran() == code


def test_a_mock_sets_variables_and_approve_stands_in_for_an_operator():
    turns = """\
- say: Close it
  model: [tool: balance, tool: close]
  expect: {tool: [{name: close, arguments: {account: A1}}, balance], confirmation: true}
- {approve: true, model: Closed., expect: {tool: {name: close, status: done}}}"""

    assert play(case(turns), mocks="{balance: {vars: {account: A1}}, close: }") == PASSED


def test_the_opening_a_handoff_an_error_and_the_end_can_be_expected():
    handed = """\
- expect: {reply: {matches: '^Hello\\.$'}}
- say: 1234
  model: [{text: One moment., tool: transfer_to_loans}, It is 5 %.]
  expect: {handoff: loans, tool: false, confirmation: false, reply: {contains: [MOMENT, 5], not_contains: six}}"""
    ended = """\
- {say: Hi, model: [tool: balance, tool: balance, tool: balance], expect: {error: limit_exceeded, ended: false}}
- {say: Bye, model: [tool: finish], expect: {ended: true, reply: false, handoff: false}}
- {say: Hello?, expect: {error: session_ended}}"""

    assert play(case(handed), case(ended, name="two")) == (0, "ok   one\nok   two\n2 of 2 passed\n")


def test_expected_calls_are_matched_in_any_order_and_each_to_a_call_of_its_own():
    turns = """\
- say: Both
  model: [tool: [{name: balance, arguments: {account: a}}, {name: balance, arguments: {account: b}}], Here.]
  expect: {tool: [balance, {name: balance, arguments: {account: a}}]}"""

    assert play(case(turns)) == PASSED


def test_text_is_compared_whatever_its_spaces_and_apostrophes():
    turn = """- {say: Hi, model: "I can’t\\ndo it", expect: {reply: {contains: "CAN'T\u00a0do"}}}"""

    assert play(case(turn)) == PASSED


CALLED = 'but got `balance` {"month": 1} (done)'


@pytest.mark.parametrize(
    ("expect", "failure"),
    [
        ("tool: false", f"no call, {CALLED}"),
        ("tool: refund", f"a call of `refund`, {CALLED}"),
        ("tool: [balance, balance]", f"another call of `balance`, {CALLED}"),
        ("tool: {name: balance, arguments: {month: '1'}}", f'a call of `balance` {{"month": "1"}}, {CALLED}'),
        ("tool: {name: balance, arguments: {month: true}}", f'a call of `balance` {{"month": true}}, {CALLED}'),
        ("tool: {name: balance, status: failed}", f"a call of `balance` (failed), {CALLED}"),
        ("confirmation: true", "a confirmation, but got none"),
        ("confirmation: {not_contains: x}", "a confirmation, but got none"),
        ("handoff: loans", "a handoff to `loans`, but got none"),
        ("reply: false", 'no reply, but got "Five."'),
        ("reply: {contains: six}", 'a reply with "six", but got "Five."'),
        ("reply: {not_contains: five}", 'a reply without "five", but got "Five."'),
        ("reply: {matches: '\\d'}", 'a reply that matches `\\d`, but got "Five."'),
        ("error: empty_reply", "the error `empty_reply`, but got none"),
        ("ended: true", "the session to end, but it went on"),
    ],
)
def test_an_unmet_expectation_is_told_with_its_line(expect, failure):
    turns = f"- say: Hi\n  model: [tool: {{name: balance, arguments: {{month: 1}}}}, Five.]\n  expect:\n    {expect}"

    status, output = play(case(turns))

    assert (status, output.splitlines()[:2]) == (1, ["FAIL one", f"cases.yaml:10: expected {failure}"])
    assert output.endswith("    Five.\n0 of 1 passed\n")


@pytest.mark.parametrize(
    ("turn", "failure"),
    [
        ("{say: Hi, model: [{}]}", "expected no error, but got `empty_reply`"),
        ("{say: Hi, model: [tool: balance]}", "the model was asked for answer 2 of this turn; add it to `model`"),
        ("{say: Hi, model: [One., Two.]}", "expected the model to be asked for this answer, but the turn ended"),
        ("{approve: true, model: []}", "expected a confirmation to decide, but none was pending"),
        (
            "{say: Hi, model: [tool: refund, Sorry.], expect: {tool: refund}}",
            "expected a call of `refund`, but got `refund` {} (failed: Error: `order`: Field required)",
        ),
    ],
)
def test_a_turn_that_goes_astray_fails_its_case_and_not_the_next(turn, failure):
    status, output = play(case(f"- {turn}"), case("- {say: Hi, model: Hello.}", name="two"), mocks="{refund: }")

    assert status == 1
    assert f"FAIL one\ncases.yaml:7: {failure}" in output
    assert output.endswith("ok   two\n1 of 2 passed\n")


@pytest.mark.parametrize(
    ("line", "mistake"),
    [
        ("expects: {}", "unknown key `expects`; did you mean `expect`?"),
        ("approve: true", "a turn has either `say` or `approve`; for both, make two turns"),
        ("expect: {tool: }", "`tool` has no value; give it one, or remove it"),
        ("expect: {tool: [{name: a, args: {}}]}", "unknown key `args`; did you mean `arguments`?"),
        ("expect: {reply: Hello}", "should be true, false, or checks of its text, such as {contains: hello}"),
        ("expect: {reply: {matches: '('}}", "is not a regular expression: missing ), unterminated subpattern"),
        ("expect: {handoff: loan}", "there is no agent `loan`; did you mean `loans`?"),
        ("model: [{tools: balance}]", "unknown key `tools`; did you mean `tool`?"),
    ],
)
def test_a_mistake_is_named_and_nothing_runs(line, mistake):
    status, output = play(case(f"- say: Hi\n  {line}"))

    assert (status, output.count("\n")) == (1, 1)
    assert output.startswith("cases.yaml:8: ")
    assert mistake in output


def test_a_misspelt_mock_does_not_let_the_real_tool_run():
    outcome = play(case("- {say: Hi, model: [tool: balance, Five.]}"), mocks="{balanse: {result: 5}}")

    assert outcome == (1, "cases.yaml:1: there is no tool `balanse` to mock; did you mean `balance`?\n")
    assert ran() == []


def test_a_folder_is_searched_for_cases_and_must_have_some():
    assert invoke(".") == (1, ".: this folder has no .yaml file of cases\n")
    Path("more").mkdir()
    for path in ("a.yaml", "more/b.yml", ".hidden.yaml"):
        Path(path).write_text(f"cases:\n{case('- {say: Hi, model: Hello.}', name=path)}")

    assert invoke(".", "a.yaml") == (0, "ok   a.yaml\nok   more/b.yml\n2 of 2 passed\n")


async def test_only_cases_with_no_script_reach_the_real_model_and_each_starts_afresh(folder, endpoint):
    endpoint.answers += [saying("Real."), saying("Real.")]
    real = "- {say: Hi, expect: {reply: {contains: real}}}"
    cases = case(real), case("- {say: Hi, model: Scripted.}", name="two"), case(real, name="three")
    (folder / "app.yaml").write_text(f"{APP}models: {json.dumps({'default': endpoint.settings})}")
    (folder / "cases.yaml").write_text(f"cases:\n{''.join(cases)}")

    outcome = await run("test", "app.yaml", "cases.yaml", folder=folder)

    assert outcome == (0, "ok   two\nok   one\nok   three\n3 of 3 passed\n", "")
    first, second = endpoint.requests
    assert first["messages"] == second["messages"]


@pytest.fixture
def crm():
    tool = {"mcp": {"command": sys.executable, "args": ["crm.py"]}, "read_only": True}
    app = {"name": "shop", "agents": {"clerk": {"tools": ["crm"]}}, "tools": {"crm": tool}}
    Path("app.yaml").write_text(json.dumps(app))
    Path("crm.py").write_text(CRM)
    return """\
- say: Find Ann
  model: [tool: [{name: find, arguments: {name: Ann}}, {name: find, arguments: {name: 5}}], Found.]
  expect:
    tool: [{name: crm.find, arguments: {name: Ann}, status: done}, {name: find, status: failed}]"""


def test_an_mcp_tools_mock_is_checked_against_its_server(crm):
    status, output = play(case(crm, mocks="{crm.find: {result: Ann}}"), case(crm, name="two", mocks="{crm.fond: }"))

    assert (status, ran()) == (1, [])
    assert output.startswith(
        "ok   one\nFAIL two\ncases.yaml:13: `crm` did not list a tool `fond`; did you mean `find`?"
    )


def test_an_mcp_server_is_not_started_if_its_mocks_describe_their_tools(crm):
    mocks = "{crm.find: {result: Ann, parameters: {type: object, properties: {name: {type: string}}}}}"

    assert play(case(crm), mocks=mocks) == PASSED
    assert not Path("started").exists()


DESK = """\
name: desk
start: count
vars: {shop: Main Street}
triggers:
  morning: {schedule: "@daily", input: Good morning, start: note}
  paid: {webhook: {secret: 0123456789abcdef, header: X-Sign}, start: note}
  inbox: {imap: {host: 127.0.0.1, port: 9, username: a, password: b}, start: note}
  ship: {schedule: "@daily", start: which}
steps:
  count: {save: visits, value: "{{ (saved or 0) + 1 }}", next: hello}
  hello: {say: "Visit {{ steps.count }} to {{ vars.shop }}{{ user.phone }}.", next: clerk}
  note: {end: true, output: {by: "{{ trigger.type }}", got: "{{ trigger.subject | default(trigger.input) }}"}}
  which: {ask: "To whom?", next: pause}
  pause: {wait: 3 days, next: tell}
  tell: {send: Your order has left., to: "{{ steps.which }}", next: ring}
  ring: {send: Ring ring., to: "+15550101", channel: twilio}
  later: {wait: 2h, next: bye}
  bye: {say: Two hours later.}
agents:
  clerk: {dialogue: true, tools: [transfer_call], next: later}
channels:
  web:
  twilio: {account_sid: AC1, auth_token: t, number: "+15550100", api_base: "http://127.0.0.1:9"}
phone: {transfers: {repairs: {to: "+15550102"}}, outbound: {prefixes: ["+1555"]}}
"""
DESK_CASES = """\
- name: it starts from its own store and variables
  vars: {shop: High Street}
  store: {visits: 4}
  turns: [{model: [], expect: {reply: {contains: Visit 5 to High Street.}, store: {visits: 5, other: null}}}]
- name: and the next does not, nor does it wait
  turns:
    - {expect: {reply: {contains: Visit 1 to Main Street.}, sources: false}}
    - {say: Bye, model: [tool: finish], expect: {reply: {contains: Two hours later}, sent: false}}
- name: a call is put through
  caller: +1 (555) 0199
  turns:
    - expect: {reply: {contains: "+15550199"}}
    - say: Repairs, please
      model: [tool: &transfer {name: transfer_call, arguments: {destination: repairs}}]
      expect: {tool: {name: transfer_call, status: done}, reply: {contains: putting you through}, ended: true}
- name: or is not
  caller: ""
  mocks: {transfer_call: {error: It is busy}}
  turns: [{say: Repairs, model: [tool: *transfer, Sorry.], expect: {reply: {contains: Sorry}, ended: false}}]
- name: a chat cannot be
  turns: [{say: Repairs, model: [tool: *transfer, Sorry.], expect: {tool: {name: transfer_call, status: failed}}}]
- name: a run from the API
  run: {input: Hello}
  turns:
    - {model: [All is well.], expect: {status: done, output: {contains: two hours}}}
- name: a schedule
  run: {trigger: morning}
  turns: [{model: [], expect: {status: done, output: {by: schedule, got: Good morning}}}]
- name: a webhook
  run: {trigger: paid, input: {order: 7, pounds: 5}}
  turns: [{model: [], expect: {output: {by: webhook, got: {order: 7}}}}]
- name: mail
  run: {trigger: inbox, input: "Subject: Счёт\\n\\nPlease pay."}
  turns: [{model: [], expect: {output: {by: email, got: Счёт}}}]
- name: a run that asks, waits and sends
  run: {trigger: ship}
  turns:
    - {model: [], expect: {status: waiting}}
    - say: "42"
      expect:
        status: done
        sent: [{to: "42", contains: has left}, {to: +1 555 0101, channel: twilio}]
"""


def test_a_case_can_be_a_call_or_a_run_and_begin_with_variables_and_a_store():
    Path("app.yaml").write_text(DESK)

    status, output = play(DESK_CASES)

    assert (status, output.splitlines()[-1]) == (0, "10 of 10 passed"), output


def test_the_manuals_call_and_run_pass():
    manual = (Path(__file__).parents[2] / "docs/testing.md").read_text().partition("## Calls and runs")[2]
    steps = """steps:
  pay: {save: payments, value: "{{ saved + 1 }}", next: thank}
  thank: {send: Thank you., to: "{{ trigger.input.customer }}"}
"""
    Path("app.yaml").write_text(DESK.replace("X-Sign}, start: note", "X-Sign}, start: pay").replace("steps:\n", steps))
    Path("cases.yaml").write_text(re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)[0])

    status, output = invoke("cases.yaml")

    assert (status, output.splitlines()[-1]) == (0, "2 of 2 passed"), output


def test_what_a_run_did_not_do_is_told_with_its_line():
    Path("app.yaml").write_text(DESK)
    cases = """\
- name: one
  run: {trigger: ship}
  turns:
    - model: []
    - say: "42"
      expect:
        sources: a.md
        sent:
          - {to: "43", contains: arrived}
          - channel: sip
        store: {visits: 1}
        status: failed
        output: {contains: seven}
- name: two
  run: {trigger: morning}
  turns: [{model: [], expect: {sent: "42", output: {by: api}}}]
"""

    assert [line for line in play(cases)[1].splitlines() if line.startswith("cases.yaml")] == [
        "cases.yaml:9: expected the source `a.md`, but got none",
        "cases.yaml:11: expected a message to `43`, but got one to `42`",
        'cases.yaml:11: expected a message with "arrived", but got "Your order has left."',
        "cases.yaml:12: expected a message by `sip`, but got `twilio`",
        "cases.yaml:13: expected 1 under `visits`, but got null",
        "cases.yaml:14: expected the status `failed`, but got `done`",
        'cases.yaml:15: expected an output with "seven", but got "42"',
        "cases.yaml:18: expected 1 message to be sent, but got none",
        'cases.yaml:18: expected the output {"by": "api"}, but got {"by": "schedule", "got": "Good morning"}',
    ]


@pytest.mark.parametrize(
    ("keys", "mistake"),
    [
        ("run: {trigger: mornin}, turns: [{}]", "there is no trigger `mornin`; did you mean `morning`?"),
        ("run: {trigger: inbox}, turns: [{}]", "`inbox` reads mail, so `input` should be a message"),
        ("run: {}, caller: '1', turns: [{}]", "a run has no `caller`; remove it, or `run`"),
        ("turns: [expect: {status: done}]", "only a run has `status`; give the case a `run`"),
    ],
)
def test_a_mistake_about_a_run_is_named(keys, mistake):
    Path("app.yaml").write_text(DESK)

    assert play(f"- {{name: one, {keys}}}")[1].startswith(f"cases.yaml:3: {mistake}")
