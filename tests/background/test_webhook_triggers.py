"""Signed requests start runs."""

import asyncio
import base64
import hmac
import json
from datetime import UTC, datetime, timedelta

import aiohttp
import pytest
from standardwebhooks import Webhook

from antiphon import App
from antiphon.server.background.webhook_triggers import addresses_of
from tests.apps import scripted_speech
from tests.background.triggered import echoing, triggers_in

SECRET, OTHER = ("whsec_" + base64.b64encode(letter * 32).decode() for letter in (b"a", b"b"))
PLAIN_SECRET = "It's a Secret to Everybody"
TRIGGERS = {
    "paid": {"webhook": {"secret": SECRET}},
    "push": {"webhook": {"secret": PLAIN_SECRET, "header": "X-Hub-Signature-256"}},
    "off": {"webhook": {"secret": SECRET}, "enabled": False},
    "yearly": {"schedule": "@yearly"},
}
FORM = "application/x-www-form-urlencoded"


def signed(body, message_id="msg_1", secret=SECRET, age_s=0):
    sent = datetime.now(UTC) - timedelta(seconds=age_s)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(sent.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, sent, body),
    }


def digest(body):
    return hmac.digest(PLAIN_SECRET.encode(), body, "sha256")


async def post(running, name, body, headers, status=202):
    response = await running.http.post(f"{running.url}triggers/{name}", data=body, headers=headers)
    assert response.status == status, await response.text()
    return await response.json()


async def push(running, body, content_type, status=202):
    headers = {"X-Hub-Signature-256": digest(body).hex(), "Content-Type": content_type}
    return await post(running, "push", body, headers, status)


@pytest.fixture
async def running(serve, no_worker):
    twilio = {"account_sid": "AC" + "0" * 32, "auth_token": "0" * 32}
    return await serve(echoing(**TRIGGERS, settings={"channels": {"twilio": twilio}, "speech": scripted_speech()}))


async def test_a_delivery_runs_once_from_its_start_however_often_it_comes(api):
    steps = {"usual": {"end": True}, "thank": {"end": True, "output": "{{ trigger.name }} {{ trigger.input.order }}"}}
    app = App(name="shop", steps=steps, triggers={"paid": TRIGGERS["paid"] | {"start": "thank"}})
    api, body = await api(app), '{"order": "Nº 7"}'

    answers = await asyncio.gather(*(post(api.running, "paid", body, signed(body, age_s=age)) for age in range(10)))

    [run] = {each["id"] for each in answers}
    assert (await api.run(run))["output"] == "paid Nº 7"
    assert (await post(api.running, "paid", body, signed(body, "msg_2")))["id"] != run


async def test_any_one_of_several_signatures_will_do_under_either_set_of_names(running):
    headers = signed("hello")
    headers["webhook-signature"] = (
        f"v1a,xyz {signed('hello', secret=OTHER)['webhook-signature']} " + headers["webhook-signature"]
    )

    first = await post(running, "paid", "hello", headers)

    assert await post(running, "paid", "hello", {k.replace("webhook", "svix"): v for k, v in headers.items()}) == first


async def test_what_is_not_properly_signed_is_refused_with_the_reason(running, stored):
    for name, headers, status, reason in [
        ("paid", {}, 401, "`webhook-id` is missing"),
        ("paid", signed("hello", secret=OTHER), 401, "does not fit"),
        ("paid", signed("other"), 401, "does not fit"),
        ("paid", signed("hello") | {"webhook-id": "msg_2"}, 401, "does not fit"),
        ("paid", signed("hello") | {"webhook-signature": "v1,é"}, 401, "does not fit"),
        ("paid", signed("hello") | {"webhook-timestamp": "noon"}, 401, "seconds since 1970"),
        ("paid", signed("hello", age_s=3600), 401, "within 300 s"),
        ("paid", signed("hello", age_s=-3600), 401, "within 300 s"),
        ("push", signed("hello"), 401, "`X-Hub-Signature-256` is missing"),
        ("push", {"X-Hub-Signature-256": "sha256="}, 401, "does not fit"),
        ("push", {"X-Hub-Signature-256": digest(b"other").hex()}, 401, "does not fit"),
        *((name, signed("hello"), 404, f"trigger `{name}`") for name in ("off", "yearly", "absent")),
    ]:
        assert reason in (await post(running, name, "hello", headers, status))["message"]

    assert await triggers_in(stored) == []


