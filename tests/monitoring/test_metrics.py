"""What `/metrics` counts, and who may read it."""

import asyncio
import re
import time
from pathlib import Path

import pytest
from pytest import approx  # noqa: PT013

from antiphon import Agent, AntiphonError, Server
from antiphon.server.api.access import ROLES
from antiphon.server.monitoring import metrics
from antiphon.testing import ScriptedLine, ScriptedModel, ScriptedRecogniser, ScriptedSynthesiser
from tests.agents.scenes import calling, payments
from tests.apps import ask, scripted_speech, shop
from tests.monitoring.scraped import Scraped, scrape
from tests.server.api_client import connect
from tests.virtual_time import in_virtual_time
from tests.voice.phone import NUMBERS, Phone, SlowModel, SlowRecogniser, WatchedLine

FOR_PROMETHEUS = "only for the metrics"


async def scraped_within(server):
    return Scraped((await server._host.monitor.exposition()).decode())


async def test_only_the_hosts_keys_read_it_and_the_one_for_prometheus_can_do_nothing_else(start):
    from_a_file = f"{FOR_PROMETHEUS}\n"
    site = await start(shop(), config={"metrics_key": from_a_file, "operators": {"night": {"key": "n" * 16}}})
    owner, prometheus = await site.set_up(), site.program(FOR_PROMETHEUS)
    rival = await site.key(await site.company(owner, "acme"), *ROLES["admin"])

    async def status(visitor, path="/metrics"):
        return (await visitor.http.get(site.root + path, headers=visitor.headers)).status

    assert [await status(each) for each in (prometheus, await site.key(owner, "host"))] == [200, 200]
    assert [await status(each) for each in (rival, owner, site.program("n" * 17))] == [401, 401, 401]
    assert [await status(each) for each in (await site.key(owner, *ROLES["admin"]), site.program("n" * 16))] == [
        403
    ] * 2
    assert await status(rival, "/c/acme/metrics") == 404
    await prometheus("GET", "/me", status=401)


async def test_a_conversation_is_counted_without_any_of_its_words(serve):
    pay, _ = payments()
    model = ScriptedModel(
        [calling("pay", amount=5), calling("hushhush")], "Paid.", AntiphonError("model_failed", "No.")
    )
    api = await connect(serve, shop(model, agents={"clerk": Agent(dialogue=True, tools=[pay])}))
    session = await api.open(user={"id": "hushhush"})
    await api.say(session, "Pay hushhush")
    await api.say(session, "Again")
    _kept_open = await api.running.connect()

    seen = await scrape(api)
    assert seen("sessions_total", company="default", app="shop", kind="conversation") == 2
    assert (seen("replies_total", channel="api"), seen("reply_errors_total", code="model_failed")) == (2, 1)
    assert seen("tool_calls_total", tool="pay", status="done") == seen("tool_seconds_count", tool="pay") == 1
    assert seen("tool_calls_total", tool="other", status="failed") == 1
    assert [seen("model_requests_total", fate=fate) for fate in ("used", "failed")] == [2, 1]
    usage = (await api("GET", f"{session}/requests"))["requests"]
    assert seen("model_tokens_total", type="input") == sum(each["input_tokens"] for each in usage) > 0
    assert seen("database_write_seconds_count") > 4
    assert seen("open_sockets") == seen("database_up") == 1
    assert seen("process_resident_memory_bytes") > 10**7
    assert "hushhush" not in seen.text


