"""Finds where traces go, if anywhere. Nothing of OpenTelemetry's is imported unless they do."""

import contextlib
import logging
import os
import sys
from importlib.metadata import version
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider

    from antiphon.server.monitoring.tracing import Tracing

log = logging.getLogger(__name__)

_CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_PROTOCOL = "http/protobuf"


def is_wanted() -> bool:
    return _programs_provider() is not None or _is_configured()


def open_tracing(node: int, closing: contextlib.ExitStack) -> "Tracing | None":
    """This blocks, and so does `closing`, while it sends what is left."""
    from antiphon.server.monitoring.tracing import Tracing

    provider = _programs_provider() or _own_provider(node, closing)
    with_content = _variable(_CONTENT) in ("true", "span_only", "span_and_event")
    return Tracing(provider.get_tracer("antiphon", version("antiphon")), with_content) if provider else None


def _programs_provider() -> "TracerProvider | None":
    if "opentelemetry.trace" not in sys.modules:
        return None
    from opentelemetry import trace

    provider = trace.get_tracer_provider()
    return None if isinstance(provider, trace.ProxyTracerProvider | trace.NoOpTracerProvider) else provider


def _is_configured() -> bool:
    switched_off = _variable("OTEL_SDK_DISABLED") == "true" or _variable("OTEL_TRACES_EXPORTER") == "none"
    return bool(_exporters("ENDPOINT")) and not switched_off


def _own_provider(node: int, closing: contextlib.ExitStack) -> "TracerProvider | None":
    """It is not made the global one, which belongs to the program."""
    if (protocol := _exporters("PROTOCOL") or _PROTOCOL) != _PROTOCOL:
        # A platform may set these for every container, so this does not stop the server.
        log.error("No traces are sent, since the OTLP protocol is `%s`. Only `%s` is spoken.", protocol, _PROTOCOL)
        return None
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    own = {"service.name": "antiphon", "service.version": version("antiphon")}
    own |= {"service.instance.id": str(node)} if node else {}
    provider = TracerProvider(
        resource=Resource.create(own).merge(OTELResourceDetector().detect()), shutdown_on_exit=False
    )
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    closing.callback(provider.shutdown)
    return provider


def _exporters(setting: str) -> str:
    return _variable(f"OTEL_EXPORTER_OTLP_TRACES_{setting}") or _variable(f"OTEL_EXPORTER_OTLP_{setting}")


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip().lower()
