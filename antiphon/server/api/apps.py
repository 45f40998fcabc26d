"""The API's operations on apps."""

import asyncio
import contextlib
import html
import json
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from aiohttp import web
from pydantic import Field, model_validator
from yarl import URL

from antiphon.agents.app.document import MAX_BYTES
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.server.api.access import caller_of
from antiphon.server.api.bodies import Answer, Given, Identity, Mistake
from antiphon.server.api.operations import ROOT, Operation
from antiphon.server.apps.definitions import MistakesError, from_yaml, listed
from antiphon.server.companies.company import Company
from antiphon.server.companies.directory import Companies
from antiphon.server.database.apps import StoredApp

# Under the app's URL. A channel that is not here has no address that anyone has to be given.
_ADDRESSES = {"web": "", "twilio": "twilio/voice", "whatsapp": "whatsapp", "amocrm": "amocrm/:scope_id"}
_ADDRESSES |= {"salesbot": "salesbot"}
MOST_BYTES = 2 * MAX_BYTES


class Definition(Given):
    definition: dict[str, Any]
    """An app file, as JSON."""


class Draft(Definition):
    user: Identity = Identity()


class NewApp(Given):
    """Either `definition` or `yaml`. A secret that is written out in it is moved to a variable."""

    definition: dict[str, Any] | None = None
    yaml: str | None = None
    layout: dict[str, Any] | None = None
    """The builder's own. It is not part of a version."""
    note: Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")] = ""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.definition is None) == (self.yaml is None):
            raise ValueError("give either `definition` or `yaml`")
        json.dumps(self.layout, allow_nan=False)  # PostgreSQL would refuse it.
        return self


class ChangedApp(NewApp):
    after: int | None = None
    """The version that was edited. If there is a later one, nothing is changed."""


class Channel(Answer):
    name: str
    address: str | None


class AppSummary(Answer):
    name: str
    source: Literal["console", "file"]
    """`file` is also for one that a Python program gives."""
    version: int
    updated_at: datetime
    status: Literal["running", "stopped", "failed"]
    """It is `stopped` if the server was started without its file."""
    error: str | None
    channels: list[Channel]
    url: str | None
    """Of its page."""
    embed: str | None
    """The line that puts its widget on a site."""
    agents: list[str]
    conflict_count: int


class Conflict(Answer):
    """The console and the app's file both changed this, and the file has won."""

    path: list[str | int]
    console: Any
    file: Any
    reason: str | None


class WholeApp(AppSummary):
    definition: dict[str, Any]
    """`********` stands for a secret that is written out in its file."""
    layout: dict[str, Any]
    warnings: list[Mistake]
    conflicts: list[Conflict]


class AppList(Answer):
    apps: list[AppSummary]


class Findings(Answer):
    mistakes: list[Mistake]
    warnings: list[Mistake]


class RunningDraft(Answer):
    app: str
    """The name under which its widget and its socket are served."""
    user_token: str


