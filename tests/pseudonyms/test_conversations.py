"""What a model's endpoint is sent, and what users and tools get, through a real server."""

import asyncio
import json
from typing import Annotated

import pytest
from aiohttp import web
from pydantic import Field, ValidationError

from antiphon import Agent, Server, tool
from antiphon.agents.pseudonyms.names import Names
from antiphon.testing import ScriptedLine, ScriptedModel, ScriptedRecogniser, ScriptedSynthesiser
from tests.agents.scenes import brief, calling, scene
from tests.apps import scripted_speech, shop
from tests.channels.test_files import picture, visit
from tests.client import eventually
from tests.endpoint import FakeEndpoint, saying
from tests.pseudonyms.sent import answering, kinds, leaked, placeholders
from tests.server.api_client import connect

ENGLISH = "I am Alice Johnson, alice@example.com, +44 20 7946 0958, card 4111 1111 1111 1111, account 55779911."
PRIVATE = ("Alice", "Johnson", "example.com", "7946", "4111", "55779911")


def bank(endpoint, **clerk):
    return shop(endpoint.settings, pseudonymise=True, agents={"clerk": Agent(dialogue=True, **clerk)})


def last(request):
    return request["messages"][-1]["content"]


def replies(frames):
    return [frame["text"] for frame in frames if frame["type"] == "agent"]


async def test_a_stored_request_is_as_the_model_got_it(serve, endpoint):
    endpoint.answers = [answering(endpoint, "Hello, {0}.")]
    api = await connect(serve, bank(endpoint))
    await api.say(session := await api.open(), ENGLISH)

    [listed] = (await api("GET", f"{session}/requests"))["requests"]
    shown = await api("GET", f"{session}/requests/{listed['id']}")
    assert (shown["messages"], kinds(shown["answer"]["text"])) == (endpoint.requests[0]["messages"], "Hello, NAME.")


async def test_the_model_gets_placeholders_and_the_user_gets_the_values_as_they_stream(serve, endpoint):
    endpoint.answers = [answering(endpoint, "I am {0} {1}, {2}, {3}, card {4}, account {5}."), saying("Bye.")]
    client = await (await serve(bank(endpoint))).connect()

    assert replies(await client.ask(ENGLISH)) == [ENGLISH]
    deltas = [frame["text"] for frame in client.frames if frame["type"] == "delta"]
    await client.ask("Thanks")

    assert "".join(deltas) == ENGLISH
    assert kinds(last(endpoint.requests[0])) == "I am NAME NAME, EMAIL, PHONE, card CARD, account ACCOUNT."
    assert leaked(endpoint.requests, *PRIVATE) == []
    *before, reply, _ = endpoint.requests[1]["messages"]
    assert before == endpoint.requests[0]["messages"]
    assert reply["content"] == last(endpoint.requests[0])


async def test_without_the_setting_nothing_is_changed(serve, endpoint):
    endpoint.answers = [saying("Hello [NAME_bcdfgh].")]
    client = await (await serve(shop(endpoint.settings))).connect()

    assert replies(await client.ask(ENGLISH)) == ["Hello [NAME_bcdfgh]."]
    assert last(endpoint.requests[0]) == ENGLISH


async def test_a_confirmation_and_its_tool_get_real_values_and_the_result_is_hidden(serve, endpoint):
    paid = []

    @tool(confirm="Pay {{ args.payee }}, account {{ args.account }}?")
    def pay(payee: str, account: int, phone: Annotated[str, Field(pattern=r"^\+\d+$")]):
        paid.append((payee, account, phone))
        return {"clerk": "Renée Dubois", "phone": 447911123456, "amount": 1500000}

    arguments = {"payee": "{0} {1}", "account": "{2}", "phone": "{3}"}
    endpoint.answers = [answering(endpoint, pay=arguments), answering(endpoint, "{0} {1} has paid.")]
    client = await (await serve(bank(endpoint, tools=[pay]))).connect()

    frames = await client.ask("Pay Tom Baker, account 55779911, phone 020 7946 0958.")
    (asked,) = (frame for frame in frames if frame["type"] == "confirmation")
    await client.send("confirm", call=asked["call"], approve=True)

    assert (await client.next("agent"))["text"] == "Renée Dubois has paid."
    assert asked["text"] == "Pay Tom Baker, account 55779911?"
    assert paid == [tuple(asked["arguments"].values())] == [("Tom Baker", 55779911, "+442079460958")]
    assert json.loads(kinds(last(endpoint.requests[1]))) == {"clerk": "NAME NAME", "phone": "PHONE", "amount": 1500000}
    assert leaked(endpoint.requests, "Tom ", "Baker", "55779911", "7946", "Dubois", "7911123456") == []


