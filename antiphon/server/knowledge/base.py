"""One knowledge base on this node: it keeps an index in memory in step with the database, and searches that."""

import asyncio
import contextlib
import functools
import itertools
import logging
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Executor

from antiphon.agents.app.knowledge import Embeddings, KnowledgeBase
from antiphon.agents.errors import AntiphonError
from antiphon.agents.knowledge import words
from antiphon.agents.knowledge.embeddings import Embedder
from antiphon.agents.knowledge.index import Index, Vector
from antiphon.agents.knowledge.library import Found, Question
from antiphon.agents.knowledge.questions import Query, queries_for, worded
from antiphon.agents.knowledge.reading import Reader, named
from antiphon.server.database.shelf import Document, Shelf
from antiphon.server.knowledge.folders import Folders, digest_of_content
from antiphon.server.knowledge.indexing import Indexer
from antiphon.server.knowledge.veil import Veil

log = logging.getLogger(__name__)

POLL_S = 5.0
PATIENCE_S = 2.0
"""How long a search waits for the index to load, and then for the question's vector."""
_LONGEST_PAUSE_S = 60
_RESTING_S = 10
_REMEMBERED = 256
# The multilingual model sets unrelated texts closer together.
_MIN_SIMILARITY_IN_ENGLISH, _MIN_SIMILARITY = 0.3, 0.35


