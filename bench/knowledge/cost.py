"""What a knowledge base of some size adds to a turn, to the server's memory and to its start. Linux only."""

import asyncio
import itertools
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np

from antiphon import ModelRequest, Server
from antiphon.agents.knowledge.embeddings.local import LocalEmbedder
from antiphon.agents.knowledge.index import Vector
from antiphon.agents.knowledge.reading import Reader
from antiphon.testing import ScriptedModel
from bench.knowledge.corpus import documents, questions
from bench.knowledge.recall import app_on

COLUMNS = ("Language", "Passages", "Added, median", "95th percentile", "Memory", "Restart", "Database")
_IN_A_FILE = 100


async def measure(language: str, sizes: Sequence[int]) -> list[Sequence[str]]:
    """The corpus is copied until there is enough, and a copy gets its original's vector. All else is real."""
    async with Reader() as reader:
        pages = sorted(documents(language).rglob("*.html"))
        read = [await reader.passages(page.name, page.read_bytes(), language) for page in pages if page.stat().st_size]
    texts = itertools.cycle(" ".join(each.text.split())[:700] for passages, _ in read for each in passages)
    embed, vectors, rows = LocalEmbedder.passages, dict[str, Vector](), list[Sequence[str]]()

    async def once_each(embedder: LocalEmbedder, given: Sequence[str]) -> Vector:
        bodies = [text.partition("\n")[2] for text in given]
        if new := [body for body in bodies if body not in vectors]:
            vectors.update(zip(new, await embed(embedder, new), strict=True))
        return np.stack([vectors[body] for body in bodies])

    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "docs")).mkdir()
        db, bases = f"sqlite:///{scratch}/bench.db", dict[str, object](docs={"paths": [str(folder)]})
        bare, bare_memory, bare_start, _ = await _afresh(language, {}, db)
        for done, size in itertools.pairwise([0, *sorted(sizes)]):
            for first in range(done, size, _IN_A_FILE):
                sections = (f"# {number}\n\n    {next(texts)}\n\n" for number in range(first, first + _IN_A_FILE))
                (folder / f"{first}.md").write_text("".join(sections), encoding="utf-8")
            with mock.patch.object(LocalEmbedder, "passages", once_each):
                async with Server([app_on(language, bases)], db=db) as server:
                    await server.ready()
            waits, memory, start, count = await _afresh(language, bases, db)
            added = [1000 * (each - statistics.median(bare)) for each in waits]
            times = (f"{each:.1f} ms" for each in (statistics.median(added), statistics.quantiles(added, n=20)[-1]))
            stored = os.path.getsize(f"{scratch}/bench.db")  # noqa: ASYNC240, PTH202
            more = f"{(memory - bare_memory) / 1e6:.0f} MB", f"{start - bare_start:.1f} s", f"{stored / 1e6:.0f} MB"
            rows.append([language, f"{count:,}", *times, *more])
    return rows


async def _afresh(language: str, bases: dict[str, object], db: str) -> tuple[list[float], int, float, int]:
    """In a new process, so that its memory is the server's alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return await asyncio.wrap_future(pool.submit(_run, language, bases, db))


def _run(language: str, bases: dict[str, object], db: str) -> tuple[list[float], int, float, int]:
    return asyncio.run(_converse(language, bases, db))


async def _converse(language: str, bases: dict[str, object], db: str) -> tuple[list[float], int, float, int]:
    """From each message until the model is asked; then the memory, the time to start, and the number of passages."""
    waits, began = list[float](), time.perf_counter()

    def answer(_: ModelRequest) -> str:
        waits.append(time.perf_counter() - sent)
        return "Noted."

    async with Server([app_on(language, bases, ScriptedModel(answer))], db=db) as server:
        await server.ready()
        start = time.perf_counter() - began
        for question in (each for each in questions("reported", language) if each.sections):
            session = await server.session("bench")
            for text in (*question.earlier, question.text):
                sent = time.perf_counter()
                async for _ in session.send(text):
                    pass
        count = sum(len(base._index.texts) for base in server._home.apps.library("bench").bases.values())
        return waits, _resident(), start, count


def _resident() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
