"""Posts to webhooks and callbacks, signed as Standard Webhooks."""

import asyncio
import json
import time

import httpx2
from pydantic import BaseModel

from antiphon.agents import events as logged
from antiphon.agents.app.records import Webhook
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Event
from antiphon.agents.fence import Fence
from antiphon.agents.session import Session
from antiphon.agents.tools.http import shared_client
from antiphon.channels import wire
from antiphon.channels.served import Served
from antiphon.server.api import bodies
from antiphon.server.archive import Archive
from antiphon.server.background.runs import FENCED, run_of
from antiphon.server.background.signatures import standard_headers

_ANSWER_S = 15
_AT_ONCE = 64
_HANG_UP_S = 0.1


class Webhooks:
    """Each method makes one attempt, and returns the fault if it was not taken. That does not name the address."""

    def __init__(self, archive: Archive, fence: Fence) -> None:
        """`fence` is for the callbacks of callers who do not own the server."""
        self._fence = fence
        self._archive, self._room = archive, asyncio.Semaphore(_AT_ONCE)
        self._clients: dict[Fence | None, httpx2.AsyncClient] = {}
        self._opening = asyncio.Lock()

    async def report(self, served: Served, session: Session, event: Event) -> str | None:
        """It is to hold the last tool's outcome, even if a restart came between, and the whole recording."""
        await session.settle()
        while session.id in served.calls:  # noqa: ASYNC110 (its recording is being closed)
            await asyncio.sleep(_HANG_UP_S)
        await self._archive.recordings.wait_for_storage(session.id)
        transcript = await self._archive.transcript(session.id)
        message_id = _id("ended", session, event) if session.log.standing.is_run else f"ended_{session.id}"
        return await self._post(served.app.webhook, message_id, "session.ended", event, transcript)

    async def call_back(self, _: Served, session: Session, event: Event) -> str | None:
        run = run_of(session.record, session.log.events[: event.seq])
        if isinstance(event, logged.ConfirmationAsked):  # It may have lapsed since, or be the second that waits.
            run.status, run.confirmation = "waiting", wire.Confirmation.model_validate(event, from_attributes=True)
        try:
            given = dict(await self._archive.callback_of(session.record) or {})
        except AntiphonError as error:
            return f"cannot be decrypted ({error})"
        fence = self._fence if given.pop(FENCED, False) else None
        (hook := Webhook.model_validate(given))._fence = fence
        return await self._post(hook, _id("run", session, event), f"run.{run.status}", event, run)

    async def notify(self, served: Served, session: Session, event: Event) -> str | None:
        data: BaseModel
        if call := getattr(event, "call", None):
            data = await self._archive.approval(call)
            kind = "approval.requested" if isinstance(event, logged.ConfirmationAsked) else f"approval.{data.status}"
        else:
            kind, data = _about_takeover(session, event)
        return await self._post(served.app.operator_webhook, _id("operator", session, event), kind, event, data)

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    async def _post(
        self, hook: Webhook | None, message_id: str, kind: str, event: Event, data: BaseModel
    ) -> str | None:
        if not hook:  # It has been taken out of the app.
            return None
        async with self._opening:
            if not (client := self._clients.get(hook._fence)):
                client = self._clients[hook._fence] = await asyncio.to_thread(shared_client, hook._fence)
        body = json.dumps({"type": kind, "timestamp": event.at.isoformat(), "data": data.model_dump(mode="json")})
        try:
            async with self._room, asyncio.timeout(_ANSWER_S):
                headers = standard_headers(hook.secret, message_id, body.encode(), time.time())
                headers["Content-Type"] = "application/json"
                async with client.stream("POST", hook.url, content=body, headers=headers) as answer:
                    return None if answer.is_success else f"answered {answer.status_code}"
        except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
            return f"gave no answer ({type(error).__name__})"


def _id(kind: str, session: Session, event: Event) -> str:
    return f"{kind}_{session.id}_{event.seq}_{event.at:%Y%m%d%H%M%S%f}"


def _about_takeover(session: Session, event: Event) -> tuple[str, bodies.TakeoverNotice]:
    began = next(each for each in reversed(session.log.events[: event.seq]) if isinstance(each, logged.TakenOver))
    record, text = session.record, event.text if isinstance(event, logged.UserSaid) else None
    notice = bodies.TakeoverNotice(
        session=record.id, app=record.app, user=record.user, operator=began.operator, reason=began.reason, text=text
    )
    if isinstance(event, logged.TakenOver):
        return "takeover.started" if event.operator else "takeover.requested", notice
    return "takeover.message" if isinstance(event, logged.UserSaid) else "takeover.ended", notice
