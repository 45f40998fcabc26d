"""Streams from OpenAI-compatible endpoints, in each provider's dialect."""

import asyncio
import base64
import json
import socket

import pytest
from aiohttp import web

from antiphon import AntiphonError, Completion, ModelRequest, ToolCall
from antiphon.agents.fence import Fence, Opening
from antiphon.agents.models.endpoint import Endpoint
from antiphon.agents.models.protocol import Usage
from antiphon.agents.models.thinking import Thinking
from tests.confinement.listeners import listening
from tests.endpoint import chunk, saying
from tests.work import counted_calls

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture
def answer(endpoint):
    async def to(*answers, sampling=None, **options):
        """The text and the completion that the model makes of those answers."""
        endpoint.answers += answers
        model = await asyncio.to_thread(Endpoint, **endpoint.settings | options)
        try:
            *text, completion = [p async for p in model.stream(ModelRequest(messages=HELLO, sampling=sampling or {}))]
        finally:
            await model.close()
        return "".join(text), completion

    return to


def call(**piece):
    function = {key: piece.pop(key) for key in ("name", "arguments") if key in piece}
    return chunk(tool_calls=[piece | {"function": function}])


def named(completion):
    return [(each.name, each.arguments) for each in completion.calls]


async def test_empty_choices_and_nulls_are_allowed_and_the_last_usage_is_kept(answer):
    chunks = [
        {"choices": []},
        ": keep-alive",
        chunk(content=None, tool_calls=None),
        chunk(content="Hi") | {"usage": {"prompt_tokens": 5, "completion_tokens": 1}},
        {"choices": [{"delta": None, "finish_reason": "stop"}], "usage": None},
        {"choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": 2}},
    ]

    assert await answer(chunks) == ("Hi", Completion(usage=Usage(input_tokens=5, output_tokens=2)))


@pytest.mark.parametrize(
    "pieces",
    [
        [
            call(index=0, id="a", name="find", arguments='{"x"'),
            call(index=1, id="b", name="list", arguments=""),
            call(index=0, arguments=": 1}"),
        ],
        [call(index=0, id="a", name="find", arguments='{"x": 1}'), call(index=0, id="b", name="list")],
        [call(name="find", arguments='{"x"'), call(arguments=": 1}"), {"choices": []}, call(id="", name="list")],
    ],
    ids=["interleaved by index", "all at index 0", "no index and no id"],
)
async def test_calls_are_put_together_whatever_marks_their_pieces(answer, pieces):
    _, completion = await answer([*pieces, chunk("stop")])

    assert named(completion) == [("find", '{"x": 1}'), ("list", "{}")]
    assert len({each.id for each in completion.calls} - {""}) == 2


async def test_no_call_is_made_after_the_token_limit(answer):
    _, completion = await answer([call(index=0, id="a", name="pay", arguments="{}"), chunk("length")])

    assert completion.calls == ()


async def test_fields_that_the_provider_wants_back_are_kept(answer):
    signature, details = {"google": {"thought_signature": "s"}}, [{"type": "reasoning.encrypted", "data": "d"}]
    pieces = [chunk(reasoning_details=details), call(id="a", name="find"), call(extra_content=signature)]

    _, completion = await answer([*pieces, chunk("stop")])

    assert completion.calls == (ToolCall(id="a", name="find", extra={"extra_content": signature}),)
    assert completion.extra == {"reasoning_details": details}


async def test_reasoning_is_never_shown(answer):
    thoughts = [
        chunk(reasoning="a"),
        chunk(reasoning_content="b"),
        chunk(content="<thi"),
        chunk(content="nk>c</think>"),
    ]

    assert (await answer([*thoughts, *saying("1 < 2")]))[0] == "1 < 2"


def test_think_tags_are_removed_wherever_the_text_is_cut():
    text = "a<b <think>x < y</think>c <thin"
    for cut in range(len(text)):
        thinking = Thinking()
        assert thinking.remove(text[:cut]) + thinking.remove(text[cut:]) + thinking.finish() == "a<b c <thin"


