"""Groups of tools that are loaded on demand, modes, and tools that are not for agents."""

import dataclasses
import json

import pytest
from pydantic import ValidationError

from antiphon import Agent, AntiphonError, App, Server, ToolContext, tool
from antiphon.testing import ScriptedModel
from tests.agents.scenes import Scene, brief, calling, offered, payments, results, scene
from tests.agents.tools.mcp_rig import Rig
from tests.apps import shop
from tests.server.api_client import connect

TOPICS = ["invoices", "parcels", "tickets", "rooms", "trains", "loans", "taxes", "leases", "permits", "payrolls"]
TOPICS += ["quotes", "repairs", "grants", "courses", "meters", "fleets", "menus", "visas", "stamps", "badges"]


def echo(name):
    async def run(reference: str, note: str = "") -> str:
        """Act on one record of the company's system, and return its new state.

        Args:
            reference: The record's number.
            note: What to write in its history.
        """
        return f"{name} {reference}"

    return {"python": run, "read_only": True}


def grouped(*answers, topics=TOPICS[:5], each=1, keywords=None, **settings):
    members = {topic: [f"{topic}_{number}" for number in range(each)] for topic in topics}
    groups = {
        topic: {
            "description": f"Find and change {topic}",
            "tools": names,
            "keywords": (keywords or {}).get(topic, [topic]),
        }
        for topic, names in members.items()
    }
    tools = {name: echo(name) for names in [["core"], *members.values()] for name in names}
    return scene(*answers, tools=tools, tool_groups=groups, clerk={"tools": ["core", *topics]}, **settings)


def loaded(request):
    return sorted({name.partition("_")[0] for name in offered(request)} - {"core", "fetch"})


async def test_a_group_is_listed_by_name_until_the_model_fetches_it():
    fetch, use = calling("fetch_toolset", name="parcels"), calling("parcels_0", reference="7")
    async with grouped(calling("fetch_toolset", name="pizza"), fetch, use, "Sent.") as talk:
        assert await talk.say("Where is my box?") == [
            "fetch_toolset failed",
            "parcels_0 running",
            "parcels_0 done",
            "Sent.",
        ]

    first, _, fetched, last = talk.requests
    assert list(offered(first)) == ["core", "fetch_toolset"]
    assert "\nparcels: Find and change parcels\n" in offered(first)["fetch_toolset"]["description"]
    assert fetched.tools[:2] == first.tools
    assert list(offered(fetched))[2:] == ["parcels_0"]
    assert "'pizza' is not one of" in results(last)[0]
    assert results(last)[1:] == ["Loaded: parcels_0.", "parcels_0 7"]


@pytest.mark.parametrize(
    ("language", "keyword", "words", "matches"),
    [
        ("en", "invoice", "Two INVOICES, please", True),
        ("en", "tax", "Call me a taxi", False),
        ("en", "credit note", "I want two credit-notes", True),
        ("en", "credit note", "Note my credit", False),
        ("ru", "счёт", "Что со счетами?", True),
        ("ru", "invoice", "Пришлите invoices", True),
        ("en", "счёт", "Что со счетами?", True),
        ("ru", "счёт", "Где сче\u0308т?", True),
        ("zh", "发票", "我的发票在哪里", True),
        ("uk", "рахунок", "Мій рахунок", True),
    ],
)
async def test_a_keyword_loads_its_group_with_no_round_of_the_model(language, keyword, words, matches):
    async with grouped("Yes.", keywords={"invoices": [keyword]}, language=language) as talk:
        await talk.say(words)

    assert loaded(talk.requests[0]) == ["invoices"] * matches


async def test_the_latest_three_groups_stay_across_a_restart_and_a_forgotten_tool_still_runs(db):
    async with grouped("a", "b", "c", "d", db=db) as talk:
        for words in ("An invoice", "A parcel", "A ticket", "A room"):
            await talk.say(words)
    async with grouped(calling("invoices_0", reference="1"), "Done.", db=db, resume=talk) as later:
        assert "invoices_0 done" in await later.say("Do the first thing again")

    assert [loaded(each) for each in later.requests] == [
        ["parcels", "rooms", "tickets"],
        ["invoices", "rooms", "tickets"],
    ]


