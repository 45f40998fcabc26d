"""One company as it runs: its apps, its conversations, and the work that they leave."""

import asyncio
import functools
from collections.abc import Callable, Mapping

from antiphon.agents.tasks import Tasks
from antiphon.agents.tools.notary import Notary
from antiphon.channels.served import Served
from antiphon.server.api.operations import Operation
from antiphon.server.apps.deployment import Deployment
from antiphon.server.apps.publishing import Apps
from antiphon.server.archive import Archive
from antiphon.server.background.dispatch import Dispatch, expects_jobs, schedules_of
from antiphon.server.background.runs import Runs
from antiphon.server.background.triggers import watch_mail
from antiphon.server.background.webhook_triggers import WebhookTriggers
from antiphon.server.confinement.preparing import Prepared
from antiphon.server.database.companies import DEFAULT, CompanyRecord
from antiphon.server.database.sealing import signing_key
from antiphon.server.expiry import keep_expiring
from antiphon.server.host import Host
from antiphon.server.messengers.hub import Messengers


class Company:
    def __init__(
        self,
        record: CompanyRecord,
        host: Host,
        archive: Archive,
        files: Mapping[str, Prepared],
        check: Callable[[str, Prepared], None],
    ) -> None:
        """`check` is given the company's name and an app, and refuses one that would clash with another."""
        self.record, self.name, self.host, self.archive = record, record.name, host, archive
        own = host.public_url if self.name == DEFAULT else host.public_url and host.public_url / "c" / self.name
        self.public_url = own
        self.runs, self._tasks = Runs(archive), Tasks()
        self.apps = Apps(host, archive, files, self._deployment, lambda app: check(self.name, app), self._withdrawn)
        self.webhook_triggers = WebhookTriggers(archive, self.runs)
        self.messengers = Messengers(archive, host.limits.file_bytes, host.tasks)
        self.dispatch = Dispatch(
            archive,
            self.runs,
            host.telephones,
            self.messengers,
            host.models.loaded,
            self.apps.is_gone,
            host.config.console.fence,
        )
        self.operations: list[Operation] = []
        """The API's, once it has been asked for."""
        self._deployments: list[Deployment] = []
        self._sweeping: asyncio.Task[None] | None = None

    async def open(self) -> None:
        store = self.host.store
        assert store
        self.archive.opened, self.archive.books = store, self.host.books
        self.archive.recordings.store = store
        self.archive.notary = Notary(await store.run(lambda db: signing_key(db, store.vault, self.name)))
        await self.apps.start_files()

    async def attend(self) -> None:
        """Start its apps' chores and listeners anew, for when the server has its queue, or begins to listen."""
        self._keep_sweeping()
        for deployment in self._deployments:
            await deployment.attend()

    async def quieten(self) -> None:
        await asyncio.gather(
            self._tasks.close(), self.archive.recordings.close(), *(each.quieten() for each in self._deployments)
        )

    async def withdraw(self) -> None:
        for deployment in self._deployments:
            if served := deployment.served:
                await deployment.withdraw()
                self._withdrawn(served.app.name)

    async def close(self) -> None:
        await self.quieten()
        for deployment in self._deployments:
            await deployment.close()
        await self.dispatch.close()
        await self.messengers.close()
        self.archive.apps.clear()
        self.archive.opened = None

    def _deployment(self) -> Deployment:
        self._deployments = [each for each in self._deployments if not each.is_spent]
        self._deployments.append(new := Deployment(self.host, self.archive, self.public_url, self._attend))
        return new

    def _attend(self, served: Served, tasks: Tasks) -> None:
        """With no queue, as in an app's tests, nothing expires and nothing is sent."""
        if not (queue := self.archive.store.queue):
            return
        if expects_jobs(served.app):
            queue.start()
        self._keep_sweeping()
        if served.app.expires_s:
            expire = functools.partial(keep_expiring, self.archive, served)
            tasks.start(self.archive.store.node.alone(f"expiry/{self.name}/{served.app.name}", expire))
        if self.host.listening:
            queue.keep_schedules(self.name, served.app.name, schedules_of(served.app))
            watch_mail(self.archive, self.runs, served, tasks)
            self.messengers.start(served, tasks)

    def _withdrawn(self, app: str) -> None:
        if queue := self.archive.store.queue:
            queue.keep_schedules(self.name, app, [])

    def _keep_sweeping(self) -> None:
        if not self._sweeping or self._sweeping.done():
            recording = any(served.app.recording for served in self.archive.apps.values())
            self._sweeping = self._tasks.start(self.archive.recordings.keep_sweeping(recording=recording))
