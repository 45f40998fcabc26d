"""The API's operations on an app's versions."""

import asyncio
import difflib
from datetime import datetime
from typing import Any

from aiohttp import hdrs, web
from pydantic import Field

from antiphon.agents.errors import AntiphonError
from antiphon.server.api.apps import AppsApi, WholeApp
from antiphon.server.api.bodies import Answer, Given, PageSize
from antiphon.server.api.operations import YAML, Operation
from antiphon.server.apps.definitions import as_yaml
from antiphon.server.apps.merging import changes
from antiphon.server.apps.publishing import Apps
from antiphon.server.database.apps import Revision

_MOST = 2**31 - 1


class VersionSearch(Given):
    limit: PageSize = 50
    cursor: int | None = Field(default=None, ge=1, le=_MOST)
    """The `next` of the page before."""


class Comparison(Given):
    since: int | None = Field(default=None, ge=0, le=_MOST)
    """By default the version before. 0 is nothing."""


class Version(Answer):
    number: int
    created_at: datetime
    author: str | None
    """Null if it came from the app's file."""
    note: str


class WholeVersion(Version):
    definition: dict[str, Any]


class Versions(Answer):
    versions: list[Version]
    next: str | None


class Change(Answer):
    """`before` or `after` is null for a key that was added or removed."""

    path: list[str | int]
    before: Any
    after: Any


class Changes(Answer):
    changes: list[Change]
    diff: str
    """Of the two as YAML, in the unified format."""


class VersionsApi:
    def __init__(self, apps: Apps, api: AppsApi) -> None:
        self._apps, self._api = apps, api

    def operations(self) -> list[Operation]:
        every, one = "/apps/{app}/versions", "/apps/{app}/versions/{number}"
        return [
            Operation("GET", every, self.list_versions, Versions, query=VersionSearch, needs="review"),
            Operation("GET", one, self.read_version, WholeVersion, needs="review"),
            Operation("GET", f"{one}/yaml", self.export_version, gives=YAML, needs="review"),
            Operation("GET", f"{one}/changes", self.compare_versions, Changes, query=Comparison, needs="review"),
            Operation("POST", f"{one}/restore", self.restore_version, WholeApp, needs="build"),
        ]

    async def list_versions(self, request: web.Request, query: VersionSearch) -> Versions:
        """List an app's versions, newest first."""
        app = await self._apps.one(request.match_info["app"])
        found = await self._apps.revisions(app.name, up_to=query.cursor, limit=query.limit + 1)
        following = str(found[-1].number) if len(found) > query.limit else None
        return Versions(versions=[Version.model_validate(each) for each in found[: query.limit]], next=following)

    async def read_version(self, request: web.Request) -> WholeVersion:
        """Read a version's definition."""
        return WholeVersion.model_validate(await self._version(request))

    async def export_version(self, request: web.Request) -> web.Response:
        """Get a version as an app file. Its variables and secrets are not in it."""
        text = await asyncio.to_thread(as_yaml, (await self._version(request)).definition)
        saved_as = f'attachment; filename="{request.match_info["app"]}.yaml"'
        return web.Response(text=text, content_type=YAML, headers={hdrs.CONTENT_DISPOSITION: saved_as})

    async def compare_versions(self, request: web.Request, query: Comparison) -> Changes:
        """See what differs in a version from another."""
        version = await self._version(request)
        since = version.number - 1 if query.since is None else query.since
        before = (await self._version(request, str(since))).definition if since else {}

        def compared() -> Changes:
            old, new = as_yaml(before) if before else "", as_yaml(version.definition)
            names = f"version {since}", f"version {version.number}"
            diff = "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), *names))
            return Changes.model_validate({"changes": list(changes(before, version.definition)), "diff": diff})

        return await asyncio.to_thread(compared)

    async def restore_version(self, request: web.Request) -> WholeApp:
        """Publish an earlier version again, as the next."""
        version = await self._version(request)
        return await self._api.publish(
            request, version.definition, is_new=False, note=f"Version {version.number} again"
        )

    async def _version(self, request: web.Request, number: str | None = None) -> Revision:
        app, number = await self._apps.one(request.match_info["app"]), number or request.match_info["number"]
        if not (number.isdecimal() and len(number) < 10 and 0 < int(number) <= app.live.number):
            raise AntiphonError("not_found", f"`{app.name}` has the versions 1 to {app.live.number}.")
        return (await self._apps.revisions(app.name, up_to=int(number), limit=1))[0]
