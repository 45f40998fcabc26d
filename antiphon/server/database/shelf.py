"""One knowledge base's rows. Each transaction is short, and safe to repeat on several nodes at once."""

import dataclasses
import functools
import secrets
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, TypeVar

import sqlalchemy as sa

from antiphon.agents.knowledge.index import Entry
from antiphon.server.database.fingerprints import fingerprint
from antiphon.server.database.inserting import insert_into
from antiphon.server.database.store import SqlStore, in_utc
from antiphon.server.database.tables import documents, passages, uploads
from antiphon.server.database.writing import upsert

T = TypeVar("T")
TOPIC = "knowledge"
_AT_ONCE = 250


@dataclass(frozen=True, kw_only=True)
class Document:
    id: str
    name: str
    uploaded: bool
    size: int
    digest: str
    wanted: str | None = None
    edition: str | None = None
    recipe: str | None = None
    """Of its edition."""
    passages: int = 0
    error: str | None = None
    warning: str | None = None
    updated_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def is_settled(self) -> bool:
        return bool(self.error or (self.wanted and self.wanted == self.edition))


class Shelf:
    def __init__(self, store: SqlStore, company: str, app: str, base: str) -> None:
        self._store, self._run, self._company = store, store.run, company
        self._own = {"company": company, "app": app, "base": base}

    def id_of(self, name: str) -> str:
        return fingerprint(*self._own.values(), name)

    @property
    def id(self) -> str:
        return fingerprint(*self._own.values())

    def tell_others(self) -> None:
        """That it has changed."""
        self._store.node.tell(TOPIC, self.id)

    async def alone(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        await self._store.node.alone(f"{TOPIC}/{self.id}", work)

    async def stamp(self) -> int:
        """It changes whenever a document does."""
        query = sa.select(sa.func.sum(documents.c.stamp)).select_from(documents).filter_by(**self._own)
        return int(await self._run(lambda db: db.execute(query).scalar()) or 0)

    async def documents(self, **which: str) -> list[Document]:
        columns = (documents.c[each.name] for each in dataclasses.fields(Document))
        query = sa.select(*columns).filter_by(**self._own, **which)

        def select(db: sa.Connection) -> list[Document]:
            found = (Document(**row._asdict()) for row in db.execute(query))
            return [dataclasses.replace(each, updated_at=in_utc(each.updated_at)) for each in found]

        return await self._run(select)

    async def put_files(self, files: Sequence[Document]) -> None:
        """An upload of the same name stays."""
        for batch in _batches(files):
            await self._run(functools.partial(self._put, batch, ~documents.c.uploaded))

    async def put_upload(self, document: Document, content: bytes) -> None:
        def put(db: sa.Connection) -> None:
            self._put([document], sa.true(), db)
            upsert(db, uploads, {"company": self._company, "document": document.id, "content": content})

        await self._run(put)

    async def upload(self, document: str) -> bytes | None:
        query = sa.select(uploads.c.content).filter_by(company=self._company, document=document)
        return await self._run(lambda db: db.execute(query).scalar())

    async def remove(self, ids: Sequence[str], *, uploaded: bool) -> None:
        """Their passages are left to `sweep`."""
        delete = documents.delete().filter_by(**self._own, uploaded=uploaded)
        for batch in _batches(ids):
            await self._execute(delete.where(documents.c.id.in_(batch)))

    async def want(self, editions: Mapping[Document, str]) -> None:
        def update(batch: Sequence[Document], db: sa.Connection) -> None:
            for each in batch:
                db.execute(self._change(each, wanted=editions[each], error=None))

        for batch in _batches(sorted(editions, key=lambda each: each.id)):
            await self._run(functools.partial(update, batch))

    async def vectors(self, editions: Sequence[str]) -> dict[str, bytes]:
        """By their digests."""
        return {row.digest: row.vector for row in await self._passages(editions, "digest", "vector")}

    async def entries(self, editions: Sequence[str]) -> list[Entry]:
        rows = await self._passages(editions, *Entry._fields[1:])
        return [Entry._make((row.edition, *row[2:])) for row in rows]

    async def add(self, document: Document, first: int, entries: Sequence[tuple[Entry, str]]) -> bool:
        """Passages with their digests. Return whether their edition is still to be made."""
        rows = [
            entry._asdict() | {"company": self._company, "number": number, "digest": digest}
            for number, (entry, digest) in enumerate(entries, first)
        ]
        query = sa.select(documents.c.edition).filter_by(**self._own, id=document.id, wanted=document.wanted)

        def insert(db: sa.Connection) -> bool:
            if due := (row := db.execute(query).first()) is not None and row.edition != document.wanted:
                db.execute(insert_into(db, passages).on_conflict_do_nothing(), rows)
            return due

        return await self._run(insert)

    async def finish(self, document: Document, recipe: str, count: int, warning: str | None) -> None:
        """Make the wanted edition the one that is searched, if it is still wanted and is whole."""
        stored = sa.select(sa.func.count()).select_from(passages)
        whole = stored.filter_by(company=self._company, edition=document.wanted).scalar_subquery() == count
        change = self._change(document, edition=document.wanted, recipe=recipe, passages=count, warning=warning)
        await self._execute(change.filter_by(wanted=document.wanted).where(whole))

    async def fail(self, document: Document, error: str) -> None:
        """What it said before may no longer be true, so that goes."""
        change = self._change(document, error=error, edition=None, passages=0, warning=None)
        await self._execute(change.filter_by(wanted=document.wanted))

    async def sweep(self) -> None:
        """Delete the company's passages that belong to no document any more."""

        def unused(edition: sa.ColumnElement[str] | str) -> sa.ColumnElement[bool]:
            uses = sa.or_(documents.c.edition == edition, documents.c.wanted == edition)
            return ~sa.exists().where(documents.c.company == self._company, uses)

        def find(db: sa.Connection) -> dict[str, int]:
            sizes = sa.select(passages.c.edition, sa.func.max(passages.c.number)).filter_by(company=self._company)
            found = {edition: last for edition, last in db.execute(sizes.group_by(passages.c.edition))}  # noqa: C416
            pairs = db.execute(sa.select(documents.c.edition, documents.c.wanted).filter_by(company=self._company))
            return {edition: found[edition] for edition in found.keys() - {each for pair in pairs for each in pair}}

        for edition, last in (await self._run(find)).items():
            delete = passages.delete().filter_by(company=self._company, edition=edition).where(unused(edition))
            for end in range(_AT_ONCE, last + _AT_ONCE + 1, _AT_ONCE):
                await self._execute(delete.where(passages.c.number < end))

    async def _passages(self, editions: Sequence[str], *columns: str) -> list[sa.Row[Any]]:
        key, rows = (passages.c.edition, passages.c.number), list[sa.Row[Any]]()
        query = sa.select(*key, *(passages.c[name] for name in columns)).filter_by(company=self._company)
        query = query.order_by(*key).limit(_AT_ONCE)
        for batch in _batches(editions):
            page = await self._select(query.where(key[0].in_(batch)))
            # The rest of one edition, then the later ones: each is a range of the key in both databases.
            while page:
                rows += page
                edition, number = page[-1].edition, page[-1].number
                page = await self._select(query.where(key[0] == edition, key[1] > number))
                page = page or await self._select(query.where(key[0].in_(each for each in batch if each > edition)))
        return rows

    def _put(self, rows: Sequence[Document], replaceable: sa.ColumnElement[bool], db: sa.Connection) -> None:
        """What is searched stays until the new content has been indexed, unless that cannot be read."""
        insert = insert_into(db, documents)
        for row in sorted(rows, key=lambda each: each.id):
            kept = ("id", "name") if row.error else ("id", "name", "edition", "recipe", "passages")
            values = dataclasses.asdict(row) | {"stamp": _stamp()}
            changes = {name: insert.excluded[name] for name in values if name not in kept}
            upsert = insert.on_conflict_do_update(index_elements=documents.primary_key, set_=changes, where=replaceable)
            db.execute(upsert, self._own | values)

    def _change(self, document: Document, **values: Any) -> sa.Update:
        update = documents.update().filter_by(**self._own, id=document.id, digest=document.digest)
        return update.values(**values, stamp=_stamp())

    async def _execute(self, statement: sa.Executable) -> None:
        await self._run(lambda db: db.execute(statement).close())

    async def _select(self, query: sa.Executable) -> Sequence[sa.Row[Any]]:
        return await self._run(lambda db: db.execute(query).all())


def _stamp() -> int:
    return secrets.randbits(30) + 1


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _AT_ONCE] for start in range(0, len(items), _AT_ONCE))
