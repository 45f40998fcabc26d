"""Passages are found by their words' stems and, with the real models, by their meaning."""

import numpy as np
import pytest

from antiphon import Server
from antiphon.agents.knowledge.embeddings.local import LocalEmbedder
from antiphon.agents.knowledge.index import TERM, Entry, Index
from antiphon.agents.knowledge.library import Found, Question
from antiphon.agents.knowledge.words import codes, terms
from antiphon.agents.weights import hub
from tests.apps import shop
from tests.knowledge.samples import HANDBOOK, write

RUSSIAN = {
    "магазин.md": "# Возврат\n\nТовар можно вернуть в течение 30 дней.\n\n# Стоянка\n\nМашины оставляйте за пекарней."
}


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("ru", "Где ёлочные игрушки и servers?", "ЕЛОЧНОЙ игрушкой server"),
        ("en", "What's the shop’s opening? Отпуска", "shops opened отпуск"),
        ("de", "Häuser", "Haus"),
        ("xx", "cafe\u0301", "café"),
    ],
)
def test_the_forms_of_a_word_are_one_term(language, one, other):
    assert terms(one, language) == terms(other, language) != []


def test_an_excerpt_keeps_rows_apart_and_is_cut_between_words():
    excerpt = Found("menu", "a.csv", "", "Item:  Tea; Price: 2\n\n" * 20, 1).source.excerpt

    assert excerpt.splitlines() == [*["Item: Tea; Price: 2"] * 14, "Item: Tea; Price:…"]


def entry(text, vector):
    return Entry(text, "", text, np.array(terms(text, "en"), TERM).tobytes(), np.array(vector, "<f2").tobytes())


def test_a_rare_code_comes_first_however_wordy_the_question():
    index = Index().changed(
        (), [entry(f"Kettle XK-{2040 + number}", [0.6 if number else 0.2, 0]) for number in range(9)]
    )
    question = "Do you still have the XK-2040 in stock, and what would it cost to deliver?"

    assert index.search(terms(question, "en"), codes(question, "en"), np.float32([1, 0]), 0.35, 4)[0][0] == 0


def test_an_index_that_was_changed_is_the_one_that_would_be_built():
    a, b, c = [entry("red tea", [1, 0])], [entry("green tea tea", [0, 1])], [entry("red wine", [0.6, 0.8])]
    changed, built = Index().changed((), a + b).changed({"green tea tea"}, c), Index().changed((), b + c)

    assert all(np.array_equal(getattr(changed, name), value) for name, value in vars(built).items())
    assert changed.search(terms("red", "en"), (), None, 0, 4)[0][0] == 1


@pytest.mark.parametrize(
    ("language", "files", "question", "place", "unrelated"),
    [
        ("en", HANDBOOK, "Can I get my money back?", "Shop › Refunds", "Who won the football?"),
        ("ru", RUSSIAN, "Где припарковать автомобиль?", "Стоянка", "Кто выиграл в футбол?"),
    ],
)
async def test_the_default_model_finds_a_passage_that_shares_no_word(
    tmp_path, language, files, question, place, unrelated
):
    app = shop(language=language, knowledge={"handbook": {"paths": [write(tmp_path, files)]}})
    async with Server([app], db="sqlite://") as server:
        await server.ready()
        base = server._home.apps.library("shop").bases["handbook"]

        assert [each.place for each in await base.search(Question(question))] == [place]
        assert await base.search(Question(unrelated)) == []


async def test_safetensors_give_the_vectors_that_the_published_onnx_file_does():
    folder = hub.fetch("sentence-transformers/all-MiniLM-L6-v2", ["config.json", "tokenizer.json", "model.safetensors"])
    ours, theirs = await LocalEmbedder.load(str(folder)), await LocalEmbedder.load("Xenova/all-MiniLM-L6-v2")
    texts = ["Can I get my money back?", "The shop opens at nine. " * 100]

    assert np.vecdot(await ours.passages(texts), await theirs.passages(texts)).min() > 0.97
