"""Submits runs, and reads their state from their logs."""

import asyncio
import json
import uuid
from collections.abc import Sequence

from antiphon.agents import events as logged
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Event
from antiphon.agents.files.folder import NewFile, first_files
from antiphon.agents.models.protocol import Json
from antiphon.agents.sessions import RUN
from antiphon.agents.store import SessionRecord
from antiphon.agents.templates import as_text
from antiphon.channels.served import Served
from antiphon.server.api import bodies
from antiphon.server.archive import Archive, trigger_of, waiting
from antiphon.server.database.fingerprints import fingerprint

FENCED = "fenced"
"""Set in a stored callback that may not reach private addresses."""


class Runs:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    async def submit(
        self,
        served: Served,
        trigger: Json,
        key: str | None,
        *,
        message: str | None = None,
        files: Sequence[NewFile] = (),
        callback: Json | None = None,
    ) -> tuple[str, bool]:
        """Return its id, and whether it is new. The key decides the id, so the database lets only one request in.

        `trigger` has `type`, and the `name` of the app's trigger if there is one. The agents get `message`, which by
        default is the trigger's `input`, with `files` attached. The trigger lists those as `attachments`.
        """
        try:
            json.dumps(trigger, allow_nan=False)
        except ValueError:
            raise AntiphonError(
                "bad_frame", "The input holds a number that is too large, or is not a number."
            ) from None
        run_id = self._id_of(served, trigger, key)
        start = served.app.triggers[trigger["name"]].start if "name" in trigger else None
        text = as_text(trigger.get("input")) if message is None else message
        attached = await asyncio.to_thread(first_files, run_id, files) if files else []
        if attached:
            trigger = trigger | {"attachments": [each.model_dump(exclude={"excerpt"}) for each, _ in attached]}
        said = logged.UserSaid(id="input", text=text, files=tuple(each for each, _ in attached))
        first: list[Event] = [
            logged.Triggered(trigger=trigger, start=start),
            *[said] * bool(text.strip() or attached),
        ]
        try:
            await served.sessions.open(RUN, session_id=run_id, first=first, files=attached, callback=callback)
        except AntiphonError as error:
            if error.code != "session_conflict":
                raise
            return run_id, False
        return run_id, True

    async def request(self, app: str, given: object, key: str | None, callback: Json | None = None) -> str:
        """For a program. Raises with `key_reused` if that key has been used for something else."""
        trigger = {"type": "api", "input": given}
        served = self._archive.served(app)
        if served.sessions.tab.is_spent and not await self._is_stored(self._id_of(served, trigger, key)):
            served.sessions.tab.check()
        run_id, is_new = await self.submit(served, trigger, key, callback=callback)
        if not is_new:
            record, events = await self._stored(run_id)
            if _canonical(trigger_of(events), await self._archive.callback_of(record)) != _canonical(trigger, callback):
                raise AntiphonError("key_reused", "That `Idempotency-Key` has been used for another run.")
        return run_id

    async def read(self, run_id: str) -> bodies.Run:
        run = run_of(*await self._stored(run_id))
        if run.status == "running" and (served := self._archive.apps.get(run.app)):
            run.held = served.sessions.tab.meter.limit_reached
        return run

    async def record(self, run_id: str) -> SessionRecord:
        if (record := await self._archive.record(run_id)).channel != RUN:
            raise AntiphonError("unknown_session", "That session is not a run.")
        return record

    def _id_of(self, served: Served, trigger: Json, key: str | None) -> str:
        own = uuid.uuid4().hex if key is None else key
        return fingerprint("run", self._archive.company, served.app.name, trigger.get("name"), own)

    async def _is_stored(self, run_id: str) -> bool:
        return await self._archive.store.load_session(self._archive.company, run_id) is not None

    async def _stored(self, run_id: str) -> tuple[SessionRecord, list[Event]]:
        return await self.record(run_id), await self._archive.store.read(self._archive.company, run_id)


def run_of(record: SessionRecord, events: Sequence[Event]) -> bodies.Run:
    """As it stood after the last of those events."""
    run = bodies.Run(id=record.id, app=record.app, created_at=record.created_at, status="queued")
    output = None
    for event in events:
        match event:
            case logged.Started():
                run.status = "running"
            case logged.Paused():
                run.question, run.until = event.question, event.until
            case logged.AgentSaid(asks=str()):
                run.question = event.text
            case logged.UserSaid():
                run.question = None
            case logged.StepFinished():
                run.until, output = None, event.output if event.status == "answered" else output
            case logged.Failed():
                run.error = bodies.Refusal(
                    code=event.code, message=" ".join(filter(None, (event.message, event.cause)))
                )
            case logged.Ended():
                run.status, run.output = ("failed", None) if run.error else ("done", output)
                run.ended_at, run.question, run.until = event.at, None, None
    run.confirmation = next(iter(waiting(events)), None)
    if run.confirmation or run.question or run.until:
        run.status = "waiting"
    return run


def _canonical(*values: object) -> str:
    return json.dumps(values, sort_keys=True)