async def test_only_what_is_configured_is_sent(answer, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-endpoint")
    await answer(saying("Hi"))
    await answer(saying("Hi"), sampling={"max_tokens": 9}, api_key="key", extra_body={"seed": 1})
    await answer(saying("Hi"), sampling={"max_tokens": 9}, max_tokens_parameter="max_completion_tokens")

    plain = {"model": "fake", "stream": True, "messages": HELLO}
    assert endpoint.requests == [plain, plain | {"max_tokens": 9, "seed": 1}, plain | {"max_completion_tokens": 9}]
    assert [headers["Authorization"] for headers in endpoint.headers[:2]] == ["Bearer none", "Bearer key"]


@pytest.mark.parametrize(
    ("given", "code", "cause"),
    [
        (lambda: [chunk(content="Hal")], "model_failed", "cut off"),
        (lambda: [chunk(content="Hal"), {"error": {"message": "upstream died"}}], "model_failed", "upstream died"),
        (lambda: ["data: <html>"], "model_failed", "not a chat completion"),
        (lambda: web.json_response({"error": {"message": "bad sk-1"}}, status=401), "model_failed", "API key"),
        (lambda: web.json_response({"error": {"message": "sk-1: no such"}}, status=404), "model_failed", "no such"),
        (lambda: web.Response(status=503), "model_unavailable", "503"),
    ],
)
async def test_a_failure_names_its_cause_and_never_the_key(answer, caplog, given, code, cause):
    with pytest.raises(AntiphonError, match=cause) as failure:
        await answer(given(), api_key="sk-1")

    assert failure.value.code == code
    assert "sk-1" not in failure.value.message + caplog.text


async def test_a_kept_connection_that_the_endpoint_has_closed_costs_no_answer(answer):
    class HangsUp(web.Response):
        async def prepare(self, request):
            request.transport.abort()
            raise ConnectionResetError

    assert (await answer(HangsUp(), saying("Hi")))[0] == "Hi"


async def test_a_proxy_in_the_environment_is_not_used_for_this_machine(answer, monkeypatch):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:9")

    assert (await answer(saying("Hi")))[0] == "Hi"


@pytest.fixture
def every_name_is_loopback(monkeypatch):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **options: look_up("127.0.0.1", *rest, **options))


@pytest.mark.parametrize(
    ("no_proxy", "proxied"),
    [
        *((each, True) for each in ("", "10.0.0.0/8,other.test,est,.a.test,a.test:1,https://a.test")),
        *((each, False) for each in (".test", "*.test", "b.test, A.test", "http://a.test", "b.test,*")),
    ],
)
@pytest.mark.usefixtures("every_name_is_loopback")
async def test_another_host_is_reached_by_the_proxy_unless_it_is_exempt(
    answer, endpoint, monkeypatch, no_proxy, proxied
):
    async with listening(status=502) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", no_proxy)
        await asyncio.gather(answer(saying("Hi"), base_url=f"http://a.test:{endpoint.port}/v1"), return_exceptions=True)

    assert (bool(proxy.requests), bool(endpoint.requests)) == (proxied, not proxied)


async def test_a_proxy_that_refuses_does_not_put_its_password_in_the_log(answer, monkeypatch, caplog):
    async with listening(status=407) as proxy:
        monkeypatch.setenv("https_proxy", f"http://office:hush@{proxy.address}")
        monkeypatch.setenv("no_proxy", "other.test")
        with pytest.raises(AntiphonError, match="could not be reached"):
            await answer(base_url="https://a.test/v1")

    assert "407" in caplog.text
    assert "hush" not in caplog.text


async def test_a_password_in_the_address_takes_the_keys_place_in_any_alphabet(answer, endpoint):
    await answer(saying("Hi"), base_url=f"http://shop:ключ%40@127.0.0.1:{endpoint.port}/v1", api_key="unused")

    assert endpoint.headers[0].getall("Authorization") == [f"Basic {base64.b64encode('shop:ключ@'.encode()).decode()}"]


async def test_a_gateway_may_add_a_long_header(answer):
    body = f"data: {json.dumps(chunk('stop', content='Hi'))}\n\n"

    assert (await answer(web.Response(text=body, headers={"X-Trace": "a" * 20_000})))[0] == "Hi"


async def test_the_hosts_openai_headers_go_to_a_files_endpoint_and_not_to_a_fenced_one(answer, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "hush")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: hush")
    await answer(saying("Hi"))
    await answer(saying("Hi"), fence=Fence((Opening.parse(f"127.0.0.1:{endpoint.port}"),)))

    own, fenced = endpoint.headers
    assert own["OpenAI-Organization"] == own["X-Gateway"] == "hush"
    assert "hush" not in str(fenced)


@pytest.mark.parametrize("host", ["127.0.0.1", "inner.test"])
@pytest.mark.usefixtures("every_name_is_loopback")
async def test_a_fenced_endpoint_cannot_redirect_to_a_private_address(answer, endpoint, host):
    async with listening() as inner:
        elsewhere = web.Response(status=307, headers={"Location": f"http://{host}:{inner.port}/"})
        with pytest.raises(AntiphonError, match="private address"):
            await answer(
                elsewhere,
                base_url=f"http://model.test:{endpoint.port}/v1",
                fence=Fence((Opening.parse(f"model.test:{endpoint.port}"),)),
            )

    assert (len(endpoint.requests), inner.requests) == (1, [])


async def test_answers_share_a_connection_and_a_token_is_little_work(endpoint):
    model = await asyncio.to_thread(Endpoint, **endpoint.settings)

    async def work_for(tokens):
        endpoint.answers.append([part for each in saying(" a" * tokens) for part in (each, lambda _: asyncio.sleep(0))])
        with counted_calls() as calls:
            assert len([part async for part in model.stream(ModelRequest(messages=HELLO))]) == tokens + 2
        return calls.total()

    await work_for(1)
    assert (await work_for(110) - await work_for(10)) / 100 < 100  # With the endpoint's own.
    assert len(set(endpoint.peers)) == 1
    await model.close()
