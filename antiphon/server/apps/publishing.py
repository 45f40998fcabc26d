"""Keeps a company's apps in the database and running, one change at a time."""

import asyncio
import contextlib
import dataclasses
import logging
from collections.abc import Callable, Mapping, Sequence

import sqlalchemy as sa
from pydantic import ValidationError

from antiphon.agents.app.risks import warnings_for
from antiphon.agents.app.settings import Mistake
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.server.apps.definitions import MistakesError, definition_of, variables_in, without_secrets
from antiphon.server.apps.deployment import Deployment
from antiphon.server.apps.drafts import SUFFIX, Drafts
from antiphon.server.apps.merging import changes, same
from antiphon.server.apps.syncing import synced
from antiphon.server.apps.variables import Variables
from antiphon.server.archive import Archive
from antiphon.server.confinement.preparing import Prepared, prepare, unedited
from antiphon.server.database import apps as rows
from antiphon.server.database.apps import Revision, StoredApp, Variable
from antiphon.server.expiry import end_waiting
from antiphon.server.host import Host
from antiphon.server.knowledge.libraries import AppLibrary

log = logging.getLogger(__name__)

MOST_APPS = 200


class Apps:
    def __init__(
        self,
        host: Host,
        archive: Archive,
        files: Mapping[str, Prepared],
        deployment: Callable[[], Deployment],
        check: Callable[[Prepared], None],
        withdrawn: Callable[[str], None],
    ) -> None:
        """`check` refuses what would clash with another app, and `withdrawn` is told of one that is deleted."""
        self._host, self._archive, self.files, self._check, self._withdrawn = host, archive, files, check, withdrawn
        self.variables, self.changing = Variables(archive, host.vault), asyncio.Lock()
        self._new_deployment, self._drafts = deployment, Drafts(deployment, host.tasks)
        self.deployments: dict[str, Deployment] = {}
        self.faults: dict[str, str] = {}
        """Why each app that should be running is not."""

    async def start_files(self) -> None:
        """Raises `AntiphonError` if one cannot run."""
        for name, file in self.files.items():
            while True:
                was = next(iter(await self.stored(name)), None)
                app = await synced(file, was, self._start_with_file)
                try:
                    await self._write(app, was)
                except AntiphonError as error:
                    if error.code != "version_conflict":  # Another server is starting too.
                        raise
                else:
                    break

    async def start_others(self) -> None:
        for app in await self.stored():
            if app.synced is None:
                try:
                    await self._start(await self.prepare(app.live.definition))
                except AntiphonError as error:
                    log.error("The app `%s` of `%s` cannot run: %s", app.name, self._archive.company, error)
                    self.faults[app.name] = error.message
                except Exception:
                    log.exception("The app `%s` of `%s` cannot run", app.name, self._archive.company)
                    self.faults[app.name] = "It could not be started; the server's log has the cause."

    async def stored(self, name: str | None = None) -> list[StoredApp]:
        return await self._archive.store.run(lambda db: rows.read_apps(db, self._archive.company, name))

    async def one(self, name: str) -> StoredApp:
        if not (name.isprintable() and (found := await self.stored(name))):
            raise AntiphonError("unknown_app", f"There is no app `{name}`.")
        return found[0]

    async def revisions(self, name: str, *, up_to: int | None, limit: int) -> list[Revision]:
        company, store = self._archive.company, self._archive.store
        return await store.run(lambda db: rows.read_revisions(db, company, name, up_to=up_to, limit=limit))

    def library(self, name: str) -> AppLibrary:
        return self.deployments[name].library if name in self.deployments else AppLibrary({})

    async def prepare(self, definition: Json, more: Sequence[Variable] = ()) -> Prepared:
        """Raises `MistakesError`. `more` are variables that are about to be stored."""
        file = self.files.get(name) if isinstance(name := definition.get("name"), str) else None
        values = {each.name: each.value for each in (*(await self.variables.opened()).values(), *more)}
        if file and same(definition, definition_of(file.written)):
            return await asyncio.to_thread(unedited, file, values, self._host.config.console)
        try:
            prepared = await asyncio.to_thread(prepare, definition, file, values, self._host.config.console)
        except ValidationError as refusal:
            raise MistakesError.of(refusal) from None
        self._check(prepared)
        return prepared

    async def warnings(self, prepared: Prepared) -> list[Mistake]:
        return await asyncio.to_thread(lambda: list(warnings_for(prepared.written, prepared.running)))

    async def publish(
        self,
        definition: Json,
        author: str,
        *,
        is_new: bool,
        note: str = "",
        layout: Json | None = None,
        after: int | None = None,
        variables: Sequence[Variable] = (),
    ) -> StoredApp:
        """Store it as the next version, with those variables, and run it. If anything fails, nothing has changed."""
        async with self.changing:
            name = (prepared := await self.prepare(definition, variables)).written.name
            was = await self._replaced(name, is_new, after)
            layout = (was.layout if was else {}) if layout is None else layout
            definition, typed = without_secrets(definition, prepared.written, await self._taken(name, variables))
            variables = [*variables, *(Variable(key, value, secret=True) for key, value in typed.items())]
            if was and same(definition, was.live.definition) and not variables and name in self._archive.apps:
                await self._write(app := dataclasses.replace(was, layout=layout), was)
                return app
            live = Revision(was.live.number + 1 if was else 1, definition, author, note)
            app = dataclasses.replace(was or StoredApp(name, live), live=live, layout=layout)
            if name not in self.files:
                app = dataclasses.replace(app, synced=None)  # Whatever file it had, it now runs without.
            async with self._deployment(name).changing_to(
                await self.prepare(definition, variables) if typed else prepared
            ):
                await self._write(app, was, variables)
            self.faults.pop(name, None)
            return app

    async def draft(self, definition: Json, user: Json) -> tuple[str, str]:
        async with self.changing:
            prepared = await self.prepare(definition)
            return await self._drafts.run(prepared, self.library(prepared.running.name), user)

    async def forget_conflicts(self, name: str) -> None:
        async with self.changing:
            await self._write(dataclasses.replace(was := await self.one(name), conflicts=[]), was)

    async def delete(self, name: str) -> None:
        async with self.changing:
            await self.one(name)
            if name in self.files:
                raise AntiphonError("in_use", f"`{name}` comes from a file. Start the server without it first.")
            await self._drafts.stop(name + SUFFIX)
            if deployment := self.deployments.pop(name, None):
                await deployment.withdraw()
            for each in (name, name + SUFFIX):
                await end_waiting(self._archive, each)
            await self._archive.store.run(lambda db: rows.delete_app(db, self._archive.company, name, name + SUFFIX))
            self.faults.pop(name, None)
            self._withdrawn(name)

    async def is_gone(self, name: str) -> bool:
        """Of an app that is not served: whether it never will be again."""
        company = self._archive.company
        return name.endswith(SUFFIX) or await self._archive.store.run(lambda db: rows.is_deleted(db, company, name))

    async def set_variable(self, variable: Variable) -> None:
        """The apps that read it take it up. If one that is running could not, nothing changes."""
        async with self.changing, contextlib.AsyncExitStack() as changing:
            for app in await self.readers_of(variable.name):
                try:
                    prepared = await self.prepare(app.live.definition, [variable])
                    await changing.enter_async_context(self._deployment(app.name).changing_to(prepared))
                except AntiphonError as error:
                    if error.code != "bad_settings":
                        raise
                    if app.name not in self.faults:
                        raise AntiphonError("bad_settings", f"`{app.name}` could not run with that. {error}") from None
                    self.faults[app.name] = error.message
                else:
                    self.faults.pop(app.name, None)
            await self._write(None, None, [variable])

    async def delete_variable(self, name: str) -> None:
        async with self.changing:
            if readers := await self.readers_of(name):
                raise AntiphonError("in_use", f"It is read by {', '.join(f'`{app.name}`' for app in readers)}.")
            gone = rows.variables.delete().filter_by(company=self._archive.company, name=name)
            if not await self._archive.store.run(lambda db: db.execute(gone).rowcount):
                raise AntiphonError("not_found", f"There is no variable `{name}`.")

    async def readers_of(self, variable: str) -> list[StoredApp]:
        return [app for app in await self.stored() if variable in self.company_variables_in(app)]

    def company_variables_in(self, app: StoredApp) -> set[str]:
        """What its file says reads the host's environment instead, and an app that is stopped reads nothing."""
        if app.synced is not None and app.name not in self.files:
            return set()
        edits = changes(app.synced or {}, app.live.definition)
        return set().union(*(variables_in(edit["after"]) for edit in edits))

    async def _start(self, prepared: Prepared) -> None:
        async with self._deployment(prepared.written.name).changing_to(prepared):
            pass

    async def _start_with_file(self, definition: Json) -> None:
        """Raises `MistakesError` if the console's edits may be at fault."""
        prepared = await self.prepare(definition)
        try:
            await self._start(prepared)
        except AntiphonError as error:
            if prepared.edited and error.code == "bad_settings":
                raise MistakesError([((), error.message)]) from None
            raise

    def _deployment(self, name: str) -> Deployment:
        if name not in self.deployments:
            self.deployments[name] = self._new_deployment()
        return self.deployments[name]

    async def _replaced(self, name: str, is_new: bool, after: int | None) -> StoredApp | None:
        if is_new:
            if name in (names := [each.name for each in await self.stored()]):
                raise AntiphonError("name_taken", f"There is already an app `{name}`; choose another name.")
            if len(names) >= MOST_APPS:
                raise AntiphonError("too_large", f"A company may have {MOST_APPS} apps.")
            return None
        if after not in (None, (was := await self.one(name)).live.number):
            by = was.live.author or "its file"
            raise AntiphonError("version_conflict", f"Version {was.live.number} has come from {by} since {after}.")
        return was

    async def _taken(self, name: str, more: Sequence[Variable]) -> dict[str, str | None]:
        known = [*await self.variables.stored(), *(await self.variables.opened()).values(), *more]
        own = dict.fromkeys(
            [*(self.files[name].variables if name in self.files else ()), *self._host.config.console.variables]
        )
        return {each.name: each.value if each.secret else None for each in known} | own

    async def _write(self, app: StoredApp | None, was: StoredApp | None, variables: Sequence[Variable] = ()) -> None:
        company, sealed = self._archive.company, await self.variables.sealed(variables)

        def write(db: sa.Connection) -> None:
            for variable in sealed:
                rows.write_variable(db, company, variable)
            if app:
                rows.write_app(db, company, app, was)

        if sealed or app is not was:
            await self._archive.store.run(write)