@in_virtual_time
async def test_a_call_shows_its_stages_its_drafts_its_barge_in_and_the_caller_who_found_no_line():
    class SlowVoice(ScriptedSynthesiser):
        async def synthesise(self, text, **options):
            await asyncio.sleep(0.15)
            return await super().synthesise(text, **options)

    model, ears, voice = SlowModel("Never heard.", NUMBERS, "Stopped."), SlowRecogniser(), SlowVoice()
    app = shop(model, speech=scripted_speech(ears, voice))
    async with Server([app], db="sqlite://", config={"limits": {"calls": 1}}) as server:
        await server.ready()
        call = Phone(await server.session("shop"), WatchedLine(ears), model, ears, voice)
        await call.says("Count and", at=1, to=2)
        await call.says("go on.", at=2.4, to=3)
        await call.says("That is enough.", at=5, to=6)
        with pytest.raises(AntiphonError, match="busy"):
            await (await server.session("shop")).call(ScriptedLine(ScriptedRecogniser()))
        await call.until(9)
        seen = await scraped_within(server)
        call.line.hang_up()
        await call.call

        assert (seen("calls_in_progress"), (await scraped_within(server))("calls_in_progress")) == (1, 0)
    assert seen("calls_total") == seen("calls_refused_total", code="server_full") == seen("calls_capacity") == 1
    assert [seen("drafts_total", fate=fate) for fate in ("adopted", "dropped")] == [2, 1]
    assert seen("barge_ins_total") == seen("barge_ins_total", during="speaking") == 1
    assert (seen("voice_gap_seconds_count"), seen("voice_gap_seconds_sum")) == (2, approx(2 * 0.65, abs=0.05))
    stages = [seen("voice_stage_seconds_sum", stage=each) / 2 for each in ("recognition", "first_token", "synthesis")]
    assert stages == approx([0.2, 0.3, 0.15], abs=0.01)
    assert seen("voice_stage_seconds_count", stage="end_of_turn") == 2


async def test_a_blocked_loop_shows_as_lag(serve):
    api = await connect(serve, shop())
    time.sleep(0.15)  # noqa: ASYNC251

    assert (await scrape(api))("event_loop_lag_seconds_sum") >= 0.05


async def test_the_queue_shows_what_waits_and_the_rest_is_given_when_the_database_fails(serve, no_worker, stored):
    api = await connect(serve, shop(timeout_s=600))
    await api.submit("Do it")

    seen = await scrape(api)
    assert [seen("queue_jobs", queue="runs", state=each) for each in ("waiting", "working", "later")] == [1, 0, 1]
    assert 0 < seen("queue_wait_seconds", queue="runs") < 60
    await stored("ALTER TABLE workflow_status RENAME COLUMN queue_name TO lost")
    seen = await scrape(api)
    assert (seen("database_up"), seen("sessions_total", kind="run")) == (0, 1)


@pytest.mark.parametrize("db", ["postgresql"], indirect=True)
async def test_what_two_nodes_both_follow_is_counted_by_one(serve, no_worker):
    pay, _ = payments()
    model = ScriptedModel(calling("pay", amount=5), "Paid.")
    app = shop(model, agents={"clerk": Agent(dialogue=True, tools=[pay])})
    one, other = await connect(serve, app), await connect(serve, app)
    client = await one.running.connect()
    await other.say(f"/sessions/{client.ready['session']}", "Pay")
    await client.until("agent")
    await one.submit("Do it")

    both = [await scrape(one), await scrape(other)]
    assert [sum(seen(name) for seen in both) for name in ("tool_calls_total", "model_requests_total")] == [1, 2]
    assert [seen("queue_jobs") for seen in both] == [1, 1]


async def test_series_past_the_limit_are_counted_together(monkeypatch):
    monkeypatch.setattr(metrics, "MOST_SERIES", 2)
    apps = [shop().model_copy(update={"name": name}) for name in "abcd"]
    async with Server(apps, db="sqlite://") as server:
        for name in "abcda":
            await ask(await server.session(name), "Hello")
        seen = await scraped_within(server)

    assert [seen("replies_total", app=name) for name in ("a", "b", "c", "other")] == [2, 1, 0, 2]


async def test_the_manual_lists_every_metric_and_its_alerts_use_no_other():
    async with Server([], db="sqlite://") as server:
        given = set(re.findall(r"^# TYPE antiphon_(\w+)", (await scraped_within(server)).text, re.M))
    page = await asyncio.to_thread((Path(__file__).parents[2] / "docs/monitoring.md").read_text)
    listed = re.findall(r"^\| ([^|]+)", page.partition("### Alerts")[0], re.M)

    assert {name for cell in listed for name in re.findall(r"`(\w+)`", cell)} == given
    assert {name.removesuffix("_bucket") for name in re.findall(r"antiphon_(\w+)", page)} <= given
