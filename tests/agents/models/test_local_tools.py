import json

import pytest
import pytest_asyncio

from antiphon.agents.models.local.answer import Answer
from antiphon.agents.models.local.model import FILES, LocalModel
from antiphon.agents.models.local.prompted import Prompted
from antiphon.agents.models.protocol import Completion, ModelRequest
from antiphon.agents.schemas import fault_in
from antiphon.agents.tools.confirmation import EXPIRED
from antiphon.agents.tools.running import GONE
from antiphon.agents.weights.preparation import prepare
from tests.agents.models.test_local import SHORT_MESSAGE_TOKENS, SMOL, progress, tokens_read  # noqa: F401

on_the_model = pytest.mark.asyncio(loop_scope="module")

CITY = {
    "type": "object",
    "properties": {"city": {"$ref": "#/$defs/City"}},
    "required": ["city"],
    "$defs": {"City": {"enum": ["Oslo", "Rome"]}},
}
EXAMPLES = """Be brief.
Examples:
User: Hello
Reply: Hello to you.
User: What is the weather in Oslo?
Call: weather {"city": "Oslo"}
User: Hello there
Reply: Hello to you.
User: What is the weather in Rome?
Call: weather {"city": "Rome"}
Today is Monday."""


def offered(name, parameters=CITY):
    return {"type": "function", "function": {"name": name, "description": "Look it up.", "parameters": parameters}}


def said(role, text):
    return {"role": role, "content": text}


def called(name, result):
    call = {"id": "1", "type": "function", "function": {"name": name, "arguments": '{"city": "Oslo"}'}}
    return [said("assistant", None) | {"tool_calls": [call]}, said("tool", result) | {"tool_call_id": "1"}]


def asking(*messages, system="Be brief.", tools=(offered("weather"),)):  # noqa: B008
    return ModelRequest(messages=[said("system", system), *messages], tools=tools, sampling={"max_tokens": 30})


def turns(request):
    return [message["content"] for message in Prompted(request).request().messages[1:]]


def allows(request, answer):
    return fault_in(answer, Prompted(request).request().output) is None


def read(written):
    answer = Answer("reply")
    return [answer.add(letter) for letter in written], answer.finish(Completion()).calls


async def answer_to(model, request):
    *pieces, completion = [piece async for piece in model.stream(request)]
    return list(filter(None, pieces)), [(call.name, json.loads(call.arguments)) for call in completion.calls]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def model():
    model = LocalModel(SMOL, context_tokens=1024)
    yield model
    await model.close()


def test_tools_are_listed_as_signatures_before_the_instructions():
    properties = {"to": {"type": "string", "description": "Who"}, "by": {"enum": ["air", "sea"]}, "note": True}
    request = Prompted(asking(tools=[offered("post", {"properties": properties, "required": ["to"]})])).request()
    assert request.messages[0]["content"].endswith(
        "- post(to: string (Who), by?: air|sea, note?: value): Look it up.\nBe brief."
    )
    assert not request.tools


def test_an_answer_is_a_reply_or_one_call_with_valid_arguments():
    request = asking(said("user", "Hello"))
    assert allows(request, {"reply": "Hello"})
    assert allows(request, {"weather": {"city": "Oslo"}})
    assert not allows(request, {"weather": {"city": "Bath"}})
    assert not allows(request, {"news": {}})


def test_a_tool_may_be_called_reply():
    request = asking(said("user", "Hello"), tools=[offered("reply")])
    assert allows(request, {"reply": {"city": "Oslo"}})
    assert allows(request, {Prompted(request).reply: "Hello"})


def test_earlier_answers_take_the_form_of_the_next():
    *answers, result = turns(asking(said("assistant", "Hi!"), said("user", "Oslo?"), *called("weather", "Snow")))
    assert answers == ['{"reply": "Hi!"}', "Oslo?", '{"weather": {"city": "Oslo"}}']
    assert "Snow" in result


def test_an_agent_without_tools_sees_the_results_of_others_and_no_json():
    request = asking(said("assistant", "Hi!"), said("user", "Oslo?"), *called("weather", "Snow"), tools=())
    greeting, question = turns(request)
    assert greeting == "Hi!"
    assert "Snow" in question
    assert Prompted(request).request().output is None


def test_examples_become_turns_unless_their_tool_is_not_on_offer():
    request = asking(said("user", "Bye"), system=EXAMPLES)
    assert Prompted(request).request().messages[0]["content"].endswith("Be brief.\nToday is Monday.")
    assert turns(request)[:4] == [
        *("Hello", '{"reply": "Hello to you."}'),
        *("What is the weather in Oslo?", '{"weather": {"city": "Oslo"}}'),
    ]
    assert "weather" not in " ".join(turns(asking(system=EXAMPLES, tools=[offered("news")])))


