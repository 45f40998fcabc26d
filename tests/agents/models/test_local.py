import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
import pytest_asyncio

from antiphon.agents.child import Child
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.chunks import Chunks
from antiphon.agents.models.local.model import FILES, LocalModel
from antiphon.agents.models.protocol import Completion, Model, ModelRequest
from antiphon.agents.weights.preparation import prepare

pytestmark = pytest.mark.asyncio(loop_scope="module")

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT_TOKENS = 2048
# What the chat template puts round a message, and a few words.
SHORT_MESSAGE_TOKENS = 20


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def model():
    model = LocalModel(SMOL, context_tokens=CONTEXT_TOKENS)
    await model.start()
    yield model
    await model.close()


@pytest_asyncio.fixture(loop_scope="module")
async def children(monkeypatch):
    """A queue of the llama.cpp processes that start from now on."""
    started, start = asyncio.Queue(), Child.start

    async def watched(module, *arguments, **options):
        child = await start(module, *arguments, **options)
        if module.endswith(".serving"):
            started.put_nowait(child.process)
        return child

    monkeypatch.setattr(Child, "start", watched)
    return started


@pytest_asyncio.fixture(loop_scope="module")
async def unstarted():
    model = LocalModel(SMOL)
    yield model
    await model.close()


@pytest.fixture
def progress(monkeypatch):
    """What llama.cpp reports of a prompt's tokens: their `total`, those from its `cache` and those `processed`."""
    reports, add = [], Chunks.add

    def watched(self, chunk):
        if "prompt_progress" in chunk:
            reports.append(chunk["prompt_progress"])
        return add(self, chunk)

    monkeypatch.setattr(Chunks, "add", watched)
    return reports


def tokens_read(progress):
    return progress[-1]["total"] - progress[-1]["cache"]


def conversation(system, *turns, max_tokens=6):
    roles = ("user", "assistant") * len(turns)
    said = [{"role": role, "content": text} for role, text in zip(roles, turns, strict=False)]
    messages = [{"role": "system", "content": system}, *said]
    return ModelRequest(messages=messages, sampling={"temperature": 0, "max_tokens": max_tokens})


def clerk_of(shop):
    return f"{shop} is where you work. " + "Be brief, be kind and never invent a price. " * 5


async def answer(model, request):
    return "".join([piece async for piece in model.stream(request) if isinstance(piece, str)])


async def test_it_answers_piece_by_piece_and_then_counts_the_tokens(model):
    request = conversation("Be brief.", "What is the capital of France?", max_tokens=12)
    *pieces, completion = [piece async for piece in model.stream(request) if piece]
    assert isinstance(model, Model)
    assert len(pieces) > 1
    assert "Paris" in "".join(pieces)
    assert isinstance(completion, Completion)
    assert completion.usage.output_tokens >= len(pieces)


async def test_a_warmed_prompt_and_greeting_are_not_read_again(model, progress):
    opening = [{"role": "system", "content": clerk_of("A bakery")}, {"role": "assistant", "content": "Good morning!"}]
    await model.warm(ModelRequest(messages=opening))
    assert tokens_read(progress) > 3 * SHORT_MESSAGE_TOKENS
    question = {"role": "user", "content": "Any rye?"}
    await answer(model, ModelRequest(messages=[*opening, question], sampling={"max_tokens": 1}))
    assert tokens_read(progress) < SHORT_MESSAGE_TOKENS


async def test_two_conversations_share_their_system_prompt_and_keep_their_own_histories(model, progress):
    system, story = clerk_of("A florist's"), "My aunt is ninety on Sunday and loves yellow flowers. " * 3
    first = await answer(model, conversation(system, story))
    await answer(model, conversation(system, "Any roses?"))
    assert tokens_read(progress) < SHORT_MESSAGE_TOKENS
    await answer(model, conversation(system, story, first, "Tulips?"))
    assert tokens_read(progress) < SHORT_MESSAGE_TOKENS


async def test_a_reply_that_is_dropped_leaves_its_prompt_in_the_cache(model, progress):
    system = clerk_of("A bookshop")
    draft = model.stream(conversation(system, "Tell me a long story", max_tokens=1000))
    await anext(piece async for piece in draft if piece)
    await draft.aclose()
    await answer(model, conversation(system, "Tell me a long story about a fox"))
    assert tokens_read(progress) < SHORT_MESSAGE_TOKENS


