"""The time that an agent has spent on its reply."""

import asyncio

from antiphon.agents.app.steps import Agent


class Stopwatch:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.restart()

    def restart(self) -> None:
        self._began = self._loop.time()

    def leave_out(self, since: float) -> None:
        """The time from then until now does not count."""
        self._began += self._loop.time() - since

    def left_for(self, agent: Agent) -> float:
        return self._began + agent.limits.seconds - self._loop.time()
