"""All that the servers call: a model, a ledger that records every write, and a receiver of runs' callbacks."""

import asyncio
import base64
import contextlib
import json
import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from datetime import datetime

from aiohttp import web

from bench.faults.record import Execution, Json, Record, answer_to
from bench.process import free_ports
from bench.scripted_llm import Reply, ScriptedLLM, text_of

TICK_S = 2
_WRITE_S = (0.05, 0.4)
_ASKED = re.compile(r"(m\d+): (\w+)")


class World:
    def __init__(self, record: Record, chance: random.Random) -> None:
        self._record, self._chance = record, chance
        self._model_port, self._port = free_ports(2)
        self.callback = {
            "url": f"http://127.0.0.1:{self._port}/callback",
            "secret": f"whsec_{base64.b64encode(chance.randbytes(32)).decode()}",
        }
        self.told = defaultdict[str, asyncio.Queue[Json]](asyncio.Queue)
        """The states that each run has called back with."""
        self.writing = Counter[str]()
        """How many writes of each node are in progress."""
        self.last_tick = 0.0

    @property
    def apps(self) -> list[Json]:
        def write(name: str, confirm: object) -> Json:
            http = {"url": f"http://127.0.0.1:{self._port}/ledger/{name}", "method": "POST"}
            arguments = {"type": "object", "properties": {"ref": {"type": "string"}, "amount": {"type": "integer"}}}
            return {
                name: {"http": http | {"headers": {"Node": "${NODE}"}}, "parameters": arguments, "confirm": confirm}
            }

        given = {"ref": "{{ trigger.input.ref }}", "amount": "{{ trigger.input.amount }}"}
        chat = {
            "models": {"default": {"base_url": f"http://127.0.0.1:{self._model_port}/v1", "model": "scripted"}},
            "agents": {"clerk": {"tools": ["note", "pay"], "dialogue": True}},
            "tools": write("note", False) | write("pay", True),
        }
        runs = {
            "steps": {
                "noting": {"tool": "note", "args": given, "next": "transferring"},
                "transferring": {"tool": "transfer", "args": given},
            },
            "tools": write("note", False) | write("transfer", {"by": "operator"}),
        }
        ticks = {
            "steps": {"ticking": {"tool": "tick", "args": {"ref": "{{ trigger.time }}"}}},
            "tools": write("tick", False),
            "triggers": {"often": {"schedule": f"*/{TICK_S} * * * * *"}},
        }
        return [{"name": "chat"} | chat, {"name": "runs"} | runs, {"name": "ticks"} | ticks]

    @contextlib.asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        (site := web.Application()).add_routes(
            [web.post("/ledger/{tool}", self._write), web.post("/callback", self._take_callback)]
        )
        await (runner := web.AppRunner(site, shutdown_timeout=0.2)).setup()
        await web.TCPSite(runner, "127.0.0.1", self._port).start()
        try:
            async with ScriptedLLM(self._answer).serving(self._model_port):
                yield
        finally:
            await runner.cleanup()

    def _answer(self, request: Json) -> Reply:
        """Asked again, it picks another amount, as a real model might."""
        messages = request["messages"]
        ref, tool = _ASKED.findall(" ".join(text_of(each) for each in messages if each["role"] == "user"))[-1]
        calls = (call for each in messages for call in each.get("tool_calls") or ())
        reply = Reply(first_token_s=self._chance.uniform(0.02, 0.2))
        if tool == "talk" or any(json.loads(call["function"]["arguments"])["ref"] == ref for call in calls):
            reply.text = answer_to(ref)
        else:
            reply.calls = [(tool, {"ref": ref, "amount": self._chance.randrange(10**6)})]
        return reply

    async def _write(self, request: web.Request) -> web.Response:
        tool, node = request.match_info["tool"], request.headers["Node"]
        try:
            arguments = await request.json()
        except ConnectionError:  # Its node died between the head and the body.
            return web.Response(status=400)
        self._record.executions.append(Execution(request.headers["Idempotency-Key"], tool, arguments, time.time()))
        if tool == "tick":
            self.last_tick = max(self.last_tick, datetime.fromisoformat(arguments["ref"]).timestamp())
        self.writing[node] += 1
        await asyncio.sleep(self._chance.uniform(*_WRITE_S))
        self.writing[node] -= 1
        return web.json_response({"written": True})

    async def _take_callback(self, request: web.Request) -> web.Response:
        with contextlib.suppress(ConnectionError):
            run = (await request.json())["data"]
            self.told[run["id"]].put_nowait(run)
        return web.Response(status=204)
