"""The API's operations on knowledge bases."""

import asyncio
import collections
import re
from collections.abc import Callable, Mapping

from aiohttp import web

from antiphon.agents.app.settings import suggestion
from antiphon.agents.errors import AntiphonError
from antiphon.agents.knowledge.formats import MAX_BYTES
from antiphon.agents.knowledge.library import Question
from antiphon.channels import http
from antiphon.server.api import bodies
from antiphon.server.api.operations import BYTES, Operation
from antiphon.server.archive import Archive
from antiphon.server.database.shelf import Document
from antiphon.server.knowledge.base import Base
from antiphon.server.knowledge.libraries import AppLibrary

_WAITING_S = 0.1


class KnowledgeApi:
    def __init__(self, archive: Archive, library_of: Callable[[str], AppLibrary]) -> None:
        self._archive, self._library_of = archive, library_of

    def operations(self) -> list[Operation]:
        base, document = "/apps/{app}/knowledge/{base}", bodies.Document
        every, one = f"{base}/documents", f"{base}/documents/{{document}}"
        return [
            Operation("GET", "/apps/{app}/knowledge", self.list_knowledge_bases, bodies.KnowledgeBases, needs="review"),
            Operation("GET", every, self.list_documents, bodies.Documents, query=bodies.DocumentSearch, needs="review"),
            Operation(
                "POST", every, self.upload_document, document, 202, query=bodies.NewDocument, takes=BYTES, needs="build"
            ),
            Operation("GET", one, self.read_document, document, needs="review"),
            Operation("DELETE", one, self.delete_document, status=204, needs="build"),
            Operation("POST", f"{base}/sync", self.sync_knowledge_base, bodies.KnowledgeBase, needs="build"),
            Operation(
                "POST",
                f"{base}/search",
                self.search_knowledge_base,
                bodies.Passages,
                body=bodies.Question,
                needs="review",
            ),
        ]

    async def list_knowledge_bases(self, request: web.Request) -> bodies.KnowledgeBases:
        """List an app's knowledge bases, with how far their indexing has got."""
        return bodies.KnowledgeBases(bases=[await _summary(base) for base in self._bases(request).values()])

    async def list_documents(self, request: web.Request, query: bodies.DocumentSearch) -> bodies.Documents:
        """List a knowledge base's files and uploads, by name."""
        base = self._base(request)
        later = (each for each in await base.documents() if each.name > (query.cursor or ""))
        chosen = [each for each in later if query.status in (None, _status(base, each))]
        page = sorted(chosen, key=lambda each: each.name)[: query.limit]
        following = page[-1].name if len(chosen) > len(page) else None
        return bodies.Documents(documents=[_described(base, each) for each in page], next=following)

    async def upload_document(self, request: web.Request, query: bodies.NewDocument) -> bodies.Document:
        """Add a document, or replace the upload of that name.

        One that cannot be read is refused, and changes nothing.
        """
        base = self._base(request)
        if request.content_type == "multipart/form-data":
            raise AntiphonError("bad_frame", "Send the file's own bytes as the body, and not a form.")
        document_id = await base.upload(query.name, await http.read_body(request, MAX_BYTES, "A document"))
        while not (document := await _document(base, document_id)).is_settled and query.wait:
            await asyncio.sleep(_WAITING_S)
            if base.trouble or not request.transport:
                break
        return _described(base, document)

    async def read_document(self, request: web.Request) -> bodies.Document:
        """See how far a document's indexing has got."""
        base = self._base(request)
        return _described(base, await _document(base, request.match_info["document"]))

    async def delete_document(self, request: web.Request) -> web.Response:
        """Delete an upload and its passages."""
        base = self._base(request)
        await base.delete(await _document(base, request.match_info["document"]))
        return web.Response(status=204)

    async def sync_knowledge_base(self, request: web.Request) -> bodies.KnowledgeBase:
        """Look for changed files now, try again those that failed, and answer once all are indexed."""
        await (base := self._base(request)).sync(afresh=True)
        return await _summary(base)

    async def search_knowledge_base(self, request: web.Request, body: bodies.Question) -> bodies.Passages:
        """Get the passages that an agent would be given for a question, best first."""
        found = await self._base(request).search(Question(body.query), most=body.limit)
        return bodies.Passages(passages=[bodies.Passage.model_validate(each) for each in found])

    def _bases(self, request: web.Request) -> Mapping[str, Base]:
        return self._library_of(self._archive.served(request.match_info["app"]).app.name).bases

    def _base(self, request: web.Request) -> Base:
        bases, name = self._bases(request), request.match_info["base"]
        if name not in bases:
            raise AntiphonError("unknown_app", f"The app has no such knowledge base; {suggestion(name, bases)}")
        return bases[name]


async def _document(base: Base, document_id: str) -> Document:
    if not (re.fullmatch("[0-9a-f]{32}", document_id) and (found := await base.documents(id=document_id))):
        raise AntiphonError("unknown_file", "This knowledge base has no document with that id.")
    return found[0]


def _status(base: Base, document: Document) -> bodies.DocumentStatus:
    if document.is_settled:
        return "failed" if document.error else "ready"
    return "indexing" if document.id in base.progress else "queued"


def _described(base: Base, document: Document) -> bodies.Document:
    progress = 1 if document.is_settled else base.progress.get(document.id, 0)
    return bodies.Document(**vars(document), status=_status(base, document), progress=progress)


async def _summary(base: Base) -> bodies.KnowledgeBase:
    documents = await base.documents()
    counts = collections.Counter(_status(base, each) for each in documents)
    return bodies.KnowledgeBase(
        name=base.name,
        ready=counts["ready"],
        pending=counts["queued"] + counts["indexing"],
        failed=counts["failed"],
        passages=sum(each.passages for each in documents),
        error=base.trouble,
    )
