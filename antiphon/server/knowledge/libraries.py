"""Opens each app's knowledge bases. Those that name the same local model share it."""

import asyncio
import contextlib
import functools
import itertools
import os
import re
import weakref
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from antiphon.agents.app.definition import App
from antiphon.agents.app.environment import located
from antiphon.agents.app.knowledge import ENGLISH_MODEL, MULTILINGUAL_MODEL, KnowledgeBase
from antiphon.agents.errors import AntiphonError
from antiphon.agents.knowledge.embeddings import Embedder
from antiphon.agents.knowledge.embeddings.local import LocalEmbedder
from antiphon.agents.knowledge.library import Found, Question
from antiphon.agents.tasks import Tasks
from antiphon.server.database.shelf import TOPIC, Shelf
from antiphon.server.database.store import SqlStore
from antiphon.server.knowledge.base import Base
from antiphon.server.knowledge.folders import Folders
from antiphon.server.knowledge.veil import Veil
from antiphon.server.loading import Loading
from antiphon.server.nodes.node import Node

if TYPE_CHECKING:
    from antiphon.agents.knowledge.embeddings.endpoint import EndpointEmbedder


@dataclass(frozen=True)
class AppLibrary:
    bases: Mapping[str, Base]

    async def search(self, bases: Sequence[str], question: Question) -> list[Found]:
        chosen = [self.bases[name] for name in dict.fromkeys(bases) if name in self.bases]  # A draft may name more.
        if len(chosen) == 1:
            return await chosen[0].search(question)
        found = itertools.chain(*await asyncio.gather(*(base.search(question) for base in chosen)))
        most = max((base.settings.passages for base in chosen), default=0)
        return sorted(found, key=lambda each: -each.score)[:most]


class Libraries:
    def __init__(self) -> None:
        self._searching = ThreadPoolExecutor(1, "search")
        self._local: dict[str, Embedder] = {}
        self._loading = asyncio.Lock()
        self._bases = weakref.WeakSet[Base]()

    def follow_other_nodes(self, node: Node) -> None:
        def hear(shelf: str) -> None:
            for base in self._bases:
                base.hear(shelf)

        node.listen(TOPIC, hear)

    async def open(
        self,
        company: str,
        app: App,
        store: SqlStore,
        veil: Veil | None,
        tasks: Tasks,
        closing: contextlib.AsyncExitStack,
    ) -> tuple[AppLibrary, list[Loading[None]]]:
        """And the first indexing of each base, which has begun. Every text for an endpoint passes `veil`."""
        bases, loadings = {}, []
        for name, settings in app.knowledge.items():
            language = re.split("[-_]", settings.language or app.language)[0].lower()
            folders = Folders(await asyncio.to_thread(_roots, app, name))
            own_veil = veil if settings.embeddings and settings.embeddings.base_url else None
            load = functools.partial(self._embedder, app, settings, language, own_veil, closing)
            shelf = Shelf(store, company, app.name, name)
            bases[name] = base = Base(name, settings, language, shelf, folders, load, self._searching, own_veil)
            self._bases.add(base)
            title = f"knowledge base `{name}` of `{app.name}`"
            loadings.append(loading := Loading(title, "model_unavailable", base.sync, tasks))
            loading.start()
            tasks.start(base.keep_current())
        return AppLibrary(bases), loadings

    async def close(self) -> None:
        while self._local:
            await self._local.popitem()[1].close()
        self._searching.shutdown(wait=False)

    async def _embedder(
        self, app: App, settings: KnowledgeBase, language: str, veil: Veil | None, closing: contextlib.AsyncExitStack
    ) -> Embedder | None:
        if not (wanted := settings.embeddings):
            return None
        if wanted.base_url and wanted.model:
            given = wanted.base_url, wanted.model, wanted.api_key, veil.passages if veil else None, wanted._fence

            def connect() -> "EndpointEmbedder":
                from antiphon.agents.knowledge.embeddings.endpoint import EndpointEmbedder  # openai is slow to import.

                return EndpointEmbedder(*given)

            endpoint = await asyncio.to_thread(connect)
            closing.push_async_callback(endpoint.close)
            return endpoint
        source = ENGLISH_MODEL if language == "en" else MULTILINGUAL_MODEL
        if wanted.local:
            folder = await asyncio.to_thread(located, app._folder, wanted.local)
            source = str(folder) if await asyncio.to_thread(os.path.exists, folder) else wanted.local
        async with self._loading:
            if source not in self._local:
                self._local[source] = await LocalEmbedder.load(source)
        return self._local[source]


def _roots(app: App, base: str) -> list[Path]:
    """A mistyped path or a missing mount stops the start, or all that had been indexed from it would be deleted."""
    roots = [located(app._folder, path) for path in app.knowledge[base].paths]
    if absent := next((root for root in roots if not os.path.exists(root)), None):  # noqa: PTH110
        raise AntiphonError("bad_settings", f"knowledge.{base}.paths: there is no file or folder {absent}")
    return roots
