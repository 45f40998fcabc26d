"""What a server counts and times, in Prometheus's terms."""

from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector, generate_latest

MOST_SERIES = 2000
"""Of one metric. Names come from apps' editors, so further sets of labels are all counted as `other`."""
_LONGEST_LABEL = 100
_SPOKEN_S = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.25, 1.5, 2, 3, 5, 10)
_REMOTE_S = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
_LOCAL_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)

M = TypeVar("M", Counter, Histogram)


class Series(Generic[M]):
    """A metric's series, by their labels."""

    def __init__(self, metric: M) -> None:
        self._metric: M = metric
        self._known: dict[tuple[str, ...], M] = {}

    def __call__(self, *labels: str) -> M:
        if labels not in self._known and len(self._known) >= MOST_SERIES:
            labels = ("other",) * len(labels)
        if labels not in self._known:
            sendable = (each[:_LONGEST_LABEL].encode(errors="replace").decode() for each in labels)
            self._known[labels] = self._metric.labels(*sendable)
        return self._known[labels]


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, text: str, labels: str) -> Series[Counter]:
            return Series(Counter(f"antiphon_{name}", text, ["company", "app", *labels.split()], registry=registry))

        def seconds(name: str, text: str, buckets: Sequence[float], labels: str = "") -> Histogram:
            return Histogram(f"antiphon_{name}_seconds", text, labels.split(), buckets=buckets, registry=registry)

        self.sessions = counter("sessions", "Conversations and runs that began.", "kind")
        self.endings = counter("sessions_ended", "Conversations and runs that ended.", "outcome")
        self.replies = counter("replies", "Turns that the agents took.", "channel")
        self.errors = counter("reply_errors", "Replies, or steps of them, that failed.", "code")
        self.calls = counter("calls", "Calls that began.", "channel")
        self.barge_ins = counter("barge_ins", "Replies that a caller cut by speaking.", "during")
        self.drafts = counter("drafts", "Answers that were begun before a caller's turn was over.", "fate")
        self.requests = counter("model_requests", "Requests to models, with each retry.", "model fate")
        self.tokens = counter("model_tokens", "Tokens, as reported or else estimated.", "model type")
        self.tool_calls = counter("tool_calls", "Tool calls that finished, whether or not they ran.", "tool status")
        self.gap = Series(seconds("voice_gap", "From a caller's silence to the answer.", _SPOKEN_S, "company app"))
        self.stage = Series(seconds("voice_stage", "The stages of that gap, which overlap.", _SPOKEN_S, "stage"))
        self.first_token = Series(seconds("model_first_token", "To a model's first output.", _REMOTE_S, "model"))
        self.answer = Series(seconds("model_answer", "To the end of a model's whole answer.", _REMOTE_S, "model"))
        self.tool = Series(seconds("tool", "A tool's run, with its retry.", _REMOTE_S, "company app tool"))
        self.write = seconds("database_write", "Storing a session's events, with the wait for a connection.", _LOCAL_S)
        self.lag = seconds("event_loop_lag", "How late a timer fired.", _LOCAL_S)

    def exposition(self, present: Sequence[Metric]) -> bytes:
        """With those figures of the moment. This blocks."""
        return generate_latest(_Scrape([*self._registry.collect(), *present]))


class _Scrape:
    def __init__(self, metrics: Sequence[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> Iterator[Metric]:
        """The library's own switch for `_created` series is for the whole process, which may be another's."""
        for metric in self._metrics:
            metric.samples = [each for each in metric.samples if not each.name.endswith("_created")]
            yield metric
