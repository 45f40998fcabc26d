"""The load: people on WebSockets and HTTP, and programs that submit runs. Each sends again until it is answered."""

import asyncio
import contextlib
import itertools
import random
import time
from collections.abc import Coroutine, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import aiohttp

from bench.errors import BenchError
from bench.faults.record import Decision, Json, Record, answer_to
from bench.faults.world import World

KEY = "the benchmark's key"
_SOCKETS, _OVER_HTTP, _RUNS = 4, 2, 3
_TURNS_IN_A_SESSION = 8
_BEGIN_WITHIN_S, _AGAIN_S, _PATIENCE_S = 0.8, 0.2, 5
_PASSING = ("storage_failed", "session_conflict")


@dataclass
class _Talk:
    session: str = ""
    token: str = ""
    turns: int = 0
    frames: dict[int, Json] = field(default_factory=dict)

    def since(self, message: str) -> list[Json]:
        """That message's acknowledgement, and what has followed it."""
        frames = (self.frames[seq] for seq in sorted(self.frames))
        return list(itertools.dropwhile(lambda each: (each["type"], each.get("id")) != ("user", message), frames))

    def is_over(self, message: str) -> bool:
        """A stored error ends it too, and the verdict will find it unanswered."""
        return any(each["type"] == "error" or each.get("text") == answer_to(message) for each in self.since(message))

    def question(self, message: str) -> Json | None:
        decided = {each["call"] for each in self.since(message) if each["type"] == "decided"}
        asked = (each for each in self.since(message) if each["type"] == "confirmation")
        return next((each for each in asked if each["call"] not in decided), None)