async def test_a_russian_name_has_one_placeholder_in_all_cases_and_is_declined_on_the_way_back():
    def answer(request):
        first, family = (
            each.partition(":")[0].rstrip("]") for each in placeholders(request.messages[1]["content"])[:2]
        )
        return f"Получатель: {first}] {family}]. Свяжусь с {first}:ins] {family}:ins]."

    async with scene(answer, pseudonymise=True, language="ru") as talk:
        said = await talk.say("Переведите деньги Марии Ивановой, телефон 8 916 123-45-67.")
        await talk.say("Мария ждёт.")

    assert said == ["Получатель: Мария Иванова. Свяжусь с Марией Ивановой."]
    _, first, _, second = (placeholders(message["content"]) for message in talk.requests[1].messages)
    assert first[0][:12] == second[0][:12]
    assert leaked(talk.requests, "Мари", "Иванов", "123-45") == []


async def test_instructions_and_tools_descriptions_are_hidden_except_for_what_is_kept():
    @tool(read_only=True)
    def page():
        """Pages Gregory Walsh."""

    clerk = {"instructions": "You are Emma. Complaints go to boss@example.com. Our number is 020 7946 0000."}
    async with scene("Hi.", holding=[page], clerk=clerk, pseudonymise={"keep": ["emma", "020 7946 0000"]}) as talk:
        await talk.say("Hello Emma, I am on emma@example.org")

    assert leaked(talk.requests, "Emma", "7946 0000", "boss@", "example.org", "Gregory", "Walsh") == [
        "Emma",
        "7946 0000",
    ]


async def test_placeholders_outlast_a_restart_and_differ_between_databases(db):
    async with scene("Hi.", pseudonymise=True, db=db) as before:
        await before.say(ENGLISH)
    known = placeholders(before.requests[0].messages[1]["content"])
    async with scene(f"Bye, {known[0]}.", pseudonymise=True, db=db, resume=before) as after:
        assert await after.say("Bye") == ["Bye, Alice."]
    async with scene("Hi.", pseudonymise=True) as elsewhere:
        await elsewhere.say(ENGLISH)

    assert after.requests[0].messages[:2] == before.requests[0].messages
    assert set(known).isdisjoint(placeholders(elsewhere.requests[0].messages[1]["content"]))


async def test_a_placeholder_of_another_conversation_fetches_nothing(serve, endpoint):
    endpoint.answers = [saying("Hi.")]
    running = await serve(bank(endpoint))
    await (await running.connect()).ask("Write to alice@example.com")
    (hers,) = placeholders(last(endpoint.requests[0]))
    endpoint.answers = [answering(endpoint, f"You typed {{0}}, not {hers}.")]

    assert replies(await (await running.connect()).ask(f"Repeat {hers}")) == [f"You typed {hers}, not …."]


async def test_a_fallback_gets_the_same_hidden_request(serve, endpoint):
    async with FakeEndpoint() as spare:
        endpoint.answers, spare.answers = [web.Response(status=503)], [answering(spare, "Hello {0}.")]
        models = {"default": endpoint.settings | {"fallback": "spare"}, "spare": spare.settings}
        client = await (await serve(shop(models=models, pseudonymise=True))).connect()

        assert replies(await client.ask(ENGLISH)) == ["Hello Alice."]
    assert spare.requests == endpoint.requests
    assert leaked(spare.requests, *PRIVATE) == []


async def test_a_structured_answer_is_restored_for_the_next_step(serve, endpoint):
    schema = {"type": "object", "properties": {"email": {"type": "string", "pattern": "@"}}, "required": ["email"]}
    agents = {"sorter": Agent(output=schema, reply=False, next="tell")}
    steps = {"tell": {"say": "Sent to {{ previous.email }}."}}
    # The first is not JSON, so it is shown to the model again.
    endpoint.answers = [answering(endpoint, "It is {2}"), saying("{}")]
    client = await (await serve(shop(endpoint.settings, agents=agents, steps=steps, pseudonymise=True))).connect()

    def second():
        yield from saying(json.dumps({"email": endpoint.requests[1]["messages"][-2]["content"].removeprefix("It is ")}))

    endpoint.answers[1] = second()

    assert replies(await client.ask(ENGLISH)) == ["Sent to alice@example.com."]
    assert leaked(endpoint.requests, *PRIVATE) == []


async def test_a_summary_is_made_and_used_with_placeholders():
    def answer(request):
        summarising = "Summarise" in request.messages[0]["content"]
        return f"The user is {' '.join(placeholders(request.messages[1]['content'])[:3])}" if summarising else "Noted."

    async with scene(answer, clerk={"context": {"last_messages": 4, "summary": True}}, pseudonymise=True) as talk:
        for text in (ENGLISH, "Two", "Three"):
            await talk.say(text)
        async with asyncio.timeout(30):
            while not any("A summary" in each.messages[0]["content"] for each in talk.requests):
                await talk.say("More")

    assert any("The user is NAME NAME EMAIL" in kinds(each.messages[0]["content"]) for each in talk.requests)
    assert leaked(talk.requests, *PRIVATE) == []


