"""Apps made from templates through the API, which cannot use the host."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from antiphon import Agent, App
from antiphon.testing import ScriptedModel
from tests.client import Client
from tests.endpoint import saying
from tests.server.api_client import connect
from tests.server.test_templates import AWKWARD, TELEGRAM, hook, wanting  # noqa: F401


@pytest.fixture
async def api(serve, endpoint):
    shop = App(name="shop", models={"default": ScriptedModel()}, agents={"clerk": Agent()})
    return await connect(serve, shop, preload_speech=False, config={"console": {"addresses": ["127.0.0.1"]}})


@pytest.fixture
def create(api, endpoint):
    """`await create(template)` makes the app `desk`, on the fake endpoint."""

    async def create(template, language="en", **answers):
        hosted = {"model": "hosted", "model_url": endpoint.settings["base_url"], "model_name": "any"}
        body = {"name": "desk", "language": language, "answers": hosted | {k: str(v) for k, v in answers.items()}}
        app = await api("POST", f"/templates/{template}/apps", 201, json=body)
        assert (app["status"], app["warnings"]) == ("running", [])
        return app

    return create


async def visitor(api):
    client = Client(await api.running.http.ws_connect(f"{api.running.root}/apps/desk/ws"))
    await client.send("hello")
    await client.until("idle")
    return client


def said(frames):
    return [frame["text"] for frame in frames if frame["type"] == "agent"]


async def mistakes(api, template, name="desk", language="en", **answers):
    body = {"name": name, "language": language, "answers": answers}
    found = (await api("POST", f"/templates/{template}/check", json=body))["mistakes"]
    return {".".join(each["path"]): each["message"] for each in found}


async def test_each_choice_that_is_offered_makes_an_app_that_keeps_off_the_host(api):
    needed = TELEGRAM | {"model_name": "any", "twilio_sid": "AC1", "twilio_token": "abc"}
    needed |= {"webhook_url": "https://example.com/hook", "mcp_url": "https://example.com/mcp"}
    templates = (await api("GET", "/templates", params={"language": "ru"}))["templates"]
    constants = {each["name"]: {constant["name"]: constant for constant in each["constants"]} for each in templates}

    assert templates[0]["title"] == "Помощник по базе знаний"
    assert list(constants["phone-receptionist"]["line"]["choices"]) == ["browser", "twilio"]
    assert "sip_password" not in constants["phone-receptionist"]
    for template, own in constants.items():
        for turn, language in enumerate(["en", "ru", "en"]):
            answers = {
                name: [*each["choices"]][turn % len(each["choices"])] for name, each in own.items() if each["choices"]
            }
            asked = [name for name, each in own.items() if each["only_if"].items() <= answers.items()]
            answers |= {name: needed[name] for name in asked if own[name]["default"] is None}
            assert await mistakes(api, template, language=language, **answers) == {}, (template, answers)


async def test_each_bad_answer_has_its_own_error_and_nothing_is_made(api):
    bad = {"hours": "9-13, 12-17", "line": "sip", "model": "hosted", "telegram_chat": "1", "dais": "mon"}
    private = {"deliver": "webhook", "webhook_url": "http://127.0.0.2/hook"}

    assert await mistakes(api, "phone-receptionist", "shop", **bad) == {
        "name": "There is already an app of that name.",
        "answers.dais": "There is no such constant; did you mean `days`?",
        "answers.hours": "This should be spans within a day that do not overlap, such as 9:00-13:00, 14:00-17:00.",
        "answers.line": "This should be one of `browser`, `twilio`.",
        "answers.telegram_chat": "This is used only if `deliver` is `telegram`.",
        "answers.model_name": "This needs an answer.",
    }
    assert list(await mistakes(api, "phone-receptionist", hours="9-9:20")) == ["answers.minutes"]
    assert list(await mistakes(api, "staff-quiz", "my quiz ${X}")) == ["name"]
    refused = await api("POST", "/templates/staff-quiz/apps", 400, json={"name": "desk", "answers": private})
    assert [each["path"] for each in refused["mistakes"]] == [["answers", "webhook_url"]]
    assert "This is a private address" in refused["message"]
    await api("POST", "/templates/quiz/apps", 404, json={"name": "desk"})
    assert [app["name"] for app in (await api("GET", "/apps"))["apps"]] == ["shop"]
    assert await api("GET", "/variables") == {"variables": []}


async def test_a_quiz_keeps_its_secrets_in_variables_of_its_own_and_posts_the_result(api, create, endpoint, hook):  # noqa: F811
    await api("PUT", "/variables/DESK_MODEL_API_KEY", json={"value": "another's", "secret": False})
    question = {"question": "Which knot?", "right": "Reef", "wrong": ["Bowline", "Hitch", "Slip"]}
    endpoint.answers.append(saying(json.dumps({"questions": [question]})))

    app = await create("staff-quiz", topic=AWKWARD, questions=1, model_key="sk-sample", **hook.constants)
    employee = await visitor(api)
    await employee.ask("Ann")
    await employee.send("message", id="answer", text="Reef")
    await employee.until("ended")

    variables = (await api("GET", "/variables"))["variables"]
    assert {each["name"]: (each["value"], each["used_by"]) for each in variables} == {
        "DESK_MANAGER_WEBHOOK": (None, ["desk"]),
        "DESK_MODEL_API_KEY": ("another's", []),
        "DESK_MODEL_API_KEY_2": (None, ["desk"]),
        "DESK_USER_SECRET": (None, ["desk"]),
    }
    assert "sk-sample" not in json.dumps(app)
    assert endpoint.headers[0]["Authorization"] == "Bearer sk-sample"
    assert said(employee.frames)[0].startswith(f"This is a short test: {AWKWARD}.")
    assert "Result: 1 of 1, passed" in hook.texts[0]


async def test_the_assistant_answers_from_its_uploaded_samples(api, create, endpoint):
    answer = "You can return a bicycle within 30 days."
    endpoint.answers.append(saying(json.dumps({"found": True, "answer": answer, "small_talk": False})))

    await create("knowledge-base")
    await api("POST", "/apps/desk/knowledge/documents/sync")
    reply = await (await visitor(api)).ask("Can I return a bicycle?")

    documents = (await api("GET", "/apps/desk/knowledge/documents/documents"))["documents"]
    assert [(each["name"], each["uploaded"], each["status"]) for each in documents] == [
        (name, True, "ready") for name in ("delivery.md", "returns.md", "workshop.md")
    ]
    assert said(reply) == [answer]


async def test_the_watcher_reports_on_the_samples_in_its_own_settings(api, create, endpoint):
    endpoint.answers += [saying(json.dumps({"person": name, "reason": "Умеет."})) for name in ("Белла", "Виктор")]

    await create("project-watcher", "ru")
    session = await api("POST", "/apps/desk/sessions", 201, json={"user": {"id": "manager"}})
    manager = Client(await api.running.http.ws_connect(f"{api.running.root}/apps/desk/ws"))
    await manager.send("hello", session=session["id"], token=session["token"], after=0)

    report = (await manager.next("agent"))["text"]
    assert "T-1 Починить страницу входа на телефонах (Алексей отсутствует" in report
    assert "Кому поручить: Виктор. Умеет." in report


async def test_the_receptionist_books_a_time(api, create, endpoint, hook):  # noqa: F811
    endpoint.answers.append(saying(wanting("book", "tomorrow", "09:30", "Ann")))
    tomorrow = datetime.now(UTC).date() + timedelta(1)

    await create("phone-receptionist", days="mon-sun", **hook.constants)
    ann = await visitor(api)
    await ann.ask("Half past nine tomorrow, for Ann")

    assert said(await ann.ask("Yes"))[-1].startswith("You are booked")
    assert hook.texts == [f"New appointment: {tomorrow} 09:30, Ann"]