def test_a_tool_that_was_called_twice_waits_for_the_users_next_message():
    history, call = [said("user", "Oslo?"), *called("weather", "Snow")], {"weather": {"city": "Oslo"}}
    assert allows(asking(*history), call)
    history += called("weather", "Snow")
    assert not allows(asking(*history), call)
    assert allows(asking(*history, said("user", "Try again")), call)


def test_a_failure_is_followed_by_a_reply():
    request = asking(said("user", "Oslo?"), *called("weather", GONE))
    assert not allows(request, {"weather": {"city": "Rome"}})
    assert allows(request, {"reply": "Sorry."})


def test_a_call_that_was_not_approved_and_another_agents_handoff_are_not_shown():
    (text,) = turns(asking(said("user", "No"), *called("weather", EXPIRED), *called("transfer_to_me", "You are me.")))
    assert EXPIRED in text
    assert "You are me." not in text


def test_a_message_that_is_handed_back_is_answered_as_if_it_were_new():
    request = asking(said("user", "Oslo?"), *called("transfer_to_b", "You are b."), tools=[offered("transfer_to_b")])
    assert turns(request) == ["Oslo?"]
    assert not allows(request, {"transfer_to_b": {"city": "Oslo"}})


def test_a_reply_is_given_as_it_is_written_with_its_escapes_undone():
    pieces, calls = read(json.dumps({"reply": 'Say "é"\n🙂'}))
    assert list(filter(None, pieces)) == list('Say "é"\n🙂')
    assert not calls


def test_a_call_is_not_shown_and_is_dropped_if_it_is_cut_off():
    pieces, (call,) = read('{"post": {"reply": "Dear Sir"}}')
    assert (call.name, call.arguments) == ("post", '{"reply": "Dear Sir"}')
    assert not any(pieces)
    assert not read('{"post": {"reply": "Dear Sir"')[1]


def test_an_answer_in_plain_text_is_a_reply():
    assert "".join(read("Hello.")[0]) == "Hello."


@on_the_model
async def test_the_model_calls_a_tool_or_streams_a_reply(model):
    call = await answer_to(model, asking(said("user", "What is the weather in Rome?"), system=EXAMPLES))
    assert call == ([], [("weather", {"city": "Rome"})])
    pieces, calls = await answer_to(model, asking(said("user", "Hello"), system=EXAMPLES))
    assert "".join(pieces).startswith("Hello")
    assert len(pieces) > 1
    assert not calls


@on_the_model
async def test_arguments_are_held_to_the_schema(model):
    system = 'Examples:\nUser: Bath?\nCall: weather {"city": "Bath"}\nUser: York?\nCall: weather {"city": "York"}'
    _, [(_, arguments)] = await answer_to(model, asking(said("user", "Bath?"), system=system))
    assert arguments["city"] in ("Oslo", "Rome")


@on_the_model
async def test_output_is_held_to_its_schema(model):
    closed = CITY | {"additionalProperties": False}
    pieces, _ = await answer_to(model, ModelRequest(messages=[said("user", "Tell me a story.")], output=closed))
    assert fault_in(json.loads("".join(pieces)), closed) is None


@on_the_model
async def test_cutting_the_oldest_messages_does_not_have_the_rest_read_again(model, progress):  # noqa: F811
    history = [
        said(role, f"{role} {animal}. " * 10) for animal in ("cat", "dog", "hen") for role in ("user", "assistant")
    ]
    await model.warm(asking(*history, said("user", "Hello")))
    await model.warm(asking(*history[2:], said("user", "Hello")))
    assert tokens_read(progress) < SHORT_MESSAGE_TOKENS


@on_the_model
async def test_a_template_that_has_tools_is_given_them_as_they_are(tmp_path, monkeypatch):
    template = (
        "{{ (tools or []) | tojson }}"
        "{% for m in messages %}{{ m.role }}: {{ m.content }}{% for call in m.tool_calls or [] %}"
        "<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}\n{% endfor %}assistant:"
    )
    whole = (await prepare(FILES, SMOL)).read_bytes()
    start = whole.index(b"{% for message in messages %}")
    length = int.from_bytes(whole[start - 8 : start], "little")
    padded = template.replace("{{", "{{".ljust(2 + length - len(template)), 1).encode()
    (file := tmp_path / "tools.gguf").write_bytes(whole[:start] + padded + whole[start + length :])
    monkeypatch.delattr(Prompted, "request")
    model = LocalModel(str(file), context_tokens=512)
    try:
        await model.warm(asking(said("user", "Hello")))
    finally:
        await model.close()
