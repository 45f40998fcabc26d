"""Changes a company's apps and variables, one change at a time on all the nodes together."""

import asyncio
import contextlib
import dataclasses
import functools
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa

from antiphon.agents.app.risks import warnings_for
from antiphon.agents.app.settings import Mistake
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.server.apps.definitions import without_secrets
from antiphon.server.apps.drafts import SUFFIX, Draft
from antiphon.server.apps.merging import same
from antiphon.server.apps.running import RunningApps
from antiphon.server.confinement.preparing import Prepared
from antiphon.server.database import apps as rows
from antiphon.server.database.ageing import days_of
from antiphon.server.database.apps import Revision, StoredApp, Variable
from antiphon.server.database.stamps import OvertakenError
from antiphon.server.expiry import end_waiting

P = ParamSpec("P")
T = TypeVar("T")

MOST_APPS = 200


def _in_turn(
    change: Callable[Concatenate["Apps", P], Awaitable[T]],
) -> Callable[Concatenate["Apps", P], Coroutine[Any, Any, T]]:
    """It is checked against all that has been stored, and again if another node stores something first."""

    async def in_turn(self: "Apps", /, *given: P.args, **named: P.kwargs) -> T:
        async with self.changing:
            while True:
                await self._catch_up()
                with contextlib.suppress(OvertakenError):
                    return await change(self, *given, **named)

    return in_turn


class Apps(RunningApps):
    async def one(self, name: str) -> StoredApp:
        if not (name.isprintable() and (found := await self.stored(name))):
            raise AntiphonError("unknown_app", f"There is no app `{name}`.")
        return found[0]

    async def revisions(self, name: str, *, up_to: int | None, limit: int) -> list[Revision]:
        company, store = self._archive.company, self._archive.store
        return await store.run(lambda db: rows.read_revisions(db, company, name, up_to=up_to, limit=limit))

    async def warnings(self, prepared: Prepared) -> list[Mistake]:
        return await asyncio.to_thread(lambda: list(warnings_for(prepared.written, prepared.running)))

    @_in_turn
    async def publish(
        self,
        definition: Json,
        author: str,
        *,
        is_new: bool,
        may_delete: bool = False,
        note: str = "",
        layout: Json | None = None,
        after: int | None = None,
        variables: Sequence[Variable] = (),
    ) -> StoredApp:
        """Store it as the next version, with those variables, and run it. If anything fails, nothing has changed."""
        name = (prepared := await self.prepare(definition, variables)).written.name
        was = await self._replaced(name, is_new, after)
        if self._over_own_file(was, definition)[1]:
            cause = f"This node has another version of the file of `{name}` than the node that started last"
            raise AntiphonError("version_conflict", f"{cause}, and the edit is where they differ. Try again later.")
        if not may_delete and await self._would_delete_sooner(name, prepared.written.keep_days):
            message = "Keeping an app's conversations for less time deletes them, so it needs the scope `talk`."
            raise AntiphonError("forbidden", message)
        layout = (was.layout if was else {}) if layout is None else layout
        definition, typed = without_secrets(definition, prepared.written, await self._taken(name, variables))
        variables = [*variables, *(Variable(key, value, secret=True) for key, value in typed.items())]
        if was and same(definition, was.live.definition) and not variables and self._runs_well(name):
            await self._write(app := dataclasses.replace(was, layout=layout), was)
            return app
        live = Revision(was.live.number + 1 if was else 1, definition, author, note)
        app = dataclasses.replace(was or StoredApp(name, live), live=live, layout=layout)
        if name not in self.files:
            app = dataclasses.replace(app, synced=None)  # Whatever file it had, it now runs without.
        async with self._deployment(name).changing_to(await self.prepare(definition, variables) if typed else prepared):
            await self._write(app, was, variables)
        self.faults.pop(name, None)
        return app

    @_in_turn
    async def draft(self, definition: Json, user: Json) -> tuple[str, str]:
        """In place of that app's last draft. Returns the name under which it is served, and a user token for it."""
        prepared, draft = await self.prepare(definition), Draft(definition)
        with self._stopping(draft.name):
            stopped = await self._drafts.make_room(draft)
            async with self._drafts.starting(draft, prepared, self.library(prepared.running.name)):
                await self._commit(functools.partial(self._drafts.write, draft, stopped))
        return draft.name, draft.token_for(user)

    @_in_turn
    async def forget_conflicts(self, name: str) -> None:
        await self._write(dataclasses.replace(was := await self.one(name), conflicts=[]), was)

    @_in_turn
    async def delete(self, name: str) -> None:
        await self.one(name)
        if name in self.files:
            raise AntiphonError("in_use", f"`{name}` comes from a file. Start the server without it first.")
        with self._stopping(name, name + SUFFIX):
            await self._withdraw(name)
            await end_waiting(self._archive, name, name + SUFFIX)
            await self._commit(lambda db: rows.delete_app(db, self._archive.company, name, name + SUFFIX))
        self._forget(name)
        if self._archive.store.node.id:  # The others have been serving it until now.
            await end_waiting(self._archive, name, name + SUFFIX)

    async def is_gone(self, name: str) -> bool:
        """Of an app that is not served: whether it never will be again."""
        company = self._archive.company
        return name.endswith(SUFFIX) or await self._archive.store.run(lambda db: rows.is_deleted(db, company, name))

    @_in_turn
    async def set_variable(self, variable: Variable) -> None:
        """The apps that read it take it up. If one that is running could not, nothing changes."""
        async with contextlib.AsyncExitStack() as changing:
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

    @_in_turn
    async def delete_variable(self, name: str) -> None:
        def delete(db: sa.Connection) -> None:
            if not db.execute(rows.variables.delete().filter_by(company=self._archive.company, name=name)).rowcount:
                raise AntiphonError("not_found", f"There is no variable `{name}`.")

        if readers := await self.readers_of(name):
            raise AntiphonError("in_use", f"It is read by {', '.join(f'`{app.name}`' for app in readers)}.")
        await self._commit(delete)

    async def readers_of(self, variable: str) -> list[StoredApp]:
        return [app for app in await self.stored() if variable in self.company_variables_in(app)]

    def _runs_well(self, name: str) -> bool:
        return name in self._archive.apps and name not in self.faults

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

    async def _would_delete_sooner(self, name: str, keep_days: float | None) -> bool:
        """Also those of a deleted app of that name."""
        company, store, days_kept = self._archive.company, self._archive.store, self._host.config.days_kept
        if days_kept(keep_days) >= days_kept(await store.run(lambda db: days_of(db, company, name))):
            return False
        return bool(await store.list_sessions(company, app=name, user=None, before=None, limit=1))

    async def _taken(self, name: str, more: Sequence[Variable]) -> dict[str, str | None]:
        known = [*await self.variables.stored(), *(await self.variables.opened()).values(), *more]
        own = dict.fromkeys(
            [*(self.files[name].variables if name in self.files else ()), *self._host.config.console.variables]
        )
        return {each.name: each.value if each.secret else None for each in known} | own
