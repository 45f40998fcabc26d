"""The server's companies, and which of them a request is for."""

import asyncio
import contextlib
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path

from aiohttp import web
from yarl import URL

from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.channels.twilio.carrier import overflow_trouble
from antiphon.server.apps.definitions import MistakesError
from antiphon.server.apps.running import TOPIC
from antiphon.server.archive import Archive
from antiphon.server.companies.company import Company
from antiphon.server.confinement.preparing import Prepared
from antiphon.server.database import companies as rows
from antiphon.server.database.companies import DEFAULT, CompanyRecord
from antiphon.server.database.stamps import read_stamps
from antiphon.server.host import Host
from antiphon.server.messengers.hub import bot_trouble
from antiphon.server.nodes.looking import Looking
from antiphon.server.recordings import Recordings

log = logging.getLogger(__name__)

PATH = "/c/{company:[a-z0-9-]+}"
LOOK_S = 10.0
_PATIENCE_S = 5


class Companies:
    def __init__(self, host: Host, archive: Archive, files: Mapping[str, Prepared]) -> None:
        """The default company has that archive, and the apps that were given to the server."""
        self._host, self._changing = host, asyncio.Lock()
        self.default = Company(CompanyRecord(DEFAULT, ""), host, archive, files, self._check)
        self._all = {DEFAULT: self.default}
        self._by_host: dict[str, Company] = {}
        self._looking = Looking(self._look, host.tasks)
        self._catching_up: dict[Company, Looking] = {}

    def __iter__(self) -> Iterator[Company]:
        return iter(list(self._all.values()))

    def __len__(self) -> int:
        return len(self._all)

    def named(self, name: str) -> Company:
        if name not in self._all:
            raise AntiphonError("not_found", f"There is no company `{name}`.")
        return self._all[name]

    def of(self, request: web.Request) -> Company:
        """By its path, or else by its host."""
        if name := request.match_info.get("company"):
            return self.named(name)
        return self._by_host.get(_host_of(request), self.default)

    def own_url(self, company: Company) -> URL | None:
        """For people: its subdomain, if it has one. Carriers and messengers are given its path, which never changes."""
        root, subdomain = self._host.public_url, company.record.subdomain
        return root.with_host(f"{subdomain}.{root.host}") if root and subdomain else company.public_url

    async def open(self) -> None:
        """Only an app that was given to the server can stop its start."""
        await self.default.open()
        self._host.models.need_no_more()
        for record in await self.default.archive.store.run(rows.read_companies):
            company = self.default if record.name == DEFAULT else await self._add(record)
            company.record = record
            await company.apps.start_others()
        self._host.models.expect_no_more()
        self._index()
        if (node := self.default.archive.store.node).id:
            node.listen(TOPIC, self._looking.hear)
            node.after_gap(self._looking.hear)
            self._host.tasks.start(self._looking.every(LOOK_S))

    async def catch_up(self, company: Company | None = None) -> None:
        """Wait a few seconds at most for other nodes' changes to take effect here.

        With a company, for those to it that this node has heard of, which as a rule are none. Otherwise for all.
        """
        if self._host.store and self._host.store.node.id:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE_S):
                    await (self._looking.done() if company else self._looking.afresh())
                    for each, apps in list(self._catching_up.items()):
                        if company in (each, None):
                            await apps.done()

    def may_know(self, request: web.Request) -> Company | None:
        """As `of`, but None if it is for a company or a subdomain that this node has not heard of."""
        if name := request.match_info.get("company"):
            return self._all.get(name)
        root, host = self._host.public_url, _host_of(request)
        return self._by_host.get(host, None if root and host.endswith(f".{root.raw_host}") else self.default)

    async def create(self, record: CompanyRecord) -> Company:
        async with self._changing:
            await self.default.archive.store.run(lambda db: rows.write_company(db, record, is_new=True))
            self._tell()
            if earlier := self._all.get(record.name):  # Another node has deleted it.
                await self._drop(earlier)
            company = await self._add(record)
            self._index()
            return company

    async def change(self, record: CompanyRecord) -> None:
        async with self._changing:
            company = self.named(record.name)
            await self.default.archive.store.run(lambda db: rows.write_company(db, record, is_new=False))
            self._tell()
            company.record = record
            self._index()

    async def delete(self, name: str) -> None:
        """With all that it owns."""
        async with self._changing:
            if (company := self.named(name)) is self.default:
                raise AntiphonError("in_use", "The default company cannot be deleted.")
            async with company.apps.changing:  # Or a save could leave an app to the next company of that name.
                await company.withdraw()
                await company.archive.recordings.delete("")
                await self.default.archive.store.run(lambda db: rows.delete_company(db, name))
                self._tell()
                await self._close(company)
                await self.default.archive.store.drop_copies()

    async def do(self, job: Json) -> float | None:
        """The queue's handler."""
        await self.catch_up(self._all.get(name := job.get("company", DEFAULT)))
        if company := self._all.get(name):
            return await company.dispatch.do(job)
        return LOOK_S if name in await self.default.archive.store.run(read_stamps) else None

    async def take_up(self, company: str, app: str, session: str) -> None:
        """Go on with what a node that has gone was doing, if its app is served here."""
        if company in self._all and (served := self._all[company].archive.apps.get(app)):
            await self._host.models.loaded()
            await (await served.sessions.resume(session, None)).advance()

    def _tell(self) -> None:
        self.default.archive.store.node.tell(TOPIC)

    async def _look(self) -> None:
        """Each company's apps catch up by themselves, so that one that is slow to start holds up no other's."""
        async with self._changing:
            records, stamps = await self.default.archive.store.run(
                lambda db: (rows.read_companies(db), read_stamps(db))
            )
            stored = {record.name: record for record in records}
            for company in self:
                if (record := stored.get(company.name)) and record.created_at == company.record.created_at:
                    company.record = record
                elif company is not self.default:
                    await self._drop(company)
                    if not record:  # Or they may be those of the next company of that name.
                        await company.archive.recordings.delete("")
            for name in stored.keys() - self._all.keys():
                try:
                    await self._add(stored[name])
                except AntiphonError as error:
                    log.error("The company `%s` cannot be served by this node: %s", name, error)
            self._index()
            for company in self:
                if company.apps.seen.stamp != stamps.get(company.name):
                    self._catching_up.setdefault(company, Looking(company.apps.catch_up, self._host.tasks)).hear()

    async def _drop(self, company: Company) -> None:
        async with company.apps.changing:
            await company.withdraw()
            await self._close(company)

    async def _close(self, company: Company) -> None:
        del self._all[company.name]
        self._catching_up.pop(company, None)
        self._index()
        await company.close()

    async def _add(self, record: CompanyRecord) -> Company:
        archive = Archive({}, record.name, Recordings(Path(self._host.config.recordings, record.name)))
        await (company := Company(record, self._host, archive, {}, self._check)).open()
        self._all[record.name] = company
        return company

    def _index(self) -> None:
        urls = ((self.own_url(each), each) for each in self if each.record.subdomain)
        self._by_host = {str(url.raw_host): company for url, company in urls if url}

    def _check(self, company: str, prepared: Prepared) -> None:
        app = prepared.running
        others = (served for each in self for served in each.archive.apps.values())
        rest = [served.app for served in others if (served.company, served.app.name) != (company, app.name)]
        if trouble := bot_trouble(app, rest, self._host.public_url):
            raise MistakesError([(("channels", "telegram"), trouble)])
        if trouble := overflow_trouble(app):
            raise MistakesError([(("phone", "overflow"), trouble)])


def _host_of(request: web.Request) -> str:
    return request.host.lower().partition(":")[0]
