"""Takes what companies use at once, writes it in the background, and knows from memory what each has spent."""

import asyncio
import dataclasses
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Literal

import sqlalchemy as sa

from antiphon.agents.app.prices import Money, written_out
from antiphon.agents.errors import AntiphonError
from antiphon.agents.meter import Use
from antiphon.agents.tasks import Tasks
from antiphon.server.billing import ledger, plans, prompts
from antiphon.server.billing.amounts import total
from antiphon.server.billing.entries import Entry, priced
from antiphon.server.billing.ledger import Spent
from antiphon.server.billing.plans import Plan, Terms
from antiphon.server.database.store import SqlStore

log = logging.getLogger(__name__)

WRITE_EVERY_S = 1.0
_TICKS_BETWEEN_READS = 3
# On SQLite a reply's own write may have to wait for one batch.
_BATCH = 100
_MOST_PROMPTS = 5000
_TOPIC = "plans"


def now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class _Stored:
    """As the database last had them, with what other nodes have written."""

    plans: Mapping[str, Plan]
    subscriptions: Mapping[str, str]
    spent: Mapping[str, Spent]


@dataclass(frozen=True)
class Allowance:
    period: Literal["month", "day"]
    limit: Money | None
    spent: Money
    renews_on: date
    """At midnight in UTC."""


class Books:
    def __init__(self, currency: str) -> None:
        self._no_plan, self._stored = Terms(currency=currency), _Stored({}, {}, {})
        self._waiting: list[Entry] = []
        self._unwritten: dict[str, Spent] = {}
        self._store: SqlStore | None = None
        self._writing, self._tasks = asyncio.Lock(), Tasks()
        self._timer: asyncio.TimerHandle | None = None

    async def open(self, store: SqlStore) -> None:
        self._store = store
        await self.flush()
        self._tick(1)
        store.node.listen(_TOPIC, lambda: self._tasks.closed or self._tasks.start(self._flush()))

    async def close(self) -> None:
        if self._timer:
            self._timer.cancel()
            try:
                await self.flush()
            except AntiphonError:
                log.error("%d records of usage could not be written, and are lost", len(self._waiting))
        await self._tasks.close()

    @property
    def plans(self) -> Mapping[str, Plan]:
        return self._stored.plans

    def plan_of(self, company: str) -> Plan | None:
        return self._stored.plans.get(self._stored.subscriptions.get(company, ""))

    def terms_of(self, company: str) -> Terms:
        return self.plan_of(company) or self._no_plan

    def allowances(self, company: str) -> list[Allowance]:
        """This month's and today's."""
        terms, today = self.terms_of(company), now().date()
        known = [item for each in (self._stored.spent, self._unwritten) for item in each.get(company, {}).items()]

        def spent(since: date) -> Decimal:
            return total(amount for (day, currency), amount in known if day >= since and currency == terms.currency)

        return [
            Allowance("month", terms.monthly_limit, spent(today.replace(day=1)), ledger.next_month(today)),
            Allowance("day", terms.daily_limit, spent(today), today + timedelta(days=1)),
        ]

    def limit_reached(self, company: str) -> str | None:
        if plan := self.plan_of(company):
            for each in self.allowances(company):
                if each.limit is not None and each.spent >= each.limit:
                    limit = f"{written_out(each.limit)} {plan.currency} a {each.period}"
                    return f"The spending limit of {limit} has been reached."
        return None

    def record(self, company: str, app: str, session: str, use: Use) -> None:
        terms = self.terms_of(company)
        entry = priced(Entry(company=company, app=app, session=session, at=now(), currency=terms.currency), use, terms)
        # While the database is down, costs are worth the memory and prompts are not.
        self._waiting.append(entry if len(self._waiting) < _MOST_PROMPTS else dataclasses.replace(entry, attempt=None))
        self._count(entry, 1)

    async def flush(self) -> None:
        """Write all that has been recorded so far, and read what others have. Cancelling is safe."""
        await self._tasks.finish(self._flush())

    async def change(self, work: Callable[[sa.Connection], None]) -> None:
        """Change plans or subscriptions, with effect at once."""
        assert self._store
        await self._store.run(work)
        self._store.node.tell(_TOPIC)
        await self.flush()

    def _tick(self, number: int) -> None:
        """A write that fails has been logged, and its entries wait for the next."""
        has_peers = self._store and self._store.engine.dialect.name == "postgresql"
        if (self._waiting or (has_peers and not number % _TICKS_BETWEEN_READS)) and not self._writing.locked():
            self._tasks.start(self._flush())
        self._timer = asyncio.get_running_loop().call_later(WRITE_EVERY_S, self._tick, number + 1)

    async def _flush(self) -> None:
        async with self._writing:
            for _ in range(len(self._waiting) // _BATCH + 1):
                await self._write(self._waiting[:_BATCH])

    async def _write(self, batch: Sequence[Entry]) -> None:
        def write_and_read(db: sa.Connection) -> _Stored:
            if batch:
                ledger.write(db, batch, asked)
            subscriptions = plans.read_subscriptions(db)
            return _Stored(plans.read_plans(db), subscriptions, ledger.read_spent(db, today))

        assert self._store
        asked, today = await asyncio.to_thread(_prompts_of, batch) if batch else {}, now().date()
        self._stored = await self._store.run(write_and_read)
        del self._waiting[: len(batch)]
        for entry in batch:
            self._count(entry, -1)

    def _count(self, entry: Entry, sign: int) -> None:
        if entry.cost:
            spent, key = self._unwritten.setdefault(entry.company, {}), (entry.at.date(), entry.currency)
            if amount := total([spent.pop(key, Decimal(0)), entry.cost.copy_sign(sign)]):
                spent[key] = amount


@dataclass(frozen=True)
class Account:
    """One company's `Meter`."""

    books: Books
    company: str

    @property
    def limit_reached(self) -> str | None:
        return self.books.limit_reached(self.company)

    def record(self, app: str, session: str, use: Use) -> None:
        self.books.record(self.company, app, session, use)


def _prompts_of(batch: Sequence[Entry]) -> dict[str, prompts.Prompt]:
    return {
        each.key: prompts.prompt_of(each.attempt, each.details["agent"], each.details["purpose"])
        for each in batch
        if each.attempt and each.session
    }
