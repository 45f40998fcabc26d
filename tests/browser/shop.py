"""The server that the browser talks to: real speech models and a scripted model, mounted under a path prefix."""

import asyncio
import json
import sys

from aiohttp import web

from antiphon import Agent, App, Server, tool
from antiphon.agents.models.protocol import Completion, ToolCall

PAGE = "http://127.0.0.1:8080/help/apps/shop/"
RECOGNISER, VOICE = "openai/whisper-base", "en_US-ljspeech-medium"
STORY = (
    "Once upon a time there was a small town beside the sea. Every morning its boats sailed out past the lighthouse, "
    "and every evening they came home full of fish. One winter a great storm arrived, and the keeper climbed the "
    "stairs to tend the lamp. He stayed there for three days and three nights, until the last boat was safely in. "
    "The people never forgot it, and to this day they ring a bell for him on the first night of December."
)


@tool(read_only=True)
def stock():
    return "Three left."


@tool(confirm="Send {{ args.note }}?")
def send_gift(note: str, account: int):
    return f"Sent to {account}."


@tool(confirm={"text": "Give a discount?", "by": "operator"})
def discount():
    return "Given."


class Clerk:
    """Tells a story, counts to two and waits for `POST /go-on`, makes the calls that it is told to, or else repeats."""

    def __init__(self):
        self.may_go_on = asyncio.Event()

    async def stream(self, request):
        said = request.messages[-1]["content"]
        if request.messages[-1]["role"] == "tool":
            yield said
        elif said.startswith("Call "):
            calls = json.loads(said.removeprefix("Call ")).items()
            yield Completion(calls=tuple(ToolCall(id=name, name=name, arguments=json.dumps(a)) for name, a in calls))
        elif "story" in said.lower():
            yield STORY
        elif said == "Count":
            self.may_go_on.clear()
            yield "One, two,"
            await self.may_go_on.wait()
            yield " three."
        else:
            yield f"You said: {said}"

    async def go_on(self, request):
        self.may_go_on.set()
        return web.Response()


async def serve(database):
    """Runs until standard input closes."""
    clerk = Clerk()
    app = App(
        name="shop",
        models={"default": clerk},
        speech={"stt": {"model": RECOGNISER}, "tts": {"voice": VOICE}},
        agents={"clerk": Agent(goal="Help the customer", dialogue=True, tools=[stock, send_gift, discount])},
    )
    site = web.Application()
    site.router.add_post("/go-on", clerk.go_on)
    async with Server([app], db=database) as server:
        server.mount(site, "/help")
        runner = web.AppRunner(site, shutdown_timeout=1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 8080).start()
        await server.ready()
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.read)
        await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(serve(sys.argv[1]))
