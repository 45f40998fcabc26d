"""Does each job that the queue hands over. Any may come twice, so each works from the session's log."""

import logging
from collections.abc import Awaitable, Callable
from datetime import datetime
from zoneinfo import ZoneInfo

from croniter import croniter

from antiphon.agents.app.definition import App
from antiphon.agents.app.fixed_steps import Send, Wait
from antiphon.agents.concern import concerning
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Delivered, Event, Started
from antiphon.agents.fence import Fence
from antiphon.agents.models.protocol import Json
from antiphon.agents.session import Session
from antiphon.channels.served import Served
from antiphon.server.archive import Archive
from antiphon.server.background.courier import Courier, note
from antiphon.server.background.runs import Runs
from antiphon.server.background.webhooks import Webhooks
from antiphon.server.messengers.hub import Messengers
from antiphon.server.telephones import Telephones

log = logging.getLogger(__name__)

RETRIES_S = (5, 30, 300, 1800, *[3 * 3600] * 24)
HELD_S = 30
_UNSERVED_GROWTH, _UNSERVED_S = 1.5, 300


class Dispatch:
    def __init__(
        self,
        archive: Archive,
        runs: Runs,
        telephones: Telephones,
        messengers: Messengers,
        models_loaded: Callable[[], Awaitable[None]],
        is_gone: Callable[[str], Awaitable[bool]],
        fence: Fence,
    ) -> None:
        self._is_gone = is_gone
        self._archive, self._runs, self._messengers, self._models_loaded = archive, runs, messengers, models_loaded
        self._webhooks = webhooks = Webhooks(archive, fence)
        self._deliveries = {
            "report": ("the webhook", webhooks.report),
            "callback": ("the callback", webhooks.call_back),
            "notify": ("the operators' webhook", webhooks.notify),
            "send": ("a message", Courier(archive, telephones, messengers.chats).send),
        }

    async def do(self, job: Json) -> float | None:
        """Returns in how many seconds to do it again, if at all."""
        about = {"session": job["session"]} if job["kind"] not in ("schedule", "receive") else {}
        with concerning(about | {"company": self._archive.company}):
            return await self._do(job)

    async def close(self) -> None:
        await self._webhooks.close()

    async def _do(self, job: Json) -> float | None:
        if job["kind"] == "schedule":
            if not (served := self._archive.apps.get(job["app"])):
                return await self._unserved(job, job["app"], f"The schedule `{job['trigger']}`")
            await self._fire(served, job["trigger"], datetime.fromisoformat(job["time"]))
            return None
        if job["kind"] == "receive":
            await self._models_loaded()
            return await self._messengers.receive(job["session"], job["tries"])
        try:
            return await self._in_session(job)
        except AntiphonError as error:
            if error.code in ("unknown_session", "unknown_approval"):  # It has just been deleted.
                return None
            raise

    async def _in_session(self, job: Json) -> float | None:
        archive = self._archive
        live = archive.live(job["session"])
        if not (record := live.record if live else await archive.store.load_session(job["company"], job["session"])):
            return None
        if not (served := archive.apps.get(record.app)):
            return await self._unserved(job, record.app, f"Session {record.id}")
        session = await served.sessions.resume(record.id, None)
        if job["kind"] in ("start", "resume", "advance"):
            await self._advance(session)
            return HELD_S if session.held else None
        if job["seq"] > len(session.log.events):  # Another server on SQLite has written to it.
            await session.log.catch_up()
        event = next(iter(session.log.events[job["seq"] - 1 : job["seq"]]), None)
        if not event or event.at.timestamp() != job["stamp"]:
            return None
        deliver = self._messengers.deliver if job["kind"] in self._messengers.deliveries else self._deliver
        return await deliver(job["kind"], served, session, event, job["tries"])

    async def _deliver(self, kind: str, served: Served, session: Session, event: Event, tries: int) -> float | None:
        what, deliver = self._deliveries[kind]
        if not (fault := await deliver(served, session, event)):
            return None
        if tries < len(RETRIES_S):
            log.warning("Session %s: %s %s; it will be tried again in %s s", session.id, what, fault, RETRIES_S[tries])
            return RETRIES_S[tries]
        log.warning("Session %s: %s %s; it is given up", session.id, what, fault)
        if kind == "send":
            await note(session, Delivered(posted=event.seq, error=f"It {fault}"))
        return None

    async def _advance(self, session: Session) -> None:
        standing = session.log.standing
        if standing.trigger.get("type") == "call" and not (session.speaker or session.ended):
            return  # It is ringing, or a crash has cut it off.
        await self._models_loaded()
        if standing.queued:
            await session.intervene(lambda: [Started()] if standing.queued and not standing.ended else [])
        await session.settle()

    async def _unserved(self, job: Json, app: str, whose: str) -> float | None:
        """Soon at first, since another node may have the app, or this one may be about to."""
        if await self._is_gone(app):
            return None
        log.warning("%s has work waiting, but its app `%s` is not served", whose, app)
        return float(min(_UNSERVED_GROWTH ** min(job.get("tries", 0), 64), _UNSERVED_S))

    async def _fire(self, served: Served, name: str, due: datetime) -> None:
        if (trigger := served.app.triggers.get(name)) and trigger.schedule and trigger.enabled:
            if reason := served.sessions.tab.meter.limit_reached:  # Or weeks of ticks would all run when it lifts.
                log.warning("The schedule `%s` of `%s` is skipped: %s", name, served.app.name, reason)
                return
            local = due.astimezone(ZoneInfo(trigger.timezone or served.app.timezone))
            fields = {"type": "schedule", "name": name, "time": local.isoformat(), "input": trigger.input}
            # When the clocks go back, croniter gives a time of day twice. As in cron, only hourly jobs run at both.
            tick = local if _is_hourly(trigger.schedule) else local.replace(fold=0)
            await self._runs.submit(served, fields, str(tick.timestamp()))


def _is_hourly(cron: str) -> bool:
    hours = croniter(cron, second_at_beginning=True).expanded[1]
    return hours == ["*"] or len(hours) == 24


def schedules_of(app: App) -> list[Json]:
    return [
        {"trigger": name, "cron": trigger.schedule, "timezone": trigger.timezone or app.timezone}
        for name, trigger in app.triggers.items()
        if trigger.schedule and trigger.enabled
    ]


def expects_jobs(app: App) -> bool:
    """Whether to open the queue at the start. Otherwise the first job does, and waits a second for it."""
    steps = any(isinstance(step, Send | Wait) for step in app.steps.values())
    hooks = app.triggers or app.webhook or app.operator_webhook or app.channels.has_messenger
    return bool(steps or hooks or app.timeout_s or _asks_operators(app))


def _asks_operators(app: App) -> bool:
    confirms = (tool.confirm for tool in app.all_tools.values())
    each_one = (one for each in confirms for one in (each.values() if isinstance(each, dict) else [each]))
    return any(getattr(one, "by", None) == "operator" for one in each_one)
