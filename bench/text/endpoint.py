"""A scripted chat endpoint in a process of its own, whose answers begin with the seconds that it took over them.

It streams at a hosted model's pace, unless the user's message begins with `AT_ONCE`.
"""

import asyncio
import json
import sys
import time

from aiohttp import web

AT_ONCE = "Quickly:"
FIRST_TOKEN_S, TOKENS, TOKENS_A_SECOND = 0.3, 60, 60
_WORDS = " your order left our warehouse this morning and should arrive tomorrow".replace(" ", "\0 ").split("\0")[1:]
_REPLY = [_WORDS[number % len(_WORDS)] for number in range(TOKENS - 1)]


def _chunk(text: str | None, finish_reason: str | None = None) -> bytes:
    choice = {"index": 0, "delta": {"content": text}, "logprobs": None, "finish_reason": finish_reason}
    head = {"id": "chatcmpl-0123456789abcdefghijklmnopqrs", "object": "chat.completion.chunk", "created": 1_800_000_000}
    return f"data: {json.dumps(head | {'model': 'scripted', 'choices': [choice]})}\n\n".encode()


_CHUNKS, _END = [_chunk(word) for word in _REPLY], _chunk(None, "stop") + b"data: [DONE]\n\n"


async def _complete(request: web.Request) -> web.StreamResponse:
    began = time.monotonic()
    at_once = (await request.json())["messages"][-1]["content"].startswith(AT_ONCE)
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await asyncio.sleep(0 if at_once else FIRST_TOKEN_S)
    await response.prepare(request)
    await response.write(_chunk(f"{time.monotonic() - began:.6f} s:{''.join(_REPLY) * at_once}"))
    for chunk in () if at_once else _CHUNKS:
        await asyncio.sleep(1 / TOKENS_A_SECOND)
        await response.write(chunk)
    await response.write_eof(_END)
    return response


async def _ready(_: web.Request) -> web.Response:
    return web.Response()


if __name__ == "__main__":
    (app := web.Application()).add_routes([web.post("/v1/chat/completions", _complete), web.get("/", _ready)])
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None, print=None)
