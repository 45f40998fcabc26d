"""The server whose console is tested, mounted under a path, and a scripted OpenAI-compatible model on the next port.

Each line of standard input is an order in JSON, and each is answered with a line.
"""

import asyncio
import contextlib
import json
import sys
import uuid

from aiohttp import web

from antiphon import Server
from tests.endpoint import chunk, saying

PORT, MODEL_PORT, OTHER_PORT, PREFIX = 8080, 8081, 8082, "/help"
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


@contextlib.asynccontextmanager
async def listening(site, port):
    await (runner := web.AppRunner(site, shutdown_timeout=1)).setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    yield
    await runner.cleanup()


@contextlib.asynccontextmanager
async def serving(folder, app_files, port, **more):
    config = {"recordings": f"{folder}/recordings", "console": {"addresses": ["127.0.0.1"]}}
    settings = {"db": f"sqlite:///{folder}/console.db", "public_url": f"http://127.0.0.1:{port}{PREFIX}"}
    async with Server(app_files, config=config | more, api_key=API_KEY, preload_speech=False, **settings) as server:
        server.mount(mounted := web.Application(), PREFIX)
        async with listening(mounted, port):
            yield server


async def serve_with_provider(folder, stack):
    """Answers with the set-up link."""
    from tests.accounts.provider import CLIENT, providing, verified

    issuer = stack.enter_context(providing(al=verified("al@example.com"), bo=verified("bo@example.com")))
    work = CLIENT | {"issuer": issuer}
    server = await stack.enter_async_context(serving(folder, [], OTHER_PORT, sign_in={"providers": {"work": work}}))
    return await server.set_up_link()


async def serve(folder, *app_files):
    Server._prepare_for_runs = lambda _: None  # The queue's process takes seconds of a core, so it starts on demand.
    script, outside = Script(), web.Application()
    outside.router.add_post("/v1/chat/completions", script.complete)
    outside.router.add_route("*", "/tools/{name}", script.echo)
    async with listening(outside, MODEL_PORT), serving(folder, app_files, PORT), contextlib.AsyncExitStack() as other:
        print(json.dumps("ready"), flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            match json.loads(line):
                case ["other", its_folder, *its_files]:
                    await other.aclose()
                    answer = bool(await other.enter_async_context(serving(its_folder, its_files, OTHER_PORT)))
                case ["other with a provider", its_folder]:
                    await other.aclose()
                    answer = await serve_with_provider(its_folder, other)
                case order:
                    answer = script.obey(order)
            print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    asyncio.run(serve(*sys.argv[1:]))