async def test_a_plain_hmac_is_taken_in_each_spelling_and_its_body_runs_once(running, stored):
    body = b"Hello, World!"
    from_github = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    spellings = [from_github, digest(body).hex().upper(), base64.b64encode(digest(body)).decode()]

    for number, each in enumerate(spellings):
        await post(running, "push", body, {"x-hub-signature-256": each, "X-GitHub-Delivery": str(number)})

    assert await triggers_in(stored) == [{"type": "webhook", "name": "push", "input": "Hello, World!"}]


async def test_a_body_is_read_by_its_type(running, stored):
    bodies = [
        (b'\xef\xbb\xbf{"a": [1]}', "application/json", {"a": [1]}),
        (b"5", "application/cloudevents+json; charset=utf-8", 5),
        (b'{"by": "curl"}', FORM, {"by": "curl"}),
        (b"name=Zo%C3%AB+B&tag=a&tag=b&note=", FORM, {"name": "Zoë B", "tag": ["a", "b"], "note": ""}),
        (b"[urgent] caf\xe9", "text/plain; charset=iso-8859-1", "[urgent] café"),
        (b"+2D3eAA-", "text/plain; charset=utf-7", "😀"),
        (b"", "application/json", None),
    ]

    for body, content_type, _ in bodies:
        await push(running, body, content_type)

    assert [each["input"] for each in await triggers_in(stored)] == [expected for *_, expected in bodies]


async def test_a_forms_files_become_the_runs(running, stored):
    form, content = aiohttp.FormData({"name": "Zoë"}), bytes(range(256)) + b"\r\n\n"
    form.add_field("scan", content, filename="scan.bin")
    payload = form()

    await push(running, await payload.as_bytes(), payload.content_type)

    [trigger] = await triggers_in(stored)
    assert (trigger["input"], trigger["attachments"][0]["name"]) == ({"name": "Zoë"}, "scan.bin")
    assert await stored("SELECT content FROM files") == [(content,)]


async def test_a_body_that_cannot_be_read_is_refused_with_the_reason(running, stored):
    for body, content_type, status, reason in [
        (b"{'a': 1}", "application/json", 400, "not JSON"),
        (b"[" * 5000 + b"]" * 5000, "application/json", 400, "not JSON"),
        (b"caf\xe9", "text/plain", 400, "UTF-8"),
        (b"a=%E9", FORM, 400, "UTF-8"),
        (b"+2D0-", "text/plain; charset=utf-7", 400, "`charset`"),
        (b'["+2D0-"]', "application/json; charset=utf-7", 400, "not JSON"),
        (b"a=%2B2D0-", f"{FORM}; charset=utf-7", 400, "`charset`"),
        (b"--x\nContent-Type: a/b; charset=utf-7\n\n+2D0-\n--x--", "multipart/form-data; boundary=x", 400, "`charset`"),
        (b"hello", "text/plain; charset=klingon", 400, "`charset`"),
        (b"hello", "multipart/form-data; boundary=x", 400, "`boundary`"),
        (b"--x\n" + b"Content-Type: message/rfc822\n\n" * 2000, "multipart/form-data; boundary=x", 400, "nested"),
        (json.dumps("x" * 1_000_000).encode(), "application/json", 413, "may hold 1 MB"),
    ]:
        assert reason in (await push(running, body, content_type, status))["message"]

    assert await triggers_in(stored) == []


def test_the_addresses_are_listed_for_whoever_starts_the_server():
    assert [line.split()[-1] for line in addresses_of(echoing(**TRIGGERS), "/")] == ["/triggers/paid", "/triggers/push"]


@pytest.mark.parametrize(
    ("trigger", "advice"),
    [
        ({"webhook": None}, "exactly one of"),
        ({"webhook": {}}, "Field required"),
        ({"webhook": {"secret": PLAIN_SECRET}}, "or set `header`"),
        ({"webhook": {"secret": "short", "header": "X-Signature"}}, "16 characters"),
        ({"webhook": {"secret": SECRET}, "schedule": "@daily"}, "exactly one of"),
        ({"webhook": {"secret": SECRET}, "timezone": "UTC"}, "`timezone` is only for a trigger with `schedule`"),
        ({"webhook": {"secret": SECRET}, "input": 0}, "`input` is only for a trigger with `schedule`"),
    ],
)
def test_a_mistaken_trigger_is_explained(trigger, advice):
    with pytest.raises(ValueError, match=advice):
        echoing(hook=trigger)
