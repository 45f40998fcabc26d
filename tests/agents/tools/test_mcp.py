"""MCP servers of the official SDK as an agent's tools. An "old" one speaks only the protocol with a handshake."""

import asyncio
import json
import os
import sys

import pytest
from blockbuster import blockbuster_ctx

from antiphon import Server, load_app
from tests.agents.tools import timeouts
from tests.agents.tools.mcp_bank import CLIENT_ID, CLIENT_SECRET, TOOLS, basic
from tests.agents.tools.mcp_rig import Rig
from tests.apps import parrot, shop
from tests.client import eventually


@pytest.fixture
async def rig(tmp_path, monkeypatch):
    async with Rig(tmp_path, monkeypatch) as rig:
        yield rig


def outcome(event):
    return event.status, event.result


def logged(caplog):
    return [record.getMessage() for record in caplog.records if record.name.startswith("antiphon.agents.tools")]


def oauth(bank, secret=CLIENT_SECRET):
    return {"auth": {"issuer": bank.origin, "client_id": CLIENT_ID, "client_secret": secret, "scope": "bank"}}


@pytest.mark.parametrize("kind", ["stdio", "http", "old http"])
async def test_tools_from_every_page_run_side_by_side_and_new_ones_are_noticed(rig, kind):
    clerk = await rig.clerk(await rig.bank(kind), read_only=["meet"])

    offered = await clerk.offered()
    assert list(offered) == TOOLS
    assert offered["balance"]["description"] == "How much is in an account."

    assert [outcome(each) for each in await clerk.calls(("meet", {}), ("meet", {}))] == [("done", "met")] * 2

    await clerk.call("learn")
    await clerk.until_offered("rates")
    assert outcome(await clerk.call("rates")) == ("done", "5 %")


async def test_a_list_that_never_ends_is_cut_short(rig, caplog, monkeypatch):
    for module in ("mcp", "mcp_connection"):
        monkeypatch.setattr(f"antiphon.agents.tools.{module}.MAX_PAGES", 10)
    clerk = await rig.clerk(await rig.bank(endless=True))

    assert list(await clerk.offered()) == TOOLS
    assert logged(caplog) == ["The MCP server `bank` lists over 10 pages of tools; the rest are left out"]


@pytest.mark.parametrize("kind", ["http", "old http"])
async def test_results_and_failures_reach_the_model_as_text(rig, kind):
    clerk = await rig.clerk(await rig.bank(kind))

    assert (await clerk.call("balance")).result == "main at bank: 100"
    assert json.loads((await clerk.call("statement")).result) == {"rent": 40}
    assert (await clerk.call("summary")).result == 'One payment\n{"rent": 40}'
    card = await clerk.call("card")
    assert card.result.startswith("Your card\n[Content of type image/png, which cannot be shown.]\n")
    assert [(file.name, file.size) for file in card.files] == [("my receipt.pdf", 4)]
    for name, reason in [("refuse", "the account is frozen"), ("reject", "no such account")]:
        failure = await clerk.call(name)
        assert failure.status == "failed"
        assert reason in failure.result


async def test_a_call_carries_its_id_and_the_user_only_on_request(rig):
    bank = await rig.bank()

    without = await (await rig.clerk(bank)).call("whoami")
    with_user = await (await rig.clerk(bank, mcp={"send_user": True})).call("whoami")

    assert json.loads(without.result) == {"antiphon/call": without.call}
    assert json.loads(with_user.result) == {"antiphon/call": with_user.call, "antiphon/user": {"id": "ann"}}


async def test_a_tool_outside_allow_is_not_offered_and_cannot_be_called(rig):
    bank = await rig.bank()
    clerk = await rig.clerk(bank, allow=["balance"])

    assert list(await clerk.offered()) == ["balance"]
    assert (await clerk.call("pay", amount=5)).status == "failed"
    assert bank.journal == []


async def test_only_the_tool_named_in_confirm_waits_for_a_yes(rig):
    bank = await rig.bank()
    clerk = await rig.clerk(bank, confirm={"pay": "Pay {{ args.amount }}?"})

    assert (await clerk.call("balance")).status == "done"
    await clerk.confirm(await clerk.call("pay", amount=9), False)
    question = await clerk.call("pay", amount=5)
    assert question.text.startswith("Pay 5?")
    assert bank.journal == ["balance"]

    assert outcome(await clerk.confirm(question, True)) == ("done", "Paid 5")
    assert bank.journal == ["balance", "pay 5"]


async def test_a_misspelt_name_in_confirm_makes_every_write_ask(rig, caplog):
    bank = await rig.bank()
    clerk = await rig.clerk(bank, confirm={"pya": "Pay?"}, read_only=["balance"])

    assert (await clerk.call("balance")).status == "done"
    assert (await clerk.call("pay", amount=5)).type == "confirmation"
    assert bank.journal == ["balance"]
    assert ["has no tool ['pya']" in line for line in logged(caplog)] == [True]