class AppsApi:
    def __init__(self, company: Company, companies: Companies) -> None:
        self._company, self._companies, self._apps = company, companies, company.apps

    def operations(self) -> list[Operation]:
        one, building = "/apps/{app}", dict[str, Any](needs="build", most_bytes=MOST_BYTES)
        return [
            Operation("GET", "/apps", self.list_apps, AppList, needs="review"),
            Operation("POST", "/apps", self.create_app, WholeApp, 201, NewApp, **building),
            Operation("GET", one, self.read_app, WholeApp, needs="review"),
            Operation("PUT", one, self.change_app, WholeApp, body=ChangedApp, **building),
            Operation("DELETE", one, self.delete_app, status=204, needs="build"),
            Operation("POST", f"{one}/check", self.check_app, Findings, body=Definition, **building),
            Operation("POST", f"{one}/draft", self.run_draft, RunningDraft, body=Draft, **building),
            Operation("DELETE", f"{one}/conflicts", self.forget_conflicts, status=204, needs="build"),
        ]

    async def list_apps(self, request: web.Request) -> AppList:
        """List the company's apps, by name."""
        return AppList(apps=[self._summary(request, app) for app in await self._apps.stored()])

    async def create_app(self, request: web.Request, body: NewApp) -> WholeApp:
        """Make an app, which runs at once."""
        return await self.publish(request, await _definition_in(body), is_new=True, note=body.note, layout=body.layout)

    async def read_app(self, request: web.Request) -> WholeApp:
        """Read an app as it runs."""
        return await self._whole(request, await self._apps.one(request.match_info["app"]))

    async def change_app(self, request: web.Request, body: ChangedApp) -> WholeApp:
        """Publish the next version of an app, which runs at once.

        A conversation in progress keeps its agents and steps, and takes the new tools, models and channels.
        """
        await self._apps.one(request.match_info["app"])
        definition, given = named(request, await _definition_in(body)), body.model_dump(include={"note", "layout"})
        return await self.publish(request, definition, is_new=False, after=body.after, **given)

    async def delete_app(self, request: web.Request) -> web.Response:
        """Delete an app, with its versions, its knowledge and its store.

        Its conversations stay, and those in progress end.
        """
        await self._apps.delete(request.match_info["app"])
        return web.Response(status=204)

    async def check_app(self, request: web.Request, body: Definition) -> Findings:
        """Find what is wrong or risky in a definition. The app need not exist."""
        try:
            prepared = await self._apps.prepare(named(request, body.definition))
        except MistakesError as error:
            return Findings.model_validate(error.details | {"warnings": []})
        return Findings.model_validate({"mistakes": [], "warnings": listed(await self._apps.warnings(prepared))})

    async def run_draft(self, request: web.Request, body: Draft) -> RunningDraft:
        """Run a definition privately for two hours, in place of the app's last draft.

        Its tools are real. It has only the web channel, no triggers or webhooks, and the published app's knowledge.
        """
        app, token = await self._apps.draft(named(request, body.definition), body.user.model_dump(exclude_none=True))
        return RunningDraft(app=app, user_token=token)

    async def forget_conflicts(self, request: web.Request) -> web.Response:
        """Mark an app's conflicts with its file as seen."""
        await self._apps.forget_conflicts(request.match_info["app"])
        return web.Response(status=204)

    async def publish(self, request: web.Request, definition: Json, **options: Any) -> WholeApp:
        caller = caller_of(request)
        app = await self._apps.publish(definition, caller.name, may_delete="talk" in caller.scopes, **options)
        return await self._whole(request, app)

    async def _whole(self, request: web.Request, app: StoredApp) -> WholeApp:
        prepared = deployment.prepared if (deployment := self._apps.deployments.get(app.name)) else None
        own = {"definition": app.live.definition, "layout": app.layout, "conflicts": app.conflicts}
        warnings = listed(await self._apps.warnings(prepared)) if prepared else []
        return WholeApp.model_validate(dict(self._summary(request, app)) | own | {"warnings": warnings})

    def _summary(self, request: web.Request, app: StoredApp) -> AppSummary:
        served, fault = self._company.archive.apps.get(app.name), self._apps.faults.get(app.name)
        asked_at = _root_of(request)
        site, hooks = str(self._companies.own_url(self._company) or asked_at), str(self._company.public_url or asked_at)

        def address(channel: str) -> str | None:
            root = (site if channel == "web" else hooks).rstrip("/")
            return f"{root}/apps/{app.name}/{_ADDRESSES[channel]}" if channel in _ADDRESSES else None

        channels = list(app.live.definition.get("channels") or ["web"])
        script = html.escape(f"{site.rstrip('/')}/widget.js")
        return AppSummary(
            name=app.name,
            source="console" if app.synced is None else "file",
            version=app.live.number,
            updated_at=app.live.created_at,
            status="running" if served else "failed" if fault else "stopped",
            error=fault,
            channels=[Channel(name=each, address=address(each)) for each in channels],
            url=address("web") if "web" in channels else None,
            embed=f'<script src="{script}" data-app="{app.name}" async></script>' if "web" in channels else None,
            agents=list(app.live.definition.get("agents", {})),
            conflict_count=len(app.conflicts),
        )


def named(request: web.Request, definition: Json) -> Json:
    """With the name in the request's path."""
    if definition.get("name", name := request.match_info["app"]) != name:
        raise MistakesError([(("name",), f"should stay `{name}`, as it is part of the app's addresses")])
    return {"name": name} | definition


async def _definition_in(body: NewApp) -> Json:
    return await asyncio.to_thread(from_yaml, body.yaml or "") if body.definition is None else body.definition


def _root_of(request: web.Request) -> URL:
    with contextlib.suppress(ValueError):
        return request.url.with_path(request.path.partition(f"{ROOT}/")[0])
    raise AntiphonError("bad_frame", "The request's `Host` is not a host.")
