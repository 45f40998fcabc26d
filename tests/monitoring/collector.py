"""An OTLP/HTTP receiver on loopback, which decodes the protobuf."""

import contextlib
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def _value(given):
    value = getattr(given, given.WhichOneof("value"))
    return [_value(each) for each in value.values] if given.HasField("array_value") else value


def _attributes(holder):
    return {each.key: _value(each.value) for each in holder.attributes}


@dataclass
class Received:
    span: object
    attributes: dict
    resource: dict

    @property
    def seconds(self):
        return (self.span.end_time_unix_nano - self.span.start_time_unix_nano) / 10**9


class Collector:
    def __init__(self):
        self.spans, self.bytes, self.headers = [], b"", []

    def named(self, name):
        return [each for each in self.spans if each.span.name == name]

    def outline(self, parent=b""):
        """Each span's name, followed by a list of its children if it has any, in the order in which they ended."""
        children = [each.span for each in self.spans if each.span.parent_span_id == parent]
        return [part for span in children for part in (span.name, self.outline(span.span_id)) if part]

    def take(self, body):
        self.bytes += body
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            for span in (span for scope in resource.scope_spans for span in scope.spans):
                self.spans.append(Received(span, _attributes(span), _attributes(resource.resource)))


@contextlib.contextmanager
def collecting():
    """On a thread, so that it also answers a test in virtual time."""
    collector = Collector()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            collector.headers.append(self.headers)
            collector.take(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200 if self.path == "/v1/traces" else 404)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        collector.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield collector
        finally:
            server.shutdown()
