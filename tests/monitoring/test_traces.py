"""The traces that a collector gets. A server sends what is left as it closes."""

import json

import pytest
from aiohttp import web
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from antiphon import Agent, AntiphonError, Server, tool
from antiphon.agents.tools.protocol import ToolError
from tests.agents.scenes import calling, payments, scene
from tests.apps import ask, shop
from tests.endpoint import saying
from tests.monitoring.collector import collecting
from tests.virtual_time import in_virtual_time
from tests.voice.phone import phone

TURN, CLERK, CHAT = "invoke_workflow shop", "invoke_agent clerk", "chat default"
CLIENT, ERROR = 3, 2


@pytest.fixture
def collector(monkeypatch):
    with collecting() as collector:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
        yield collector


async def test_each_turn_is_a_trace_of_its_agents_requests_and_tools_with_none_of_its_words(collector):
    @tool(read_only=True)
    def find(name: str):
        raise ToolError(f"there is no {name}")

    agents = {"clerk": Agent(dialogue=True, tools=["expert"]), "expert": Agent(goal="hushhush", tools=[find])}
    script = calling("expert", task="hushhush"), calling("find", name="hushhush"), "Nothing.", "No hushhush.", "Bye."
    async with scene(*script, agents=agents, user={"id": "hushhush"}) as chat:
        await chat.say("Find hushhush")
        await chat.say("Thanks")

    expert = ["invoke_agent expert", [CHAT, "execute_tool find", CHAT]]
    assert collector.outline() == [TURN, [CLERK, [CHAT, *expert, CHAT]], TURN, [CLERK, [CHAT]]]
    assert len({each.span.trace_id for each in collector.spans}) == 2
    assert {each.attributes["gen_ai.conversation.id"] for each in collector.spans} == {chat.session.id}
    [found] = collector.named("execute_tool find")
    assert (found.span.status.code, found.attributes["error.type"]) == (ERROR, "failed")
    assert found.attributes["gen_ai.tool.call.id"] == chat.all("tool")[1].call
    assert b"hushhush" not in collector.bytes


async def test_a_request_has_its_endpoint_and_usage_and_a_retry_has_a_span_of_its_own(collector, endpoint, monkeypatch):
    monkeypatch.setenv("OTEL_SERVICE_NAME", "front-desk")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "X-Team=support")
    usage = {"choices": [], "usage": {"prompt_tokens": 31, "completion_tokens": 2}}
    endpoint.answers += [web.Response(status=503), [*saying("Hello there")[:-1], usage], web.Response(status=400)]
    clerk = Agent(dialogue=True, sampling={"temperature": 0.5})
    async with Server([shop(endpoint.settings, agents={"clerk": clerk})], db="sqlite://") as server:
        await ask(session := await server.session("shop"), "Hello")
        await ask(session, "Again")

    busy, answered, refused = collector.named("chat fake")
    assert collector.outline() == [TURN, [CLERK, ["chat fake"] * 2], TURN, [CLERK, ["chat fake"]]]
    assert (busy.attributes["error.type"], answered.span.kind) == ("model_unavailable", CLIENT)
    assert 0 < answered.attributes["gen_ai.response.time_to_first_chunk"] <= answered.seconds
    assert {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "fake",
        "gen_ai.request.temperature": 0.5,
        "gen_ai.usage.input_tokens": 31,
        "gen_ai.usage.output_tokens": 2,
        "gen_ai.response.finish_reasons": ["stop"],
        "server.port": endpoint.port,
    }.items() <= answered.attributes.items()
    assert [each.attributes.get("error.type") for each in collector.named(TURN)] == [None, "model_failed"]
    assert refused.span.status.code == ERROR
    assert (answered.resource["service.name"], collector.headers[0]["X-Team"]) == ("front-desk", "support")


@in_virtual_time
async def test_a_spoken_turn_has_its_stages_and_its_dropped_draft_is_marked(collector):
    async with phone("Never heard.", "Heard.", "Cut off.") as call:
        await call.says("Count and", at=1, to=2)
        await call.says("go on.", at=2.4, to=3)
        await call.says("And then", at=6, to=7)
        await call.until(7.4)

    stages = ["voice_gap", ["end_of_turn", "recognition", "first_token", "synthesis"]]
    assert collector.outline() == [TURN, [CHAT, *stages, CLERK, [CHAT]], TURN, [CHAT]]
    assert [each.attributes["antiphon.fate"] for each in collector.named(CHAT)] == ["dropped", "used", "dropped"]
    assert collector.named("recognition")[0].seconds == pytest.approx(0.2, abs=0.05)


async def test_what_is_said_is_sent_when_the_operator_asks_for_it(collector, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    pay, _ = payments(confirm=True)
    async with scene(calling("pay", amount=5), "Paid.", holding=[pay]) as chat:
        await chat.say("Pay")
        await chat.decide(True)

    last, [paid] = collector.named(CHAT)[-1].attributes, collector.named("execute_tool pay")
    _, user, asking, result = (each["parts"][-1] for each in json.loads(last["gen_ai.input.messages"]))
    assert (user, asking["name"], result["response"]) == ({"type": "text", "content": "Pay"}, "pay", "paid 5")
    assert json.loads(last["gen_ai.output.messages"])[0]["parts"] == [{"type": "text", "content": "Paid."}]
    assert json.loads(paid.attributes["gen_ai.tool.call.arguments"]) == {"amount": 5}
    assert paid.span.trace_id == collector.named(TURN)[1].span.trace_id


async def test_an_embedding_program_gets_them_under_its_own_span_and_a_tools_spans_are_under_the_tool(monkeypatch):
    (provider := TracerProvider()).add_span_processor(SimpleSpanProcessor(kept := InMemorySpanExporter()))
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)  # The public way cannot be undone.
    tracer = provider.get_tracer("the program")

    def query():
        tracer.start_span("SELECT").end()

    async with scene(calling("query"), "Done.", holding=[query]) as chat:
        with tracer.start_as_current_span("POST /ask"):
            await chat.say("Look")

    names = {span.context.span_id: span.name for span in kept.get_finished_spans()}
    parents = {span.name: span.parent and names[span.parent.span_id] for span in kept.get_finished_spans()}
    assert (parents[TURN], parents["SELECT"]) == ("POST /ask", "execute_tool query")


@pytest.mark.parametrize(
    ("name", "value"), [("SDK_DISABLED", "true"), ("TRACES_SAMPLER", "always_off"), ("EXPORTER_OTLP_PROTOCOL", "grpc")]
)
async def test_none_is_sent_when_it_is_switched_off_or_cannot_be(collector, monkeypatch, caplog, name, value):
    monkeypatch.setenv(f"OTEL_{name}", value)
    async with scene("Hello.") as chat:
        assert await chat.say("Hello") == ["Hello."]

    assert collector.headers == []
    assert ("Only `http/protobuf` is spoken" in caplog.text) == (value == "grpc")


async def test_a_mistake_in_opentelemetrys_variables_stops_the_start_and_is_named(collector, monkeypatch):
    monkeypatch.setenv("OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT", "many")
    with pytest.raises(AntiphonError, match="OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"):
        await Server([shop()], db="sqlite://").__aenter__()
