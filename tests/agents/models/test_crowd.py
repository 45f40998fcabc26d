"""Many answers from one endpoint at once."""

import asyncio

from antiphon.agents.models import endpoint as module
from antiphon.agents.models.endpoint import Endpoint
from antiphon.agents.models.protocol import ModelRequest
from tests.client import eventually
from tests.endpoint import chunk

CROWD = 25
WORDS = [f" word{number}" for number in range(20)]


async def test_in_a_crowd_each_answer_comes_whole_in_fewer_reads_and_one_can_be_stopped(endpoint, monkeypatch):
    all_begun, reads, bytes_of = asyncio.Event(), [], module._bytes_of

    async def counted(response):
        async for data in bytes_of(response):
            reads.append(data)
            yield data

    rest = [part for word in WORDS for part in (lambda _: asyncio.sleep(0.005), chunk(content=word))]
    endpoint.answers += [[chunk(content="First"), lambda _: all_begun.wait(), *rest, chunk("stop")]] * CROWD
    monkeypatch.setattr(module, "_bytes_of", counted)
    model, texts = Endpoint(**endpoint.settings), [[] for _ in range(CROWD)]

    async def read(into):
        async for part in model.stream(ModelRequest(messages=[{"role": "user", "content": "Well?"}])):
            into += [part] * isinstance(part, str)

    stopped, *others = [asyncio.create_task(read(into)) for into in texts]
    await eventually(lambda: all(texts))
    all_begun.set()
    await eventually(lambda: len(texts[0]) > 1)
    stopped.cancel()
    await asyncio.wait([stopped, *others])
    await model.close()

    assert {"".join(each) for each in texts[1:]} == {"".join(["First", *WORDS])}
    assert len(reads) < CROWD * len(WORDS) * 0.9
    assert not module._writing