async def test_a_bound_argument_is_hidden_and_the_model_cannot_override_it(rig):
    clerk = await rig.clerk(await rig.bank(), bind={"account": "{{ user.id }}"})

    assert (await clerk.offered())["balance"]["parameters"]["properties"] == {}
    assert (await clerk.call("balance")).result == "ann at bank: 100"
    assert "bob at" not in (await clerk.call("balance", account="bob")).result
    assert (await clerk.call("pay", amount=5)).status == "done"


async def test_a_misspelt_bound_argument_leaves_the_model_no_tool_to_choose_it_in(rig, caplog):
    clerk = await rig.clerk(await rig.bank(), bind={"acount": "{{ user.id }}"}, connected=False)

    while "['acount'] from `bind`" not in caplog.text:
        assert await clerk.offered() == {}
    assert await clerk.offered() == {}


async def test_the_second_of_two_tools_with_one_name_gets_its_servers_name(rig):
    second = await rig.bank(name="savings")
    clerk = await rig.clerk(await rig.bank(), others={"savings": {"mcp": second.mcp, "confirm": False}})
    await clerk.until_offered("savings_balance")

    assert (await clerk.call("balance")).result == "main at bank: 100"
    assert (await clerk.call("savings_balance")).result == "main at savings: 100"


@pytest.mark.parametrize(
    ("mcp", "needs"),
    [
        ({"auth": {"api_key": "k3y"}}, {"authorization": "Bearer k3y"}),
        ({"auth": {"api_key": "k3y", "header": "X-Key"}, "headers": {"X-Org": "7"}}, {"x-key": "k3y", "x-org": "7"}),
        ({"auth": {"username": "ann", "password": "pä:ss"}}, {"authorization": basic("ann", "pä:ss")}),
    ],
)
async def test_a_key_or_a_password_is_sent(rig, mcp, needs):
    clerk = await rig.clerk(await rig.bank(needs=needs), mcp=mcp)

    assert (await clerk.call("balance")).status == "done"


async def test_an_oauth_token_is_kept_until_it_is_refused(rig):
    bank = await rig.bank(token_lifetime=3600)
    clerk = await rig.clerk(bank, mcp=oauth(bank))

    await clerk.call("pay", amount=1)
    bank.order("revoked")
    await clerk.call("pay", amount=2)

    assert bank.journal == ["token", "pay 1", "token", "pay 2"]


async def test_an_oauth_token_is_replaced_when_it_expires(rig):
    bank = await rig.bank(token_lifetime=1)
    clerk = await rig.clerk(bank, mcp=oauth(bank))

    await asyncio.sleep(2.1)

    assert (await clerk.call("pay", amount=1)).status == "done"
    assert bank.journal.count("token") > 1
    assert bank.journal.count("pay 1") == 1


def test_oauth_needs_an_issuer():
    auth = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}

    with pytest.raises(ValueError, match="`issuer`, `client_id` and `client_secret`"):
        shop(tools={"bank": {"mcp": {"url": "https://bank.example/mcp", "auth": auth}}})


@pytest.mark.parametrize(
    ("bank_options", "mcp", "cause"),
    [
        ({"needs": {"x-key": "right"}}, lambda _: {"auth": {"api_key": "hush"}}, "HTTP 401 Unauthorized"),
        ({"token_lifetime": 60}, lambda bank: oauth(bank, "hush"), "invalid_client"),
        ({}, lambda bank: {"url": f"{bank.origin}/elsewhere?key=hush"}, "HTTP 404"),
        ({}, lambda _: {"headers": {"X-Key": "hush\n"}}, "cannot be sent"),
        ({"started": False}, lambda _: {}, "ConnectError"),
        ({"kind": "stdio"}, lambda _: {"command": "./no-such-program"}, "`./no-such-program` was not found"),
        ({"kind": "stdio"}, lambda _: {"args": ["-c", "pass"]}, "it exited"),
    ],
)
async def test_the_log_names_why_a_server_is_not_connected_and_the_agent_goes_on(rig, caplog, bank_options, mcp, cause):
    bank = await rig.bank(**bank_options)
    clerk = await rig.clerk(bank, mcp=mcp(bank), connected=False)

    assert await clerk.offered() == {}
    await eventually(lambda: logged(caplog))
    assert cause in logged(caplog)[0]
    assert "hush" not in caplog.text


async def test_a_server_that_is_down_at_the_start_is_logged_once_and_joins_later(rig, caplog):
    bank = await rig.bank(started=False)
    clerk = await rig.clerk(bank, connected=False)
    assert await clerk.offered() == {}
    await asyncio.sleep(0.7)  # Long enough for a second attempt.

    await bank.start()
    await clerk.until_offered("balance")

    assert ["not connected" in line for line in logged(caplog)] == [True, False]


@pytest.mark.parametrize("kind", ["stdio", "old stdio", "http", "old http"])
async def test_a_restart_between_calls_goes_unnoticed_and_one_during_a_write_does_not_repeat_it(rig, kind):
    bank = await rig.bank(kind)
    clerk = await rig.clerk(bank)

    bank.order("upgraded")
    await bank.restart()
    assert outcome(await clerk.call("pay", amount=1)) == ("done", "Paid 1")
    await clerk.until_offered("rates")

    bank.order("crash")
    lost, _ = await asyncio.gather(clerk.call("pay", amount=2), bank.restart_after_crash())
    assert lost.status == "unknown"

    assert outcome(await clerk.call("pay", amount=3)) == ("done", "Paid 3")
    assert bank.journal == ["pay 1", "pay 2", "pay 3"]


