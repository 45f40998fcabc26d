"""The witness that also makes a trace of each turn, by OpenTelemetry's conventions for generative AI."""

import collections
import contextlib
import time
from collections.abc import Awaitable, Iterator, Sequence
from dataclasses import dataclass

from opentelemetry import context, trace
from opentelemetry.trace import Span, SpanKind, StatusCode

from antiphon.agents.concern import concerning
from antiphon.agents.draft import Draft
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import AgentSaid, ConfirmationAsked, Decided, Event, StepFinished, ToolChanged
from antiphon.agents.flow.calls import Call
from antiphon.agents.log import Log
from antiphon.agents.meter import Asked, Use
from antiphon.server.monitoring import conventions
from antiphon.server.monitoring.conventions import Attributes
from antiphon.server.monitoring.counting import CountingWitness, now, stages_of
from antiphon.server.monitoring.metrics import Metrics

_WITHIN_OURS = context.create_key("antiphon")
_MOST_EARLY = 50


@dataclass(frozen=True)
class Tracing:
    tracer: trace.Tracer
    with_content: bool


class TracingWitness(CountingWitness):
    """A request's span is made once it is over, since a draft begins before the turn that it belongs to."""

    def __init__(self, metrics: Metrics, log: Log, tracing: Tracing) -> None:
        super().__init__(metrics, log)
        self._tracing = tracing
        self._common: Attributes = {
            "gen_ai.conversation.id": log.session,
            "antiphon.company": log.company,
            "antiphon.app": log.tab.app,
            "antiphon.channel": log.channel,
        }
        self._turn: Span | None = None
        """The latest. What outlasts a turn, such as a summary or a slow tool, still belongs to it."""
        self._in_turn = self._on_call = False
        self._acting: tuple[str, Span] | None = None
        self._agents: dict[str, Span] = {}
        self._consulted: dict[str, Span] = {}
        self._early = collections.deque[Asked](maxlen=_MOST_EARLY)
        self._silent_since: float | None = None

    @contextlib.contextmanager
    def replying(self, offered: Draft | None) -> Iterator[None]:
        with super().replying(offered), self._whole_turn(offered) as turn, self._inside(turn):
            yield

    @contextlib.contextmanager
    def on_call(self) -> Iterator[None]:
        self._on_call = True
        try:
            with super().on_call():
                yield
        finally:
            self._on_call, self._silent_since = False, None
            self._expect_no_turn()

    async def running(self, call: Call, run: Awaitable[ToolChanged]) -> ToolChanged:
        request, content = call.request, self._tracing.with_content
        parent = self._parent(call.batch.request.agent if not call.batch.request.step else "")
        span = self._start(f"execute_tool {request.name}", parent, conventions.of_tool(request, content))
        try:
            with self._inside(span):
                outcome = await super().running(call, run)
            span.set_attributes(conventions.of_outcome(outcome, content))
            _mark(span, None if outcome.status == "done" else outcome.status)
            return outcome
        finally:
            span.end()

    def used(self, use: Use) -> None:
        super().used(use)
        if isinstance(use, Asked):
            if use.purpose in ("reply", "step") and use.fate in ("dropped", "failed") and not self._acting:
                self._early.append(use)
                if use.fate == "dropped" and not self._on_call:
                    self._expect_no_turn()
            else:
                self._chat(use)

    def stored(self, events: Sequence[Event], seconds: float) -> None:
        super().stored(events, seconds)
        for event in events:
            if isinstance(event, ToolChanged):
                self._follow_sub_agent(event)
            if self._turn and self._in_turn and (note := _note_of(event)):
                self._turn.add_event(*note)
            if isinstance(event, StepFinished):
                self._end_agent()

    def failed(self, error: AntiphonError) -> None:
        super().failed(error)
        for span in (self._turn, self._acting and self._acting[1]):
            if span:
                _mark(span, error.code)

    def turn_ended(self, silent_since: float) -> None:
        self._silent_since = None if self._standing.takeover else silent_since

    def answering(self, draft: Draft) -> None:
        if not self._acting or self._acting[0] != draft.agent:
            self._end_agent()
            self._acting = draft.agent, self._start_agent(draft.agent, self._turn, draft.began)
        self._flush_early()

    def became_audible(self, draft: Draft, silent_since: float) -> None:
        super().became_audible(draft, silent_since)
        gap = self._start("voice_gap", self._turn, {}, silent_since)
        for stage, (began, ended) in stages_of(draft, silent_since).items():
            self._start(stage, gap, {}, began).end(_wall(ended))
        gap.end()

    @contextlib.contextmanager
    def _whole_turn(self, offered: Draft | None) -> Iterator[Span]:
        # A task inherits its starter's span, which is the parent only if it is an embedding program's, and is open.
        outer = trace.get_current_span()
        parent = outer if outer.is_recording() and not context.get_value(_WITHIN_OURS) else None
        earlier = (
            self._silent_since,
            offered.began if offered else None,
            *(each.attempt.began for each in self._early),
        )
        app, began, self._silent_since = self._own[1], min(filter(None, earlier), default=None), None
        attributes: Attributes = {"gen_ai.operation.name": "invoke_workflow", "gen_ai.workflow.name": app}
        self._turn = turn = self._start(f"invoke_workflow {app}", parent, attributes, began)
        self._agents, self._in_turn = {}, True
        try:
            yield turn
        finally:
            self._flush_early()
            self._end_agent()
            self._in_turn = False
            turn.end()

    @contextlib.contextmanager
    def _inside(self, span: Span) -> Iterator[None]:
        """So that the spans of instrumented libraries are its children, and lines of the log name it."""
        ids = span.get_span_context()
        fields = {"trace_id": trace.format_trace_id(ids.trace_id), "span_id": trace.format_span_id(ids.span_id)}
        token = context.attach(context.set_value(_WITHIN_OURS, True, trace.set_span_in_context(span)))
        try:
            with concerning(self._fields | (fields if ids.trace_flags.sampled else {})):
                yield
        finally:
            context.detach(token)

    def _start(
        self,
        name: str,
        parent: Span | None,
        attributes: Attributes,
        began: float | None = None,
        kind: SpanKind = SpanKind.INTERNAL,
    ) -> Span:
        within = trace.set_span_in_context(parent or trace.INVALID_SPAN, context.Context())
        start_time = None if began is None else _wall(began)
        return self._tracing.tracer.start_span(name, within, kind, self._common | attributes, start_time=start_time)

    def _parent(self, agent: str) -> Span | None:
        return self._agents.get(agent, self._turn)

    def _start_agent(self, name: str, parent: Span | None, began: float | None = None) -> Span:
        attributes: Attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
        self._agents[name] = span = self._start(f"invoke_agent {name}", parent, attributes, began)
        return span

    def _end_agent(self) -> None:
        if self._acting:
            self._acting[1].end()
        self._acting = None

    def _follow_sub_agent(self, event: ToolChanged) -> None:
        call = self._standing.calls.get(event.call)
        if call and call.request.kind == "agent" and event.status == "running":
            parent = self._parent(call.batch.request.agent)
            self._consulted[event.call] = self._start_agent(call.request.target, parent)
        elif span := self._consulted.pop(event.call, None):
            _mark(span, None if event.status == "done" else event.status)
            span.end()

    def _expect_no_turn(self) -> None:
        """Drafts that no reply will follow get a trace of their own."""
        if self._early and not self._in_turn:
            with self._whole_turn(None):
                pass

    def _flush_early(self) -> None:
        while self._early:
            self._chat(self._early.popleft())

    def _chat(self, asked: Asked) -> None:
        attempt, parent = asked.attempt, self._turn if asked.fate == "dropped" else self._parent(asked.agent)
        if parent and not parent.get_span_context().trace_flags.sampled:
            return
        attributes = conventions.of_request(asked, self._tracing.with_content)
        span = self._start(f"chat {attempt.known_as}", parent, attributes, attempt.began, SpanKind.CLIENT)
        _mark(span, (attempt.fault or "timeout") if asked.fate == "failed" else None)
        span.end(None if attempt.ended is None else _wall(attempt.ended))


def _note_of(event: Event) -> tuple[str, Attributes] | None:
    match event:
        case AgentSaid(interrupted=True):
            return "antiphon.interrupted", {}
        case ConfirmationAsked():
            return "antiphon.confirmation_asked", {"gen_ai.tool.call.id": event.call, "antiphon.by": event.by}
        case Decided():
            return "antiphon.decided", {"gen_ai.tool.call.id": event.call, "antiphon.approved": event.approved}
        case StepFinished():
            return "antiphon.step_finished", {"antiphon.step": event.step, "antiphon.status": event.status}
    return None


def _mark(span: Span, error: str | None) -> None:
    """With no description, since an error's words may quote a user's."""
    if error:
        span.set_attribute("error.type", error)
        span.set_status(StatusCode.ERROR)


def _wall(at: float) -> int:
    return time.time_ns() - round((now() - at) * 10**9)