async def test_with_200_tools_in_20_groups_no_prompt_reaches_a_fifth_of_the_full_one():
    def size(request):
        return len(json.dumps([request.messages, request.tools]))

    fetches = [calling("fetch_toolset", name=topic) for topic in TOPICS[5:10]]
    async with grouped(fetches, "Yes.", topics=TOPICS, each=10) as talk:
        await talk.say(f"Tell me of {', '.join(TOPICS)}")
    tools = {f"{topic}_{number}": echo("") for topic in TOPICS for number in range(10)}
    async with scene("Yes.", tools=tools) as full:
        await full.say("Hello")

    assert [len(offered(each)) for each in (*talk.requests, *full.requests)] == [32, 32, 200]
    assert max(map(size, talk.requests)) < size(full.requests[0]) / 5


async def test_a_sub_agents_task_loads_its_groups():
    agents = {"clerk": Agent(tools=["helper"]), "helper": Agent(tools=["rooms"])}
    async with grouped(calling("helper", task="Book a room"), "Booked.", "Done.", agents=agents) as talk:
        await talk.say("Go")

    assert [loaded(each) for each in talk.requests] == [["helper"], ["rooms"], ["helper"]]


async def test_a_tool_is_hidden_and_refused_outside_its_modes():
    pay, paid = payments(modes=["staff"])

    def sign_in(context: ToolContext):
        context.vars["mode"] = "staff"

    answers = calling("pay", amount=1), calling("sign_in"), calling("pay", amount=2), "Paid."
    groups = {"money": {"tools": ["pay"]}}
    settings = {"tools": {"pay": pay}, "tool_groups": groups, "clerk": {"tools": [sign_in, "money"]}}
    async with scene(*answers, modes=["guest", "staff"], **settings) as talk:
        await talk.say("Pay")

    assert [list(offered(each)) for each in talk.requests[1:3]] == [["sign_in"], ["sign_in", "fetch_toolset"]]
    assert (results(talk.requests[1]), paid) == (["Error: there is no tool `pay`"], [2])


async def test_a_yes_does_not_run_a_tool_whose_mode_has_passed():
    pay, paid = payments(modes=["staff"], confirm="Pay?")
    async with scene(calling("pay", amount=1), "I cannot.", holding=[pay], modes=["staff", "guest"]) as talk:
        await talk.say("Pay")
        await talk.session.set_mode("guest")

        assert await talk.decide(True) == ["pay failed", "I cannot."]
    assert paid == []


async def test_a_question_is_not_prepared_or_put_once_its_mode_has_passed():
    prepared = []
    pay, _ = payments(modes=["staff"], confirm="Pay?", prepare=lambda amount: prepared.append(amount))
    both = [calling("pay", amount=1), calling("pay", amount=2)]
    async with scene(both, "I cannot.", holding=[pay], modes=["staff", "guest"]) as talk:
        await talk.say("Pay both")
        await talk.session.set_mode("guest")

        assert await talk.decide(True) == ["pay failed", "pay failed", "I cannot."]
    assert prepared == [1]


async def test_a_call_whose_answer_was_lost_is_not_tried_again_in_another_mode():
    tries = []

    @tool(modes=["staff"], idempotent=True)
    async def pay():
        tries.append(await talk.session.set_mode("guest"))
        raise ConnectionError

    async with scene(calling("pay"), "Unsure.", holding=[pay], modes=["staff", "guest"]) as talk:
        assert await talk.say("Pay") == ["pay running", "pay unknown", "Unsure."]
    assert len(tries) == 1


async def test_a_restart_does_not_take_up_a_call_whose_mode_has_passed():
    paid = []

    @tool(modes=["staff"], idempotent=True)
    async def pay():
        if not paid:
            await talk.session.set_mode("guest")
        paid.append(list(talk.session.history))

    model = ScriptedModel(calling("pay"), "Paid.", "Unsure.")
    app = shop(model, agents={"clerk": Agent(dialogue=True, tools=[pay])}, modes=["staff", "guest"])
    async with Server([app], db="sqlite://") as server:
        await (talk := Scene(await server.session("shop"), model)).say("Pay")
        record = dataclasses.replace(talk.session._session.record, id="0" * 32)
        await server._archive.store.create_session("default", record, paid[0])
        await (cut_short := await server.session("shop", id=record.id)).wait()

    assert (brief(cut_short.history), len(paid)) == (["pay running", "pay unknown", "Unsure."], 1)


async def test_a_yes_does_not_run_a_tool_that_has_since_been_kept_from_agents(db):
    pay, paid = payments(confirm="Pay?")
    async with scene(calling("pay", amount=1), tools={"pay": pay}, db=db) as talk:
        await talk.say("Pay")
    kept = {"tools": {"pay": {"python": pay, "for_agents": False}}, "clerk": {"tools": []}}
    async with scene("I cannot.", db=db, resume=talk, **kept) as later:
        assert await later.decide(True) == ["pay failed", "I cannot."]
    assert paid == []