class Base:
    def __init__(
        self,
        name: str,
        settings: KnowledgeBase,
        language: str,
        shelf: Shelf,
        folders: Folders,
        load_embedder: Callable[[], Awaitable[Embedder | None]],
        searching: Executor,
        veil: Veil | None,
    ) -> None:
        self.name, self.settings, self._language, self._shelf = name, settings, language, shelf
        self._folders, self._load_embedder, self._searching = folders, load_embedder, searching
        self._embeddings, self._veil = settings.embeddings or Embeddings(), veil
        self._embedder: Embedder | None = None
        self._indexer: Indexer | None = None
        self._index, self._names = Index(), dict[str, str]()
        self._stamp: int | None = None
        self._syncing, self._refreshing, self._checking = asyncio.Lock(), asyncio.Lock(), asyncio.Semaphore(2)
        self._loaded, self._stirred = asyncio.Event(), asyncio.Event()
        self._publish_at = self._resting_until = 0.0
        self._vectors: dict[tuple[str, ...], Vector] = {}
        """Of recent questions. Each round of tool calls asks again, and has to get the same passages."""
        self.trouble: str | None = None
        """Why indexing is held up."""

    @property
    def progress(self) -> dict[str, float]:
        return self._indexer.progress if self._indexer else {}

    async def search(self, question: Question, most: int | None = None) -> list[Found]:
        if not (queries := queries_for(question, self._language)):
            return []
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_S):
                await self._loaded.wait()
        vectors = await self._embed(question, queries) if self._index.texts else None
        texts = worded(queries, question.said)
        work = functools.partial(self._rank, self._index, self._names, texts, vectors, most or self.settings.passages)
        return await asyncio.get_running_loop().run_in_executor(self._searching, work)

    async def sync(self, *, afresh: bool = False) -> None:
        """Return once every document is searchable or has failed. Cancelling is safe."""
        async with self._syncing:
            try:
                if not self._indexer:
                    self._embedder, prefix = await self._load_embedder(), self._embeddings.passage_prefix
                    self._indexer = Indexer(
                        self.name, self._shelf, self._folders, self._language, self._embedder, prefix
                    )
                await self._refresh()
                self._loaded.set()
                await self._indexer.run(self._publish, afresh=afresh)
                await self._refresh()
                self.trouble = None
            except AntiphonError as error:
                self.trouble = error.message
                self._loaded.set()
                raise

    async def keep_current(self) -> None:
        """With its files, its uploads, and what other nodes do."""
        pause = POLL_S
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._stirred.wait()
            self._stirred.clear()
            try:
                await self.sync()
                pause = POLL_S
            except Exception as error:
                log.warning("Knowledge base `%s`: %s", self.name, error, exc_info=not isinstance(error, AntiphonError))
                pause = min(2 * pause, _LONGEST_PAUSE_S)

    def hear(self, shelf: str) -> None:
        """Another node has changed that one."""
        if shelf == self._shelf.id:
            self._stirred.set()

    async def documents(self, **which: str) -> list[Document]:
        """One that is ready here can be found here, whichever node indexed it."""
        documents = await self._shelf.documents(**which)
        await self._refresh()
        return documents

    async def upload(self, name: str, content: bytes) -> str:
        """Return its id. It is read first, so that a bad one is refused and never takes the place of a good one."""
        digest, document_id = await asyncio.to_thread(digest_of_content, content), self._shelf.id_of(name)
        for known in await self._shelf.documents(id=document_id):
            if not known.uploaded:
                raise AntiphonError("forbidden", f"`{name}` is one of the app's own files; choose another name.")
            if known.digest == digest and not known.error:
                return document_id
        try:
            async with self._checking, Reader() as reader:
                await reader.passages(name, content, self._language)
        except AntiphonError as error:
            raise named(name, error) from None
        document = Document(id=document_id, name=name, uploaded=True, size=len(content), digest=digest)
        await self._shelf.put_upload(document, content)
        self._stirred.set()
        return document_id

    async def delete(self, document: Document) -> None:
        if not document.uploaded:
            raise AntiphonError("forbidden", f"`{document.name}` is one of the app's own files; delete it there.")
        await self._shelf.remove([document.id], uploaded=True)
        self._shelf.tell_others()
        await self._refresh()
        await self._shelf.sweep()

    async def _publish(self) -> None:
        """A long run's documents become searchable as it goes, at the cost of a tenth of its time at most."""
        loop = asyncio.get_running_loop()
        if (began := loop.time()) >= self._publish_at:
            await self._refresh()
            self._publish_at = began + 10 * (loop.time() - began)

    async def _refresh(self) -> None:
        async with self._refreshing:
            if not self._indexer or (stamp := await self._shelf.stamp()) == self._stamp:
                return
            documents = {each.edition: each for each in await self._shelf.documents() if each.edition}
            if documents.keys() != self._names.keys():
                added = await self._shelf.entries(sorted(documents.keys() - self._names.keys()))
                # What another model embedded is found by its words, until it has been embedded again.
                other = {edition for edition, each in documents.items() if each.recipe != self._indexer.recipe}
                entries = (each._replace(vector=b"") if each.edition in other else each for each in added)
                self._index = await asyncio.to_thread(lambda: self._index.changed(documents, list(entries)))
                self._names = {edition: each.name for edition, each in documents.items()}
            self._stamp = stamp

    async def _embed(self, question: Question, queries: Sequence[Query]) -> Vector | None:
        """None if the model fails. It is then left alone for a while, or every turn would wait for it."""
        loop, said = asyncio.get_running_loop(), await self._veil.said(question) if self._veil else question.said
        texts = tuple(self._embeddings.query_prefix + text for text in worded(queries, said))
        if self._embedder and texts not in self._vectors and loop.time() >= self._resting_until:
            try:
                async with asyncio.timeout(PATIENCE_S):
                    self._vectors[texts] = await self._embedder.questions(texts)
            except (AntiphonError, TimeoutError) as error:
                cause = str(error) or f"No embedding came within {PATIENCE_S:g} s."
                log.warning("Knowledge base `%s` is searched by words alone for %s s. %s", self.name, _RESTING_S, cause)
                self._resting_until = loop.time() + _RESTING_S
            if len(self._vectors) > _REMEMBERED:
                del self._vectors[next(iter(self._vectors))]
        return self._vectors.get(texts)

    def _rank(
        self, index: Index, names: dict[str, str], queries: Sequence[str], vectors: Vector | None, most: int
    ) -> list[Found]:
        """The queries take turns, since their scores cannot be compared."""
        if (floor := self._embeddings.min_similarity) is None:
            floor = _MIN_SIMILARITY_IN_ENGLISH if self._language == "en" else _MIN_SIMILARITY
        rankings = []
        for at, query in enumerate(queries):
            terms, codes = words.terms(query, self._language), words.codes(query, self._language)
            rankings.append(index.search(terms, codes, None if vectors is None else vectors[at], floor, most))
        found: dict[int, Found] = {}
        for row, score in filter(None, itertools.chain.from_iterable(itertools.zip_longest(*rankings))):
            found.setdefault(
                row, Found(self.name, names[index.editions[row]], index.places[row], index.texts[row], score)
            )
        return list(found.values())[:most]
