"""How often a search finds the answer, and how often it finds something for what needs none."""

import time
from collections.abc import Iterator, Sequence
from unittest import mock

from antiphon import Agent, App, Server
from antiphon.agents.knowledge import words
from antiphon.server.knowledge.base import Base
from antiphon.testing import ScriptedModel
from bench.knowledge.corpus import Question, documents, questions

COLUMNS = ("Language", "Search", "First", "In the four", "Follow-ups", "Small talk and off topic")


def app_on(language: str, bases: dict[str, object], model: ScriptedModel | None = None) -> App:
    agents = {"clerk": Agent(dialogue=True, knowledge=list(bases))}
    settings = {"language": language, "agents": agents, "models": {"default": model or ScriptedModel()}}
    return App.model_validate(settings | {"name": "bench", "knowledge": bases})


async def measure(language: str, question_set: str) -> tuple[list[Sequence[str]], str]:
    """Rows, and a line on the indexing."""
    asked, paths, rows = questions(question_set, language), [str(documents(language))], list[Sequence[str]]()
    async with Server([app_on(language, {"docs": {"paths": paths, "embeddings": False}})], db="sqlite://") as server:
        await server.ready()
        rows.append([language, "full text", *await _shares(server._home.apps.library("bench").bases["docs"], asked)])
    async with Server([app_on(language, {"docs": {"paths": paths}})], db="sqlite://") as server:
        base = server._home.apps.library("bench").bases["docs"]
        await base._loaded.wait()
        began = time.perf_counter()
        await server.ready()
        seconds, count = time.perf_counter() - began, len(base._index.texts)
        with mock.patch.multiple(words, terms=lambda *_: [], codes=lambda *_: []):
            rows.append([language, "embeddings", *await _shares(base, asked)])
        rows.append([language, "hybrid", *await _shares(base, asked)])
    return rows, f"{language}: {count:,} passages read, embedded and stored at {count / seconds:.0f} a second"


async def _shares(base: Base, asked: Sequence[Question]) -> Iterator[str]:
    first, any_of, followed, needless = list[bool](), list[bool](), list[bool](), list[bool]()
    for question in asked:
        found = await base.search(question.asked)
        right = [question.is_answered_by(each) for each in found]
        if not question.sections:
            needless.append(bool(found))
        elif question.earlier:
            followed.append(any(right))
        else:
            first.append(any(right[:1]))
            any_of.append(any(right))
    return (f"{sum(each)}/{len(each)} ({sum(each) / len(each):.0%})" for each in (first, any_of, followed, needless))
