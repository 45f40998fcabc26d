"""Keeps DBOS's schedules as the server has them, in the leader's worker, and makes up the ticks that were missed."""

import time
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from croniter import croniter
from dbos import DBOS, ScheduleInput

from antiphon.server.queue import DELIVERIES

Json = dict[str, Any]

POLL_S = 1
# Longer than a worker takes to replace, and short enough that a long outage ends in no flood.
_ALL_MADE_UP_WITHIN = timedelta(seconds=60)


def apply_schedules(by_app: dict[str, list[Json]], fire: Callable[[datetime, Any], Coroutine[Any, Any, None]]) -> None:
    """Those of other apps stay paused.

    The ticks that were missed while this server had the schedule are made up, and the last one from before that.
    """
    now, wanted, kept = datetime.now(UTC), dict[str, ScheduleInput](), dict[str, datetime]()
    for owner, schedules in by_app.items():
        for each in schedules:
            kept[name := f"{owner}/{each['trigger']}"] = datetime.fromisoformat(each["kept_since"])
            wanted[name] = {
                "schedule_name": name,
                "workflow_fn": fire,
                "schedule": each["cron"],
                "cron_timezone": each["timezone"],
                "context": {key: each[key] for key in ("company", "app", "trigger")} | {"since": now.isoformat()},
                "queue_name": DELIVERIES,
                "queue_partition_key": name,
            }
    for old in DBOS.list_schedules():
        new = wanted.get(name := old["schedule_name"])
        if new and (old["schedule"], old["cron_timezone"]) == (new["schedule"], new["cron_timezone"]):
            local = max(kept[name], now - _ALL_MADE_UP_WITHIN).astimezone(ZoneInfo(old["cron_timezone"] or "UTC"))
            first = croniter(old["schedule"], local, second_at_beginning=True).get_prev(datetime).astimezone(UTC)
            fired = max(datetime.fromisoformat(at) for at in (old["context"]["since"], old["last_fired_at"]) if at)
            DBOS.backfill_schedule(name, max(fired, first - timedelta(milliseconds=500)), now)
        # Made anew rather than resumed, or DBOS might make up every tick of the last 30 s.
        if name.partition("/")[0] in by_app:
            DBOS.delete_schedule(name)
    DBOS.apply_schedules(list(wanted.values()))
    time.sleep(2 * POLL_S if wanted else 0)
    for name in wanted:  # DBOS counts ticks only from when it notices a schedule.
        DBOS.backfill_schedule(name, now, datetime.now(UTC))