async def test_the_judge_of_a_confirmation_gets_placeholders():
    @tool(confirm="Write to {{ args.to }}?")
    def write(to: str):
        return "sent"

    def answer(request):
        if request.output:
            return '{"answer": "yes"}'
        seen = placeholders(request.messages[-1]["content"])
        return calling("write", to=seen[0]) if len(request.messages) == 2 else "Done."

    async with scene(answer, holding=[write], pseudonymise=True) as talk:
        await talk.say("Write to alice@example.com")
        assert "write done" in await talk.say("Alice would like that very much")

    assert [kinds(each.messages[-1]["content"]) for each in talk.requests if each.output] == [
        '{"question": "Write to EMAIL?", "reply": "NAME would like that very much"}'
    ]


@pytest.mark.parametrize("corrected", [True, False])
async def test_a_tool_never_runs_with_a_placeholder_that_stands_for_nothing(corrected):
    sent = []

    @tool(confirm=False)
    def write(to: str):
        sent.append(to)

    def answer(request):
        told = "stands for nothing" in (request.messages[-1]["content"] or "")
        right = placeholders(request.messages[1]["content"])[0]
        return "Done." if sent else calling("write", to=right if told and corrected else "[EMAIL_bbbbbb]")

    async with scene(answer, holding=[write], pseudonymise=True) as talk:
        await talk.say("Write to alice@example.com")

    assert sent == ["alice@example.com"] * corrected
    assert [error.code for error in talk.all("error")] == ["bad_output"] * (not corrected)


async def test_a_caller_hears_the_real_name():
    ears, voice = ScriptedRecogniser(), ScriptedSynthesiser()
    model = ScriptedModel(lambda request: f"Hello {placeholders(request.messages[-1]['content'])[0]}, welcome.")
    async with Server([shop(model, speech=scripted_speech(ears, voice), pseudonymise=True)], db="sqlite://") as server:
        await server.ready()
        session, line = await server.session("shop"), ScriptedLine(ears)
        call = asyncio.create_task(session.call(line))
        await line.say("My name is Alice.", seconds=0.5)
        await eventually(lambda: "welcome" in " ".join(voice.texts))
        line.hang_up()
        await call

    assert "Hello Alice" in " ".join(voice.texts)
    assert leaked(model.requests, "Alice") == []


async def test_a_file_s_name_and_text_are_hidden_but_a_picture_is_sent_as_it_is(serve, endpoint):
    endpoint.answers = [saying("Seen.")]
    visitor = await visit(await serve(shop(endpoint.settings | {"vision": True}, pseudonymise=True)))
    table = "name;phone\r\nAlice Johnson;020 7946 0958\r\nИван Петров;8 916 123-45-67\r\n".encode("utf-8-sig")

    await visitor.send(await visitor.upload("people.csv", table), await visitor.upload("Tom Baker.png", picture()))

    text, shown = last(endpoint.requests[0])
    assert "NAME NAME;PHONE\nNAME NAME;PHONE" in kinds(text["text"])
    assert leaked([text], "Tom", "Baker") == []
    assert shown["type"] == "image_url"


async def test_a_number_dictated_over_two_lines_does_not_lose_a_picture(serve, endpoint):
    endpoint.answers = [saying("Seen."), saying("Noted.")]
    visitor = await visit(await serve(shop(endpoint.settings | {"vision": True}, pseudonymise=True)))
    await visitor.send(await visitor.upload("a.png", picture()))

    await visitor.client.ask("call double\nfour one two three four five six seven eight")

    assert kinds(last(endpoint.requests[1])) == "call double\nPHONE"
    assert "image_url" in str(endpoint.requests[1])


async def test_nothing_is_sent_if_the_tagger_cannot_be_loaded(serve, endpoint, tmp_path, caplog):
    running = await serve(shop(endpoint.settings, pseudonymise={"model": str(tmp_path)}))

    (error,) = (frame for frame in await (await running.connect()).ask(ENGLISH) if frame["type"] == "error")

    assert (error["code"], endpoint.requests) == ("model_unavailable", [])
    assert (await running.http.get(f"{running.root}/readyz")).status == 503
    assert "name a BERT or DistilBERT tagger" in caplog.text


async def test_nothing_is_sent_if_finding_fails(monkeypatch):
    monkeypatch.setattr(Names, "find", lambda *_, **__: 1 / 0)
    async with scene("Hi.", pseudonymise=True) as talk:
        await talk.say(ENGLISH)

    assert (talk.requests, brief(talk.all("error"))) == ([], ["! The model raised ZeroDivisionError."])


@pytest.mark.parametrize(
    ("setting", "fault"), [("names", "should be true, false or a group"), ({"regions": ["uk"]}, "such as GB")]
)
def test_a_wrong_setting_is_explained(setting, fault):
    with pytest.raises(ValidationError, match=fault):
        shop(pseudonymise=setting)
