"""What the recorded apps reach, on loopback: a model, embeddings, speech, their tools and Telegram."""

import asyncio
import contextlib
import json
import re
import time

from aiohttp import web

from bench import scripted_speech


class Outside:
    def __init__(self):
        self.tool_calls, self.input_tokens = [], 0
        self.stalled = asyncio.Event()
        self.stalls = False
        """Whether the model never answers `Slowly`."""
        self._updates, self._told = asyncio.Queue(), asyncio.Queue()

    @property
    def variables(self):
        """The server's environment."""
        return {
            "OUTSIDE": f"http://127.0.0.1:{self._port}",
            "OUTSIDE_PORT": str(self._port),
            "ANTIPHON_API_KEY": "the key of the recorded server",
            "ANTIPHON_SECRET_KEY": "the key to the secrets of the recorded server",
        }

    @contextlib.asynccontextmanager
    async def serving(self):
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_post("/v1/embeddings", self._embed)
        app.router.add_post("/tools/{name}", self._tool)
        app.router.add_post("/bot1:made-up/{method}", self._telegram)
        app.add_routes(scripted_speech.routes())
        runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self._port = runner.addresses[0][1]
        try:
            yield self
        finally:
            await runner.cleanup()

    async def write_to_bot(self, number, text):
        """Returns the bot's answer."""
        person, chat = {"id": 42, "first_name": "A"}, {"id": 42, "type": "private"}
        message = {"message_id": number, "date": int(time.time()), "from": person, "chat": chat, "text": text}
        self._updates.put_nowait({"update_id": number, "message": message})
        return await self._told.get()

    async def _complete(self, request):
        """It calls the tool that is named, and else says how many of the user's messages it sees, and with what key."""
        messages = (body := await request.json())["messages"]
        asked = [str(each["content"]) for each in messages if each["role"] == "user"]
        if self.stalls and "Slowly" in asked[-1]:
            self.stalled.set()
            await asyncio.Future()
        if messages[-1]["role"] == "tool":
            delta = {"content": "Noted."}
        elif named := re.search(r"Call (\w+) for (\d+)", asked[-1]):
            function = {"name": named[1], "arguments": json.dumps({"number": named[2]})}
            delta = {"tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": function}]}
        else:
            key = request.headers["Authorization"].removeprefix("Bearer") if body["model"] == "keyed" else ""
            delta = {"content": f"Answer {len(asked)}.{key}"}
        self.input_tokens += 100
        chunks = [
            {
                "choices": [
                    {"index": 0, "delta": delta, "finish_reason": "stop" if "content" in delta else "tool_calls"}
                ]
            },
            {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 1, "total_tokens": 101}},
        ]
        stream = "".join(f"data: {each}\n\n" for each in [*map(json.dumps, chunks), "[DONE]"])
        return web.Response(text=stream, content_type="text/event-stream")

    async def _embed(self, request):
        vectors = [
            [1, 0] if re.search("return|send back", text) else [0, 1] for text in (await request.json())["input"]
        ]
        return web.json_response({"data": [{"index": n, "embedding": each} for n, each in enumerate(vectors)]})

    async def _tool(self, request):
        self.tool_calls.append((request.match_info["name"], await request.json()))
        return web.json_response({"receipt": "R1"})

    async def _telegram(self, request):
        match request.match_info["method"]:
            case "getUpdates":
                result = [await self._updates.get()]
            case "sendMessage":
                self._told.put_nowait((await request.json())["text"])
                result = {"message_id": 1}
            case _:
                result = {"id": 1, "username": "shop_bot"}
        return web.json_response({"ok": True, "result": result})
