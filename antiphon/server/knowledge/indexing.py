"""Brings a knowledge base's stored passages into line with its files and uploads."""

import asyncio
import contextlib
import dataclasses
import logging
import sys
from collections.abc import Awaitable, Callable, Sequence

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from antiphon.agents.errors import AntiphonError
from antiphon.agents.knowledge.embeddings import Embedder
from antiphon.agents.knowledge.index import STORED_NUMBER, Entry
from antiphon.agents.knowledge.reading import Passage, Reader, named
from antiphon.server.database.fingerprints import fingerprint
from antiphon.server.database.shelf import Document, Shelf
from antiphon.server.knowledge.folders import Folders, Listing, digest_of_content, read

log = logging.getLogger(__name__)

# Raise this when reading, cutting or stemming changes, and every document is read again. Vectors are kept.
_METHOD = 2
_NAMED = 10
_WITHOUT_VECTORS = 250
_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


class Indexer:
    def __init__(
        self, name: str, shelf: Shelf, folders: Folders, language: str, embedder: Embedder | None, prefix: str
    ) -> None:
        self._name, self._shelf, self._folders, self._language = name, shelf, folders, language
        self._embedder, self._prefix = embedder, prefix
        self.recipe = fingerprint(embedder and embedder.identity, prefix)
        """Of its vectors."""
        self.progress: dict[str, float] = {}
        """Of the document in hand, by its id."""
        self._listing: Listing | None = None
        self._stamp: int | None = None
        self._shadowed: set[str] = set()
        """Files that wait for the upload of their name to be deleted."""

    async def run(self, publish: Callable[[], Awaitable[None]], *, afresh: bool = False) -> None:
        """`afresh` also tries again what has failed. `publish` is awaited after each document. Cancelling is safe.

        Past its first run, a node acts only on changes that it sees happen. Two nodes whose files or models differ,
        as in a rolling update, would otherwise undo each other's work for ever.
        """
        shelf, before, stamp = self._shelf, None if afresh else self._listing, await self._shelf.stamp()
        listing = await asyncio.to_thread(self._folders.list)
        if (listing, stamp) == (before, self._stamp):
            return
        for root in set(listing.lost).difference(before.lost if before else ()):
            log.warning("Knowledge base `%s`: %s is gone; what was read from it is kept.", self._name, root)
        await self._take_in(listing, before)
        documents = [each for each in await shelf.documents() if self._has_content(each, listing)]
        aimless = [each for each in documents if not each.wanted or not before]
        wanted = {each: self._edition(each) for each in aimless}
        wanted = {each: to for each, to in wanted.items() if each.wanted != to or (afresh and each.error)}
        await shelf.want(wanted)
        self._listing = listing
        documents = [
            dataclasses.replace(each, wanted=wanted[each], error=None) if each in wanted else each for each in documents
        ]
        for each in [] if before else documents:
            self._report(each.name, each.error, each.warning if each.is_settled else None)
        if self._due(documents, listing):  # One node at a time, or each would pay for the same vectors.
            await shelf.alone(lambda: self._index_all(listing, publish))
        await shelf.sweep()
        self._stamp = stamp

    def _due(self, documents: Sequence[Document], listing: Listing) -> list[Document]:
        own = (each for each in documents if self._has_content(each, listing) and each.wanted == self._edition(each))
        return sorted((each for each in own if not each.is_settled), key=lambda each: (not each.uploaded, each.size))

    def _edition(self, document: Document) -> str:
        return fingerprint(document.id, document.digest, self.recipe, self._language, _METHOD)

    @staticmethod
    def _has_content(document: Document, listing: Listing) -> bool:
        file = listing.files.get(document.name)
        return document.uploaded or bool(file and file.digest and file.digest == document.digest)

    async def _take_in(self, listing: Listing, before: Listing | None) -> None:
        stored, changed = {each.name: each for each in await self._shelf.documents()}, []
        for name, file in listing.files.items():
            known = stored.get(name)
            if before and before.files.get(name) == file and (known or name not in self._shadowed):
                continue
            self._report(name, file.fault, "An upload of that name is used." if known and known.uploaded else None)
            if not known or known.digest != file.digest or (file.fault and file.fault != known.error):
                about = {"name": name, "size": file.size, "digest": file.digest, "error": file.fault}
                changed.append(Document(id=self._shelf.id_of(name), uploaded=False, **about))  # type: ignore[arg-type]
        await self._shelf.put_files(changed)
        self._shadowed = {name for name, each in stored.items() if each.uploaded and name in listing.files}
        gone = (before.files if before else stored).keys() - listing.files.keys()
        await self._shelf.remove([stored[name].id for name in gone if name in stored], uploaded=False)
        if not before and (others := listing.passed_over):
            more = f" and {len(others) - _NAMED:,} more" if len(others) > _NAMED else ""
            log.warning(
                "Knowledge base `%s`: not documents, so left out: %s%s", self._name, ", ".join(others[:_NAMED]), more
            )

    async def _index_all(self, listing: Listing, publish: Callable[[], Awaitable[None]]) -> None:
        due = self._due(await self._shelf.documents(), listing)
        async with contextlib.AsyncExitStack() as stack:
            reader, bar = await stack.enter_async_context(Reader()), None
            if due and sys.stderr.isatty():
                stack.enter_context(logging_redirect_tqdm())
                bar = stack.enter_context(tqdm(desc=f"Indexing {self._name}", total=len(due), bar_format=_BAR))
            for done, document in enumerate(due):

                def advance(share: float, done: int = done, document: Document = document) -> None:
                    self.progress = {document.id: share}
                    if bar:
                        bar.set_postfix_str(f"{done + 1} of {len(due)} documents", refresh=False)
                        bar.update(done + share - bar.n)

                advance(0)
                try:
                    await self._index(document, listing, reader, advance)
                except AntiphonError as error:
                    if error.code not in ("bad_frame", "too_large", "model_failed"):
                        raise
                    self._report(document.name, error.message, None)
                    await self._shelf.fail(document, error.message)
                finally:
                    advance(1)
                    self.progress = {}
                self._shelf.tell_others()
                await publish()

    async def _index(
        self, document: Document, listing: Listing, reader: Reader, advance: Callable[[float], None]
    ) -> None:
        shelf, edition = self._shelf, self._edition(document)
        if document.uploaded:
            content = await shelf.upload(document.id)
        else:
            content = await asyncio.to_thread(read, listing.files[document.name].path)
        if content is None or await asyncio.to_thread(digest_of_content, content) != document.digest:
            return  # It has changed again, which the next run will see.
        passages, warning = await reader.passages(document.name, content, self._language)
        # An edit leaves most passages as they were, and a run that was cut off has stored some.
        vectors = await shelf.vectors([edition, *filter(None, [document.edition])])
        step = self._embedder.at_once if self._embedder else _WITHOUT_VECTORS
        for first in range(0, len(passages), step):
            if not await shelf.add(
                document, first, await self._entries(edition, passages[first : first + step], vectors)
            ):
                return
            advance(min(1, (first + step) / len(passages)))
        await shelf.finish(document, self.recipe, len(passages), warning)
        self._report(document.name, None, warning)

    async def _entries(
        self, edition: str, passages: Sequence[Passage], vectors: dict[str, bytes]
    ) -> list[tuple[Entry, str]]:
        texts = [f"{self._prefix}{each.subject}\n{each.text}" for each in passages]
        digests = [fingerprint(self.recipe, text) for text in texts]
        missing = {digest: text for digest, text in zip(digests, texts, strict=True) if digest not in vectors}
        if self._embedder and missing:
            embedded = await self._embedder.passages(list(missing.values()))
            vectors.update(zip(missing, (row.tobytes() for row in embedded.astype(STORED_NUMBER)), strict=True))
        return [
            (Entry(edition, each.place, each.text, each.terms, vectors.get(digest, b"")), digest)
            for each, digest in zip(passages, digests, strict=True)
        ]

    def _report(self, document: str, error: str | None, warning: str | None) -> None:
        if error:
            log.warning("Knowledge base `%s`: %s", self._name, named(document, AntiphonError("bad_frame", error)))
        elif warning:
            log.warning("Knowledge base `%s`: `%s`: %s", self._name, document, warning)