@pytest.mark.parametrize(("kind", "quality"), [("stdio", "read_only"), ("http", "read_only"), ("http", "idempotent")])
async def test_a_call_that_is_safe_to_repeat_outlives_a_restart(rig, kind, quality):
    bank = await rig.bank(kind)
    clerk = await rig.clerk(bank, **{quality: ["balance"]})

    bank.order("crash")
    answer, _ = await asyncio.gather(clerk.call("balance"), bank.restart_after_crash())

    assert outcome(answer) == ("done", "main at bank: 100")
    assert bank.journal == ["balance", "balance"]


async def test_a_call_under_way_gets_its_answer_though_another_has_had_to_reconnect(rig, caplog):
    bank = await rig.bank()
    clerk = await rig.clerk(bank)
    first = asyncio.create_task(clerk.call("meet"))
    await eventually(lambda: bank.journal)

    bank.order("busy")
    second = await (await clerk.in_another_session()).call("meet")

    assert [outcome(await first), outcome(second)] == [("done", "met")] * 2
    assert "HTTP 429" in logged(caplog)[0]


async def test_a_tool_that_asks_to_be_called_again_is_not(rig):
    bank = await rig.bank()

    answer = await (await rig.clerk(bank)).call("postpone")

    assert outcome(answer) == ("failed", "Error: the tool asked for more input, which cannot be given here")
    assert bank.journal == ["postpone"]


async def test_a_write_to_a_server_that_stays_down_fails_and_its_tools_stay_listed(rig, monkeypatch):
    monkeypatch.setattr("antiphon.agents.tools.mcp._RESTART_S", 0.2)
    bank = await rig.bank()
    clerk = await rig.clerk(bank)

    await bank.stop()

    failure = await clerk.call("pay", amount=1)
    assert outcome(failure) == ("failed", "Error: the tool's server cannot be reached now, so the tool was not run")
    assert "pay" in await clerk.offered()


@pytest.mark.parametrize(("answer", "status"), [(403, "failed"), (502, "unknown"), (202, "unknown")])
async def test_a_write_that_a_gateway_answers_has_failed_only_if_it_was_refused(rig, answer, status):
    clerk = await rig.clerk(await rig.bank(gateway=answer))

    assert (await clerk.call("pay", amount=1)).status == status


@pytest.mark.parametrize("kind", ["stdio", "http", "old http"])
async def test_a_call_that_times_out_is_cancelled_and_the_connection_goes_on(rig, caplog, monkeypatch, kind):
    bank = await rig.bank(kind)
    clerk = await rig.clerk(bank, timeout_s=timeouts.TIMEOUT_S)
    run_out = timeouts.on_demand(monkeypatch)

    hanging = asyncio.create_task(clerk.call("hang"))
    await eventually(lambda: bank.journal)
    run_out()

    assert (await hanging).status == "unknown"
    await eventually(lambda: bank.journal == ["hang", "cancelled"])

    assert (await clerk.call("balance")).status == "done"
    assert logged(caplog) == []


async def test_a_program_runs_on_our_python_without_our_secrets_and_ends_with_the_server(rig, monkeypatch):
    monkeypatch.setenv("OUR_SECRET", "hush")
    tasks = asyncio.all_tasks()
    clerk = await rig.clerk(await rig.bank("stdio"))
    process = json.loads((await clerk.call("process")).result)

    await rig.aclose()

    assert process["python"] == sys.executable
    assert process["env"].keys() & {"BANK", "OUR_SECRET"} == {"BANK"}
    assert asyncio.all_tasks() == tasks
    with pytest.raises(ProcessLookupError):
        os.kill(process["pid"], 0)


async def test_a_program_starts_in_the_apps_folder_and_is_stopped_even_if_it_never_answers(tmp_path, db):
    (tmp_path / "mute.py").write_text("import os, time\nprint(os.getpid(), file=open('pid', 'w'))\ntime.sleep(600)")
    (tmp_path / "app.yaml").write_text(
        "name: shop\n"
        "agents: {clerk: {goal: Help, tools: [mute]}}\n"
        "tools: {mute: {mcp: {command: python, args: [mute.py]}, confirm: false}}\n"
    )
    app, pid = load_app(tmp_path / "app.yaml").model_copy(update={"models": {"default": parrot()}}), tmp_path / "pid"

    async with Server([app], db=db):
        await eventually(lambda: pid.exists() and pid.read_text())

    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)


async def test_nothing_blocks_the_loop_in_reconnecting_or_calling(rig, caplog):
    bank = await rig.bank(token_lifetime=3600)
    clerk = await rig.clerk(bank, mcp=oauth(bank))
    await clerk.call("balance")
    await bank.stop()
    await eventually(lambda: logged(caplog))
    await bank.start()

    with blockbuster_ctx("antiphon"):
        answer = await clerk.call("balance")

    assert answer.status == "done"
    assert "Blocking" not in caplog.text
