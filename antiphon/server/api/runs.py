"""The API's operations on runs."""

from datetime import datetime

from aiohttp import web
from yarl import URL

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Failed
from antiphon.agents.fence import PrivateAddressError
from antiphon.agents.session import Session
from antiphon.server.api import bodies, cursors
from antiphon.server.api.access import caller_of
from antiphon.server.api.operations import IDEMPOTENCY_KEY, Operation
from antiphon.server.archive import Archive
from antiphon.server.background.runs import FENCED, Runs, run_of
from antiphon.server.database.digests import Wanted
from antiphon.server.host import Host


class RunSearch(bodies.Listing):
    status: bodies.RunStatus | None = None


class RunTrigger(bodies.Answer):
    type: str
    """`api`, `schedule`, `webhook` or `email`."""
    name: str | None
    """In the app's `triggers`."""


class RunSummary(bodies.Answer):
    id: str
    app: str
    status: bodies.RunStatus
    trigger: RunTrigger
    created_at: datetime
    ended_at: datetime | None


class RunSummaries(bodies.Answer):
    runs: list[RunSummary]
    next: str | None
    """The `cursor` for older ones, if there are any."""
    indexing: bool
    """While this is true, as it is for a while after an upgrade, older ones may be missing."""


class RunsApi:
    def __init__(self, archive: Archive, runs: Runs, host: Host) -> None:
        self._archive, self._runs, self._host = archive, runs, host

    def operations(self) -> list[Operation]:
        one, run = "/runs/{run}", bodies.Run
        return [
            Operation(
                "POST",
                "/apps/{app}/runs",
                self.submit_run,
                bodies.Submitted,
                202,
                bodies.NewRun,
                keyed="optional",
                needs="talk",
            ),
            Operation("GET", "/runs", self.list_runs, RunSummaries, query=RunSearch, needs="read"),
            Operation("GET", one, self.read_run, run, needs="read"),
            Operation("POST", f"{one}/resume", self.resume_run, run, body=bodies.Resumption, needs="operate"),
            Operation("POST", f"{one}/cancel", self.cancel_run, run, needs="talk"),
        ]

    async def submit_run(self, request: web.Request, body: bodies.NewRun) -> bodies.Submitted:
        """Queue a run of the app's flow.

        The same key again gives the same run. With another body it is refused.
        """
        key = request.headers.get(IDEMPOTENCY_KEY) or None
        callback = body.callback.model_dump() if body.callback else None
        if callback and "host" not in caller_of(request).scopes:
            callback[FENCED], url = True, URL(callback["url"])
            if self._host.config.console.fence.plainly_refuses(url.host or "", url.port):
                raise AntiphonError("forbidden", f"The callback cannot be used: {PrivateAddressError()}.")
        return bodies.Submitted(id=await self._runs.request(request.match_info["app"], body.input, key, callback))

    async def list_runs(self, _: web.Request, query: RunSearch) -> RunSummaries:
        """List runs, newest first."""
        index, states = self._host.index, [query.status] if query.status else []
        wanted = Wanted(company=self._archive.company, kind="run", app=query.app, states=states)
        found = await index.find(wanted, cursors.read(query.cursor), query.limit + 1)
        found, cursor = cursors.page(found, query.limit, lambda each: (each[1].at, each[1].session))
        listed = [
            {"id": run.session, "app": run.app, "status": run.state, "created_at": run.at} | run.shown
            for _, run in found
        ]
        return RunSummaries.model_validate({"runs": listed, "next": cursor, "indexing": index.is_filling})

    async def read_run(self, request: web.Request) -> bodies.Run:
        """See how far a run has got, what it waits for, or what came of it."""
        return await self._runs.read(request.match_info["run"])

    async def resume_run(self, request: web.Request, body: bodies.Resumption) -> bodies.Run:
        """Decide a run's confirmation, or answer its question.

        The answer comes once that is stored. The same decision again runs nothing.
        """
        session = await self._session(request)
        call = session.log.standing.calls.get(body.call or "")
        if call and call.request.confirm_by == "operator":
            await session.confirm(
                call.request.id, bool(body.approve), await caller_of(request).acting_as(body.operator)
            )
        elif "talk" not in caller_of(request).scopes:
            raise AntiphonError("forbidden", "An operator can decide only an operator's confirmation.")
        elif body.call:
            await session.confirm(body.call, bool(body.approve))
        else:
            await session.accept(body.text or "", body.id and f"answer_{body.id}")
        return run_of(session.record, session.log.events)

    async def cancel_run(self, request: web.Request) -> bodies.Run:
        """End a run, unless it has ended.

        A tool that is running is not stopped, and nothing is rolled back.
        """
        session = await self._session(request)
        await session.end("cancelled", Failed(code="cancelled", message="The run was cancelled."))
        return run_of(session.record, session.log.events)

    async def _session(self, request: web.Request) -> Session:
        return await self._archive.session((await self._runs.record(request.match_info["run"])).id)
