"""The server whose console is tested, mounted under a path, and a scripted OpenAI-compatible model on the next port.

Each line of standard input is an order in JSON, and each is answered with a line.
"""

import asyncio
import json
import sys
import uuid

from aiohttp import web

from antiphon import Server
from antiphon.server.config import ServerConfig
from tests.endpoint import chunk, saying

PORT, MODEL_PORT, PREFIX = 8080, 8081, "/help"
API_KEY = "the key of the console's tests"
USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}


class Script:
    """Gives the answer that it was taught for a message or a tool's result, and otherwise repeats it."""

    def __init__(self):
        self.answers, self.requests = {}, []

    async def complete(self, request):
        self.requests.append(asked := await request.json())
        last = asked["messages"][-1]
        said = last["content"] if isinstance(last["content"], str) else last["content"][0]["text"]
        offered = {each["function"]["name"] for each in asked.get("tools", [])}
        taught = (each for cue, answers in self.answers.items() if cue.lower() in said.lower() for each in answers)
        possible = (each for each in taught if isinstance(each, str) or offered >= set(each))
        answer = next(possible, said if last["role"] == "tool" else f"You said: {said}")
        chunks = saying(answer)[:-1] if isinstance(answer, str) else calling(answer)
        lines = [*map(json.dumps, [*chunks, {"choices": [], "usage": USAGE}]), "[DONE]"]
        return web.Response(text="".join(f"data: {line}\n\n" for line in lines), content_type="text/event-stream")

    async def echo(self, request):
        return web.json_response({"done": request.match_info["name"], "given": await request.text()})

    def obey(self, order):
        if order == "requests":
            return self.requests
        if order == "forget":
            self.answers, self.requests = {}, []
        else:
            self.answers |= order
        return None


def calling(calls):
    functions = [{"name": name, "arguments": json.dumps(given)} for name, given in calls.items()]
    made = [{"index": index, "id": uuid.uuid4().hex, "function": each} for index, each in enumerate(functions)]
    return [chunk(tool_calls=made), chunk("tool_calls")]


async def serve(folder, *app_files):
    script, mounted, outside = Script(), web.Application(), web.Application()
    outside.router.add_post("/v1/chat/completions", script.complete)
    outside.router.add_route("*", "/tools/{name}", script.echo)
    config = {"recordings": f"{folder}/recordings"}
    if "console" in ServerConfig.model_fields:
        config["console"] = {"addresses": ["127.0.0.1"]}
    settings = {"db": f"sqlite:///{folder}/console.db", "public_url": f"http://127.0.0.1:{PORT}{PREFIX}"}
    async with Server(app_files, config=config, api_key=API_KEY, preload_speech=False, **settings) as server:
        server.mount(mounted, PREFIX)
        runners = [web.AppRunner(each, shutdown_timeout=1) for each in (mounted, outside)]
        for runner, port in zip(runners, [PORT, MODEL_PORT], strict=True):
            await runner.setup()
            await web.TCPSite(runner, "127.0.0.1", port).start()
        print(json.dumps("ready"), flush=True)
        while order := await asyncio.to_thread(sys.stdin.readline):
            print(json.dumps(script.obey(json.loads(order))), flush=True)
        for runner in runners:
            await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(serve(*sys.argv[1:]))
