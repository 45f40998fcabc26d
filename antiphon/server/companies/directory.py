"""The server's companies, and which of them a request is for."""

import asyncio
from collections.abc import Iterator, Mapping
from pathlib import Path

from aiohttp import web
from yarl import URL

from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.channels.twilio.carrier import overflow_trouble
from antiphon.server.apps.definitions import MistakesError
from antiphon.server.archive import Archive
from antiphon.server.companies.company import Company
from antiphon.server.confinement.preparing import Prepared
from antiphon.server.database import companies as rows
from antiphon.server.database.companies import DEFAULT, CompanyRecord
from antiphon.server.host import Host
from antiphon.server.messengers.hub import bot_trouble
from antiphon.server.recordings import Recordings

PATH = "/c/{company:[a-z0-9-]+}"


class Companies:
    def __init__(self, host: Host, archive: Archive, files: Mapping[str, Prepared]) -> None:
        """The default company has that archive, and the apps that were given to the server."""
        self._host, self._changing = host, asyncio.Lock()
        self.default = Company(CompanyRecord(DEFAULT, ""), host, archive, files, self._check)
        self._all = {DEFAULT: self.default}
        self._by_host: dict[str, Company] = {}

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
        return self._by_host.get(request.host.lower().partition(":")[0], self.default)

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

    async def create(self, record: CompanyRecord) -> Company:
        async with self._changing:
            await self.default.archive.store.run(lambda db: rows.write_company(db, record, is_new=True))
            company = await self._add(record)
            self._index()
            return company

    async def change(self, record: CompanyRecord) -> None:
        async with self._changing:
            company = self.named(record.name)
            await self.default.archive.store.run(lambda db: rows.write_company(db, record, is_new=False))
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
                del self._all[name]
                self._index()
                await company.close()

    async def do(self, job: Json) -> float | None:
        """The queue's handler."""
        company = self._all.get(job.get("company", DEFAULT))
        return await company.dispatch.do(job) if company else None

    async def take_up(self, company: str, app: str, session: str) -> None:
        """Go on with what a node that has gone was doing, if its app is served here."""
        if company in self._all and (served := self._all[company].archive.apps.get(app)):
            await self._host.models.loaded()
            await (await served.sessions.resume(session, None)).advance()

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
