"""The witness that keeps a session's share of the metrics, and names the session in the log."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Iterator, Sequence

from antiphon.agents.concern import concerning
from antiphon.agents.draft import Draft
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Ended, Event, ToolChanged
from antiphon.agents.flow.calls import Call
from antiphon.agents.log import Log
from antiphon.agents.meter import Asked, Counted, Use
from antiphon.agents.witness import Witness
from antiphon.server.monitoring.metrics import Metrics

logger = logging.getLogger(__name__)


class AppWitness(Witness):
    """For what belongs to no one session."""

    def __init__(self, metrics: Metrics, company: str, app: str) -> None:
        self._metrics, self._own = metrics, (company, app)

    def used(self, use: Use) -> None:
        metrics = self._metrics
        match use:
            case Counted("conversation" | "run" as kind):
                metrics.sessions(*self._own, kind).inc()
            case Asked(attempt=attempt, fate=fate):
                model, (read, written, _) = attempt.known_as, attempt.tokens()
                metrics.requests(*self._own, model, fate).inc()
                metrics.tokens(*self._own, model, "input").inc(read)
                metrics.tokens(*self._own, model, "output").inc(written)
                if attempt.first_output is not None:
                    metrics.first_token(model).observe(attempt.first_output - attempt.began)
                if fate == "used" and attempt.ended is not None:
                    metrics.answer(model).observe(attempt.ended - attempt.began)


class CountingWitness(AppWitness):
    def __init__(self, metrics: Metrics, log: Log) -> None:
        super().__init__(metrics, log.company, log.tab.app)
        self._standing, self._channel = log.standing, log.channel
        self._fields = {"session": log.session, "company": log.company, "app": log.tab.app}

    def at_work(self) -> contextlib.AbstractContextManager[object]:
        return concerning(self._fields)

    def replying(self, offered: Draft | None) -> contextlib.AbstractContextManager[object]:
        self._metrics.replies(*self._own, self._channel).inc()
        return self.at_work()

    @contextlib.contextmanager
    def on_call(self) -> Iterator[None]:
        self._metrics.calls(*self._own, self._channel).inc()
        with self.at_work():
            began = now()
            logger.info("A call began on `%s`", self._channel)
            try:
                yield
            finally:
                logger.info("The call ended after %.1f s", now() - began)

    async def running(self, call: Call, run: Awaitable[ToolChanged]) -> ToolChanged:
        began, outcome = now(), await run
        self._metrics.tool(*self._own, call.request.name).observe(now() - began)
        return outcome

    def stored(self, events: Sequence[Event], seconds: float) -> None:
        self._metrics.write.observe(seconds)
        for event in events:
            if isinstance(event, Ended):
                self._metrics.endings(*self._own, event.reason).inc()
                logger.info("The session ended: %s", event.reason)
            elif isinstance(event, ToolChanged) and event.status != "running":
                call = self._standing.calls.get(event.call)
                if call and call.request.kind in ("tool", "agent"):
                    # A name that the app does not have is the model's invention, and may be a user's words.
                    is_real = call.request.target or event.name in self._standing.app.all_tools
                    self._metrics.tool_calls(*self._own, tool := event.name if is_real else "other", event.status).inc()
                    logger.info("The call of `%s` is over: %s", tool, event.status)

    def failed(self, error: AntiphonError) -> None:
        self._metrics.errors(*self._own, error.code).inc()

    def drafted(self, draft: Draft) -> None:
        draft.adopted.add_done_callback(
            lambda adopted: self._metrics.drafts(*self._own, "adopted" if adopted.result() else "dropped").inc()
        )

    def barged_in(self, *, audible: bool) -> None:
        self._metrics.barge_ins(*self._own, "speaking" if audible else "thinking").inc()

    def became_audible(self, draft: Draft, silent_since: float) -> None:
        self._metrics.gap(*self._own).observe(now() - silent_since)
        for stage, (began, ended) in stages_of(draft, silent_since).items():
            self._metrics.stage(stage).observe(ended - began)


def stages_of(draft: Draft, silent_since: float) -> dict[str, tuple[float, float]]:
    """When each began and ended. A fixed text has no `first_token`."""
    assert draft.timing
    stages = {"end_of_turn": (silent_since, silent_since + draft.timing.end_of_turn_ms / 1000)}
    if (recognition_ms := draft.timing.recognition_ms) is not None and recognition_ms >= 0:
        stages["recognition"] = silent_since, silent_since + recognition_ms / 1000
    if draft.first_output:
        stages["first_token"] = draft.began, draft.first_output
    return stages | ({"synthesis": draft.voiced} if draft.voiced else {})


def now() -> float:
    return asyncio.get_running_loop().time()
