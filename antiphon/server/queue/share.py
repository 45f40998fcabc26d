"""Which of the queues this node works.

Every node that listens works on runs. One of them, the leader, also has the deliveries and the schedules, since chats'
locks and platforms' pacing are in its memory. A server that does not listen, or no longer does, may lack the others'
apps, so it works only while no node that listens wants to.
"""

import asyncio
from collections.abc import Awaitable, Callable

from antiphon.agents.tasks import Tasks
from antiphon.server.nodes.node import Node
from antiphon.server.queue import BEAT_S, DELIVERIES, RUNS

_TOPIC = "queue wanted"


class Share:
    def __init__(self, node: Node, changed: Callable[[], None]) -> None:
        self._node, self._changed = node, changed
        self.listens = self._leads = False
        self._wanted_until = 0.0
        node.listen(_TOPIC, self._note_wanted)

    @property
    def queues(self) -> list[str]:
        if self._leads or not self._node.id:
            return [RUNS, DELIVERIES]
        return [RUNS] if self.listens and not self._node.is_cut_off else []

    async def keep(self, wind_up: Callable[[], Awaitable[None]]) -> None:
        """Stand for leader, and report the share at every beat. `wind_up` is awaited before the lead is given up."""
        node, standing = self._node, None
        tasks = Tasks()
        try:
            while node.id:
                if self.listens or asyncio.get_running_loop().time() > self._wanted_until:
                    standing = standing or tasks.start(node.alone("queue", self._lead))
                elif standing:
                    await wind_up()
                    standing.cancel()
                    standing = None
                if self.listens and not self._leads:
                    node.tell(_TOPIC)
                self._changed()
                await asyncio.sleep(BEAT_S)
        finally:
            await tasks.close()

    async def _lead(self) -> None:
        self._leads = True
        self._changed()
        try:
            await asyncio.Future()
        finally:
            self._leads = False
            self._changed()

    def _note_wanted(self) -> None:
        self._wanted_until = asyncio.get_running_loop().time() + 3 * BEAT_S
