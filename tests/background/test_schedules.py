"""Cron schedules start runs."""

import asyncio
import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from croniter import croniter

from antiphon import App, Server
from tests.background.triggered import echoing, triggers_in
from tests.sip.waiting import until

EVERY_SECOND = {"schedule": "* * * * * *"}


def ticks(triggers, name):
    return sorted(datetime.fromisoformat(each["time"]) for each in triggers if each.get("name") == name)


async def fired(stored, name, after, times=1):
    async def enough():
        return len([each for each in ticks(await triggers_in(stored), name) if each > after]) >= times

    await until(enough)


def backdate(path, name, days):
    """As if it had been set up that long ago, and no server had run since."""
    with closing(sqlite3.connect(path)) as db, db:
        [[context]] = db.execute("SELECT context FROM workflow_schedules WHERE schedule_name = ?", [f"shop/{name}"])
        context = json.loads(context) | {"since": (datetime.now(UTC) - timedelta(days=days)).isoformat()}
        db.execute(
            "UPDATE workflow_schedules SET context = ? WHERE schedule_name = ?", [json.dumps(context), f"shop/{name}"]
        )


async def test_schedules_through_a_servers_life(serve, db, stored, tmp_path):
    """One story, since each start of the queue's process takes seconds."""
    zone, began = ZoneInfo("Asia/Kathmandu"), datetime.now(UTC)
    half_a_day_ago = (began - timedelta(hours=12)).astimezone(zone).replace(second=0, microsecond=0)
    daily = {"schedule": f"{half_a_day_ago.minute} {half_a_day_ago.hour} * * *"}
    steps = {"usual": {"end": True}, "count": {"end": True, "output": "{{ trigger.input.shelf }}"}}
    tick = EVERY_SECOND | {"timezone": "UTC", "input": {"shelf": "A"}, "start": "count"}

    def app(**triggers):
        return App(name="shop", timezone=zone.key, steps=steps, triggers={"tick": tick, "daily": daily} | triggers)

    first = await serve(app(removed=EVERY_SECOND, disabled=EVERY_SECOND, changed=daily))
    await fired(stored, "removed", began)
    await until(lambda: stored("""SELECT 1 FROM events WHERE data LIKE '%"output": "A"%'"""))
    await first.stop()
    stopped, before = datetime.now(UTC), await triggers_in(stored)
    assert not ticks(before, "daily"), "a new schedule has missed nothing"
    for name in ("daily", "changed"):
        await asyncio.to_thread(backdate, tmp_path / "antiphon.db", name, 5)

    async with Server([app()], db=db) as chatting:
        await chatting.run("shop")
        await asyncio.sleep(1.5)
    unlistened = [each for each in await triggers_in(stored) if each["type"] == "schedule"]
    assert all(datetime.fromisoformat(each["time"]) < stopped for each in unlistened)
    assert not ticks(unlistened, "daily")

    restarted = datetime.now(UTC)
    await serve(app(disabled=EVERY_SECOND | {"enabled": False}, changed={"schedule": f"0 {daily['schedule']}"}))
    await fired(stored, "tick", restarted, 2)
    await fired(stored, "daily", began - timedelta(days=9))

    triggers = [each for each in await triggers_in(stored) if each["type"] == "schedule"]
    assert [each["time"] for each in triggers if each["name"] == "daily"] == [half_a_day_ago.isoformat()]
    assert len(set(ticks(triggers, "tick"))) == len(ticks(triggers, "tick"))
    assert len([each for each in ticks(triggers, "tick") if stopped < each < restarted]) <= 1
    assert all(each < stopped for name in ("removed", "disabled", "changed") for each in ticks(triggers, name))


async def test_when_the_clocks_change_a_daily_job_runs_once_and_an_hourly_one_each_hour(db, stored, no_worker):
    crons, zone = {"daily": "30 1 * * *", "hourly": "0 * * * *"}, ZoneInfo("Europe/London")
    app = echoing(**{name: {"schedule": cron, "timezone": zone.key} for name, cron in crons.items()})
    async with Server([app], db=db) as server:
        dispatch = server._home.dispatch
        for midnight in (datetime(2027, 3, 28, tzinfo=zone), datetime(2027, 10, 31, tzinfo=zone)):
            for name, cron in crons.items():
                times = croniter(cron, midnight, second_at_beginning=True)  # As DBOS steps through them.
                while (due := times.get_next(datetime)) < midnight.replace(hour=3):
                    for _ in range(2):
                        await dispatch.do({"kind": "schedule", "app": "shop", "trigger": name, "time": due.isoformat()})

    assert [(each["name"], each["time"][5:]) for each in await triggers_in(stored)] == [
        ("daily", "03-28T02:00:00+01:00"),
        ("hourly", "03-28T02:00:00+01:00"),
        ("daily", "10-31T01:30:00+01:00"),
        ("hourly", "10-31T01:00:00+01:00"),
        ("hourly", "10-31T01:00:00+00:00"),
        ("hourly", "10-31T02:00:00+00:00"),
    ]


async def test_a_tick_of_an_app_that_is_not_served_here_is_tried_again_soon_and_then_seldom(db, no_worker):
    tick = {"kind": "schedule", "app": "elsewhere", "trigger": "daily", "time": "2027-01-01T00:00:00+00:00"}
    async with Server([echoing()], db=db) as server:
        assert [await server._home.dispatch.do(tick | {"tries": tries}) for tries in (0, 5000)] == [1, 300]


@pytest.mark.parametrize("cron", ["", "daily", "0 9 * *", "0 0 31 2 *", "R 9 * * *", "0 0 9 * * * 2030"])
def test_a_schedule_that_names_no_fixed_times_is_a_mistake(cron):
    with pytest.raises(ValueError, match="should be a cron schedule"):
        echoing(job={"schedule": cron})