async def test_a_step_sets_the_mode_and_is_held_to_it():
    pay, paid = payments(modes=["staff"])
    steps = {
        "early": {"tool": "pay", "args": {"amount": 1}, "on_error": "wrong"},
        "wrong": {"set": {"mode": "{{ 'boss' }}"}, "on_error": "raise"},
        "raise": {"set": {"mode": "{{ user.kind }}"}, "next": "late"},
        "late": {"tool": "pay", "args": {"amount": 2}, "next": "tell"},
        "tell": {"say": "{{ vars.mode }}: {{ steps.wrong.error }}"},
    }
    settings = {"agents": {}, "steps": steps, "tools": {"pay": pay}, "modes": ["guest", "staff"]}
    async with scene(user={"kind": "staff"}, **settings) as talk:
        assert talk.all("agent")[0].text == "staff: There is no mode `boss`; choose from guest, staff."
        with pytest.raises(AntiphonError, match="no mode `boss`"):
            await talk.session.set_mode("boss")
    assert paid == [2]


async def test_the_api_chooses_a_mode_and_a_client_cannot(serve):
    api = await connect(serve, shop(modes=["guest", "staff"], greeting="You are {{ vars.mode }}."))
    client = await api.running.connect(vars={"mode": "staff"})
    assert (await client.next("agent"))["text"] == "You are guest."

    opened = await api("POST", "/apps/shop/sessions", 201, json={"vars": {"mode": "staff"}})
    await api("POST", "/apps/shop/sessions", 400, json={"vars": {"mode": ["boss"]}})
    await api("POST", f"/sessions/{opened['id']}/mode", 204, json={"mode": "guest"})

    assert opened["text"] == "You are staff."
    assert (await api("GET", f"/sessions/{opened['id']}"))["vars"] == {"mode": "guest"}


async def test_an_mcp_server_is_split_by_groups_and_modes_or_kept_for_steps(tmp_path, caplog, monkeypatch):
    async with Rig(tmp_path, monkeypatch) as rig:
        bank = {"mcp": (await rig.bank()).mcp, "confirm": False}
        tools = {
            "bank": bank | {"modes": {"reject": ["staff"]}},
            "misspelt": bank | {"modes": {"rejetc": ["staff"]}},
            "private": bank | {"for_agents": False},
        }
        groups = {"refusals": {"tools": ["bank.re*", "bank.balance", "misspelt"], "keywords": ["refuse"]}}
        settings = {"tools": tools, "tool_groups": groups, "modes": ["guest", "staff"], "start": "first"}
        steps = {"first": {"tool": "private.balance", "next": "clerk"}}
        async with scene("No.", clerk={"tools": ["refusals"]}, steps=steps, **settings) as talk:
            await talk.say("Refuse it")

    assert [each.status for each in talk.all("tool")] == ["running", "done"]
    assert list(offered(talk.requests[0])) == ["fetch_toolset", "refuse", "balance"]
    assert "`misspelt` is not used, as it has no tool ['rejetc'] from `modes`" in caplog.text


CRM = {"mcp": {"url": "http://127.0.0.1:1/mcp"}, "allow": ["find"]}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"tool_groups": {"g": {"tools": ["cmr"]}}}, "no tool `cmr`; did you mean `crm`"),
        ({"tool_groups": {"g": {"tools": ["crm.fnd"]}}}, "`fnd` is not in `allow`"),
        ({"tool_groups": {"g": {"tools": ["calculate.x"]}}}, "`calculate` is one tool"),
        ({"tool_groups": {"crm": {"tools": ["crm"]}}}, "also a tool's name"),
        ({"tool_groups": {"g": {"tools": ["crm"], "keywords": ["?"]}}}, "should hold a word"),
        ({"tools": {"crm": CRM | {"for_agents": False}}}, "only a `tool` step may call it"),
        ({"tools": {"crm": CRM | {"modes": ["staff"]}}}, "no mode `staff`; list the app's `modes`"),
        ({"tools": {"crm": CRM | {"modes": {"find": ["stuff"]}}}, "modes": ["staff"]}, "did you mean `staff`"),
        ({"tools": {"crm": CRM | {"modes": []}}}, "at least 1 item"),
        ({"steps": {"s": {"set": {"mode": "boss"}}}, "modes": ["staff"]}, "no mode `boss`"),
    ],
)
def test_a_mistake_is_named(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        App.model_validate({"name": "a", "agents": {"clerk": {"tools": ["crm"]}}, "tools": {"crm": CRM}} | settings)
