"""An OpenAI-compatible endpoint on loopback that sends exactly the chunks that a test gives it."""

import json

from aiohttp import web


def chunk(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def saying(text):
    return [*(chunk(content=word) for word in text.replace(" ", "\0 ").split("\0")), chunk("stop"), "data: [DONE]"]


class FakeEndpoint:
    """`answers` holds, for each request, a `web.Response` or a list of chunks, raw lines and coroutine functions."""

    def __init__(self):
        self.answers, self.requests, self.headers, self.peers = [], [], [], []
        self.port = 0

    @property
    def settings(self):
        return {"base_url": f"http://127.0.0.1:{self.port}/v1", "model": "fake"}

    async def start(self):
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._complete)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
        self.port = self._runner.addresses[0][1]

    async def stop(self):
        await self._runner.cleanup()

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def _complete(self, request):
        self.requests.append(await request.json())
        self.headers.append(request.headers)
        self.peers.append(request.transport.get_extra_info("peername"))
        answer = self.answers.pop(0)
        if isinstance(answer, web.Response):
            return answer
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for part in answer:
            if callable(part):
                await part(request)
            else:
                line = part if isinstance(part, str) else f"data: {json.dumps(part)}"
                await response.write(f"{line}\n\n".encode())
        return response
