"""The text benchmark's trials, each of which prints its figures."""

import asyncio
import collections
import random
import statistics
import time
from collections.abc import Sequence

import aiohttp

from bench.errors import BenchError
from bench.text import endpoint
from bench.text.chats import ApiChat, Chat, SocketChat, Turn
from bench.weighing import weigh

SOCKETS, TURNS_A_SECOND, MESSAGES = 2000, 50, 2000
_LOAD_S, _OPENED_AT_ONCE = 40, 20
_ROUNDS, _TURNS_A_ROUND = 2, 100
_LAG_LIMIT_S = 0.01
_QUESTION = "Where is the order that I placed on Tuesday, and when will it arrive?"
_QUICK = f"{endpoint.AT_ONCE} {_QUESTION}"


def _p95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20)[-1]


def _spread(seconds: Sequence[float]) -> str:
    return f"{statistics.median(seconds) * 1000:.1f} / {_p95(seconds) * 1000:.1f} ms"


class Trials:
    def __init__(self, http: aiohttp.ClientSession, pid: int) -> None:
        self._http, self._pid = http, pid

    async def fill(self) -> list[SocketChat]:
        """Open the sockets, and give each a turn."""

        async def several() -> list[SocketChat]:
            chats = []
            for _ in range(SOCKETS // _OPENED_AT_ONCE):
                chats.append(chat := await SocketChat.open(self._http))
                await chat.turn(_QUICK)
            return chats

        print(f"With no sockets: {self._memory()}")
        chats = [chat for some in await asyncio.gather(*(several() for _ in range(_OPENED_AT_ONCE))) for chat in some]
        await self._cpu_s_once_settled()
        print(f"With {len(chats):,} sockets, each after a turn: {self._memory()}")
        return chats

    async def load(self, chats: Sequence[SocketChat]) -> None:
        """Turns arrive at random whatever the server's pace, each in the session that has waited longest."""
        waiting, arrivals, lags = collections.deque(chats), random.Random(0), list[float]()

        async def take(chat: SocketChat) -> Turn:
            turn = await chat.turn(_QUESTION)
            waiting.append(chat)
            return turn

        before, due, tasks = await self._cpu_s_once_settled(), time.monotonic(), []
        for _ in range(TURNS_A_SECOND * _LOAD_S):
            due += arrivals.expovariate(TURNS_A_SECOND)
            await asyncio.sleep(due - time.monotonic())
            lags.append(time.monotonic() - due)
            tasks.append(asyncio.create_task(take(waiting.popleft())))
        added = [turn.first_token for turn in await asyncio.gather(*tasks)]
        cpu_ms = (await self._cpu_s_once_settled() - before) / len(added) * 1000
        if not all(chat.is_open for chat in chats):
            raise BenchError("the server closed a socket")
        print(f"{len(added):,} turns at {TURNS_A_SECOND} a second, each of {endpoint.TOKENS} tokens:")
        print(f"  added to the first token: {_spread(added)}; the worst, {max(added) * 1000:.0f} ms")
        print(f"  CPU: {cpu_ms:.1f} ms a turn, or {cpu_ms * TURNS_A_SECOND / 10:.0f} % of a core")
        print(f"  afterwards, with the sockets still open: {self._memory()}")
        if _p95(lags) > _LAG_LIMIT_S:
            print(f"Warning: the load generator fell behind by {_spread(lags)}; repeat it on a quiet machine.")

    async def lengthen(self) -> SocketChat:
        chat = await SocketChat.open(self._http)
        for _ in range(MESSAGES // 2):
            await chat.turn(_QUICK)
        return chat

    async def compare(self, way: str, long: Chat, kind: type[SocketChat] | type[ApiChat]) -> None:
        """The endpoint answers at once and in one piece, so that nothing hides the server's own work."""
        turns, cpu_s = collections.defaultdict[str, list[Turn]](list), collections.defaultdict[str, float](float)
        for _ in range(_ROUNDS):
            new: list[Chat] = [await kind.open(self._http) for _ in range(_TURNS_A_ROUND)]
            before = await self._cpu_s_once_settled()
            for name, chats in (("new", new), ("long", [long] * _TURNS_A_ROUND)):
                turns[name] += [await chat.turn(_QUICK) for chat in chats]
                cpu_s[name] += (after := await self._cpu_s_once_settled()) - before
                before = after
            await asyncio.gather(*(chat.close() for chat in new if isinstance(chat, SocketChat)))
        whole = {name: [turn.whole for turn in each] for name, each in turns.items()}
        print(f"A whole turn over {way}:")
        for name, label in (("new", "in a new session"), ("long", f"after {MESSAGES:,} messages")):
            print(f"  {label}: {_spread(whole[name])}, and {cpu_s[name] / len(whole[name]) * 1000:.1f} ms of CPU")
        slower = statistics.median(whole["long"]) / statistics.median(whole["new"])
        print(f"  {slower:.2f} times the median, and {cpu_s['long'] / cpu_s['new']:.2f} times the CPU")

    async def resume(self, session: str) -> ApiChat:
        """On a server that has yet to read it."""
        await (await ApiChat.open(self._http)).turn(_QUICK)
        turn = await (chat := ApiChat(self._http, session)).turn(_QUICK)
        print(f"The long session's first turn after a restart: {turn.whole * 1000:.0f} ms")
        return chat

    def _memory(self) -> str:
        weight = weigh(self._pid)
        return f"{weight.megabytes:.0f} MB in {weight.processes} processes"

    async def _cpu_s_once_settled(self) -> float:
        """These two reads have the server finish what turns leave for later: their usage, and the console's index."""
        for path in ("/api/v1/usage", "/api/v1/conversations?limit=1"):
            async with self._http.get(path) as answer:
                await answer.read()
        return weigh(self._pid).cpu_s