async def test_cancelling_stops_the_reading_of_a_prompt_and_keeps_what_was_read(model, progress):
    request = conversation("Count the sheep. " * 400, "How many?")

    async def cancelled_after_a_batch():
        progress.clear()
        reading = asyncio.create_task(answer(model, request))
        while len(progress) < 2:  # noqa: ASYNC110
            await asyncio.sleep(0.005)
        reading.cancel()
        await asyncio.wait([reading])
        return progress[-1]

    first, second = await cancelled_after_a_batch(), await cancelled_after_a_batch()
    assert first["processed"] <= second["cache"] < first["total"] / 2


async def test_requests_that_come_together_are_all_answered(model):
    questions = [f"What is the capital of {country}?" for country in ("France", "Italy")]
    answers = await asyncio.gather(*(answer(model, conversation("Be brief.", q, max_tokens=12)) for q in questions))
    assert "Paris" in answers[0]
    assert "Rome" in answers[1]


async def test_a_prompt_longer_than_the_context_is_refused_and_the_model_goes_on(model):
    with pytest.raises(AntiphonError, match=f"longer than the embedded model's context of {CONTEXT_TOKENS} tokens"):
        await answer(model, conversation("Be brief.", "sheep " * CONTEXT_TOKENS))
    assert await answer(model, conversation("Be brief.", "Hello"))


async def test_a_process_that_dies_fails_its_request_and_the_next_one_replaces_it(unstarted, children):
    reply = unstarted.stream(conversation("You are a novelist.", "Write a very long story.", max_tokens=1000))
    await anext(reply)
    children.get_nowait().terminate()
    with pytest.raises(AntiphonError, match=r"process ended \(terminated.*the next request starts it again"):
        _ = [piece async for piece in reply]

    dropped = asyncio.create_task(answer(unstarted, conversation("Be brief.", "Hel")))
    replacement = await children.get()
    dropped.cancel()
    assert await answer(unstarted, conversation("Be brief.", "Hello"))
    assert children.empty()
    assert replacement.returncode is None


async def test_a_cancelled_start_leaves_no_process_and_can_be_repeated(unstarted, children):
    starting = asyncio.create_task(unstarted.start())
    process = await children.get()
    starting.cancel()
    await asyncio.wait([starting])
    assert process.returncode is not None
    await unstarted.start()
    assert await answer(unstarted, conversation("Be brief.", "Hello"))


async def test_a_proxy_in_the_environment_is_not_used(unstarted, monkeypatch):
    await prepare(FILES, SMOL)
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1") as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        assert await answer(unstarted, conversation("Be brief.", "Hello"))


async def test_closing_ends_the_process_for_good(unstarted, children):
    await unstarted.start()
    await unstarted.close()
    assert children.get_nowait().returncode is not None
    with pytest.raises(AntiphonError, match="has been closed"):
        await answer(unstarted, conversation("Be brief.", "Hello"))


async def test_a_truncated_file_is_named_as_the_cause_and_works_once_it_is_replaced(tmp_path):
    whole, file = await prepare(FILES, SMOL), tmp_path / "chat.gguf"
    with whole.open("rb") as source:
        file.write_bytes(source.read(5_000_000))
    model = LocalModel(str(file))
    with pytest.raises(AntiphonError, match=r"chat\.gguf` could not be loaded: .*corrupted or incomplete"):
        await model.start()
    file.unlink()
    file.symlink_to(whole)
    await model.start()
    assert await answer(model, conversation("Be brief.", "Hello"))
    await model.close()


async def test_its_port_is_on_loopback_and_needs_the_key():
    child = await Child.start("antiphon.agents.models.local.serving", str(await prepare(FILES, SMOL)), "256")
    try:
        url = json.loads(await child.stdout.readline())["url"]
        async with httpx2.AsyncClient(base_url=url, timeout=None, trust_env=False) as client:
            assert client.base_url.host == "127.0.0.1"
            assert (await client.post("/v1/chat/completions", json={})).status_code == 401
            assert (await client.get("/")).is_error
    finally:
        await child.stop()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_every_thread_gives_way_to_the_server(unstarted, children):
    await answer(unstarted, conversation("Be brief.", "Hello"))
    process = Path(f"/proc/{children.get_nowait().pid}")
    priorities = {os.getpriority(os.PRIO_PROCESS, int(thread.name)) for thread in (process / "task").iterdir()}
    assert priorities == {min(os.nice(0) + 10, 19)}
    if os.access(process / "autogroup", os.W_OK):
        assert (process / "autogroup").read_text().endswith("nice 10\n")


async def test_the_server_imports_no_model_libraries():
    code = "import sys, antiphon.agents.models.local.model; print(*sys.modules)"
    imported = await asyncio.to_thread(subprocess.check_output, [sys.executable, "-c", code], text=True)
    assert not {"xllamacpp", "gguf", "huggingface_hub"} & set(imported.split())