class Clients:
    def __init__(
        self, http: aiohttp.ClientSession, roots: Sequence[str], world: World, record: Record, chance: random.Random
    ) -> None:
        self._http, self._roots, self._world, self._record, self._chance = http, roots, world, record, chance
        self._numbers, self._resting = itertools.count(), {"socket": list[_Talk](), "http": list[_Talk]()}

    def set_off(self) -> list[asyncio.Task[None]]:
        """Each errand begins at a random moment, and has a generator of its own, so that a seed fixes its choices."""
        errands = []
        for kind in ["socket"] * _SOCKETS + ["http"] * _OVER_HTTP + ["run"] * _RUNS:
            ref, chance = f"m{next(self._numbers)}", random.Random(self._chance.random())
            errands.append(asyncio.create_task(self._errand(kind, ref, chance), name=f"{kind} {ref}"))
        return errands

    async def read_sessions(self) -> dict[str, Json]:
        sessions, query = {}, {"limit": "100"}
        while True:
            page = await self._ask(self._chance, "GET", "/sessions", params=query)
            for each in page["sessions"]:
                sessions[each["id"]] = await self.read_session(each["id"])
            if not page["next"]:
                return sessions
            query["cursor"] = page["next"]

    async def read_session(self, session: str) -> Json:
        """Reading moves nothing on."""
        return await self._ask(random.Random(), "GET", f"/sessions/{session}")

    async def _errand(self, kind: str, ref: str, chance: random.Random) -> None:
        await asyncio.sleep(chance.uniform(0, _BEGIN_WITHIN_S))
        if kind == "run":
            return await self._run(ref, chance)
        talk = self._resting[kind].pop() if self._resting[kind] else _Talk()
        text, approves = f"{ref}: {chance.choice(('talk', 'note', 'pay', 'pay'))}", chance.random() < 0.7
        await (self._on_socket if kind == "socket" else self._over_http)(talk, ref, text, approves, chance)
        self._record.messages.append((talk.session, ref))
        talk.turns += 1
        return self._resting[kind].append(talk) if talk.turns < _TURNS_IN_A_SESSION else None

    async def _on_socket(self, talk: _Talk, ref: str, text: str, approves: bool, chance: random.Random) -> None:
        """It waits on a live socket for as long as it takes. With several nodes, some leave once acknowledged."""
        leaves = len(self._roots) > 1 and not text.endswith("pay") and chance.random() < 0.5

        async def converse(socket: aiohttp.ClientWebSocketResponse) -> None:
            resuming = {"session": talk.session, "token": talk.token, "after": max(talk.frames, default=0)}
            await socket.send_json({"type": "hello"} | (resuming if talk.session else {}))
            async for received in socket:
                if received.type is not aiohttp.WSMsgType.TEXT:
                    return
                if (frame := received.json())["type"] == "ready":
                    talk.session, talk.token = frame["session"], frame["token"]
                self._see(talk, frame)
                if talk.is_over(ref) or (leaves and talk.since(ref)):
                    return
                if frame["type"] == "error":
                    self._note_refusal(frame)
                    await asyncio.sleep(_AGAIN_S)
                if frame["type"] in ("ready", "error", "confirmation"):
                    if not talk.since(ref):
                        await socket.send_json({"type": "message", "id": ref, "text": text})
                    elif question := talk.question(ref):
                        await socket.send_json({"type": "confirm"} | self._decide(question, approves))

        for root in self._in_turn(chance):
            with contextlib.suppress(aiohttp.ClientError, OSError):
                async with asyncio.timeout(_PATIENCE_S):
                    socket = await self._http.ws_connect(
                        f"{root}/apps/chat/ws", heartbeat=_PATIENCE_S, timeout=aiohttp.ClientWSTimeout(ws_close=0.5)
                    )
                async with socket:
                    await converse(socket)
            if talk.is_over(ref) or (leaves and talk.since(ref)):
                break
            await asyncio.sleep(_AGAIN_S)
        while not talk.is_over(ref):
            await asyncio.sleep(2 * _AGAIN_S)
            self._see(talk, *(await self.read_session(talk.session))["events"])

    async def _over_http(self, talk: _Talk, ref: str, text: str, approves: bool, chance: random.Random) -> None:
        talk.session = talk.session or (await self._ask(chance, "POST", "/apps/chat/sessions", json={}))["id"]
        path, body = "messages", dict[str, Any](id=ref, text=text)
        while True:
            reply = await self._ask(chance, "POST", f"/sessions/{talk.session}/{path}", json=body)
            self._see(talk, *reply["events"])
            if talk.is_over(ref):
                return
            if path == "messages" and (asked := [each for each in talk.since(ref) if each["type"] == "confirmation"]):
                path, body = "confirm", self._decide(asked[0], approves)
            else:
                await asyncio.sleep(_AGAIN_S)

    async def _run(self, ref: str, chance: random.Random) -> None:
        """It learns of the run only by its callbacks. Half are submitted twice at once."""

        def submit() -> Coroutine[Any, Any, Json]:
            return self._ask(chance, "POST", "/apps/runs/runs", json=body, key=ref)

        body = {"input": {"ref": ref, "amount": chance.randrange(10**6)}, "callback": self._world.callback}
        approves = chance.random() < 0.7
        answers = await asyncio.gather(*(submit() for _ in range(chance.randint(1, 2))))
        self._record.runs[ref], run = {each["id"] for each in answers}, answers[0]["id"]
        while (state := await self._world.told[run].get())["status"] == "waiting":
            await self._ask(chance, "POST", f"/runs/{run}/resume", json=self._decide(state["confirmation"], approves))

    async def _ask(self, chance: random.Random, method: str, path: str, key: str = "", **options: Any) -> Json:
        headers = {"Authorization": f"Bearer {KEY}"} | ({"Idempotency-Key": key} if key else {})
        roots = self._in_turn(chance)
        while True:
            with contextlib.suppress(aiohttp.ClientError, OSError):
                async with (
                    asyncio.timeout(_PATIENCE_S),
                    self._http.request(method, f"{next(roots)}/api/v1{path}", headers=headers, **options) as response,
                ):
                    answer: Json = await response.json()
                if response.ok:
                    return answer
                self._note_refusal(answer)
            await asyncio.sleep(_AGAIN_S)

    def _in_turn(self, chance: random.Random) -> Iterator[str]:
        return itertools.cycle(chance.sample(self._roots, len(self._roots)))

    def _see(self, talk: _Talk, *frames: Json) -> None:
        for frame in frames:
            if frame.get("seq") and talk.frames.get(frame["seq"]) != frame:
                talk.frames[frame["seq"]] = frame
                self._record.frames.append((talk.session, frame))

    def _decide(self, question: Json, approves: bool) -> Json:
        self._record.decisions.setdefault(question["call"], Decision(question["arguments"], approves, time.time()))
        return {"call": question["call"], "approve": approves}

    def _note_refusal(self, error: Json) -> None:
        if error["code"] not in _PASSING:
            raise BenchError(f"a client was told {error}")
        self._record.refusals += error["code"] == "storage_failed"
