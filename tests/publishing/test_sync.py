"""Apps from files and from Python, and what the console has changed in them."""

import copy

import pytest

from antiphon import Agent
from antiphon.server.apps.merging import merge, same
from antiphon.testing import ScriptedModel
from tests.agents.scenes import calling, payments
from tests.apps import shop
from tests.background.test_runs import on_both_databases
from tests.endpoint import saying


def clerk(**settings):
    return shop(agents={"clerk": Agent(dialogue=True, **{"role": "A clerk", "goal": "Help"} | settings)})


async def edit(editor, **changes):
    definition = copy.deepcopy((await editor.read())["definition"])
    definition["agents"]["clerk"] |= changes
    return await editor.publish(definition)


@on_both_databases
async def test_an_edit_survives_a_sync_unless_the_file_has_changed_the_same_field(start):
    async def restart(app):
        await editor.running.stop()
        return await start(app)

    editor = await start(clerk())
    editor = await restart(clerk())
    assert ((await editor.read())["version"], (await editor.read())["source"]) == (1, "file")
    await edit(editor, role="A florist", goal="Sell roses")
    editor = await restart(clerk())
    assert (await editor.read())["version"] == 2

    editor = await restart(clerk(goal="Sell tulips", instructions="Be brief."))

    app = await editor.read()
    wanted = {"role": "A florist", "goal": "Sell tulips", "dialogue": True, "instructions": "Be brief."}
    assert (app["version"], app["definition"]["agents"]["clerk"]) == (3, wanted)
    lost = {"path": ["agents", "clerk", "goal"], "console": "Sell roses", "file": "Sell tulips", "reason": None}
    assert app["conflicts"] == [lost]
    editor = await restart(app := clerk(goal="Sell tulips", instructions="Be brief."))
    await editor.say(await editor.open(), "Hello")
    assert "A florist" in app.models["default"].requests[0].messages[0]["content"]
    assert ((await editor.read())["version"], (await editor.read())["conflict_count"]) == (3, 1)
    await editor("DELETE", "/apps/shop/conflicts", 204)
    assert (await editor.read())["conflicts"] == []


async def test_an_edit_that_names_a_folder_which_has_gone_does_not_stop_the_start(start, tmp_path):
    (folder := tmp_path / "documents").mkdir()
    editor = await start(clerk(), allowed={"paths": [str(folder)]})
    knowledge = {"docs": {"paths": [str(folder)], "embeddings": False}}
    await editor.publish((await editor.read())["definition"] | {"knowledge": knowledge})
    await editor.running.stop()
    folder.rmdir()

    app = await (await start(clerk(), allowed={"paths": [str(folder)]})).read()

    assert (app["status"], "knowledge" in app["definition"]) == ("running", False)
    assert "there is no file or folder" in app["conflicts"][0]["reason"]


async def test_an_edit_that_cannot_run_with_the_new_file_is_set_aside_and_shown(start):
    editor = await start(shop(agents={"clerk": Agent(), "sales": Agent()}))
    await edit(editor, handoffs=["sales"])
    await editor.running.stop()

    editor = await start(shop(agents={"clerk": Agent()}))

    [conflict] = (app := await editor.read())["conflicts"]
    assert (app["status"], conflict["console"], conflict["file"]) == ("running", ["sales"], None)
    assert "version 2 is set aside" in conflict["reason"]
    assert "there is no agent `sales`" in conflict["reason"]


async def test_a_program_s_functions_and_model_go_on_working_after_an_edit(start):
    pay, paid = payments(confirm=False)
    editor = await start(shop(ScriptedModel(calling("pay", amount=5), "Paid."), agents={"clerk": Agent(tools=[pay])}))

    await edit(editor, goal="Take payments")

    assert ((await editor.say(await editor.open(), "Pay"))["text"], paid) == ("Paid.", [5])


async def test_a_file_s_secret_goes_on_working_after_an_edit_and_is_never_shown(start, endpoint):
    endpoint.answers.append(saying("Hi."))
    editor = await start(shop(models={"default": endpoint.settings | {"api_key": "from-the-file"}}))

    app = await edit(editor, goal="Greet")

    await editor.say(await editor.open(), "Hello")
    assert (endpoint.headers[0]["Authorization"], "from-the-file" in str(app)) == ("Bearer from-the-file", False)
    assert (await editor("GET", "/variables"))["variables"] == []


async def test_a_file_s_template_has_no_limit_until_the_console_changes_the_app(start):
    editor = await start(shop(greeting="{{ ('-' * 11_000_000) | length }} {{ (2 ** 16000) % 10 }}"))
    first = await editor("POST", "/apps/shop/sessions", 201, json={})

    await edit(editor, goal="Count")

    second = await editor("POST", "/apps/shop/sessions", 201, json={})
    assert (first["text"], second["error"]["code"]) == ("11000000 6", "template_failed")


async def test_an_app_whose_file_is_not_given_is_stopped_until_it_is_published_without(start):
    editor = await start(shop(agents={}, models={}, steps={"hi": {"say": "Hi"}}))
    assert (await editor("DELETE", "/apps/shop", 409))["code"] == "in_use"
    await editor.running.stop()

    editor = await start()

    app = await editor.read()
    assert app["status"] == "stopped"
    await editor("POST", "/apps/shop/sessions", 404, json={})
    app = await editor.publish(app["definition"])
    assert (app["status"], app["source"]) == ("running", "console")


@pytest.mark.parametrize(
    ("base", "console", "file", "merged", "conflicts"),
    [
        ({"a": 1, "b": 1}, {"a": 1}, {"a": 2, "b": 1}, {"a": 2}, []),
        ({"a": {"x": 1}}, {}, {"a": {"x": 2}}, {"a": {"x": 2}}, [["a"]]),
        ({"a": {"x": 1}}, {"a": {"x": 2}}, {}, {}, [["a"]]),
        ({}, {"a": {"x": 1}}, {"a": {"y": 1}}, {"a": {"y": 1, "x": 1}}, []),
        ({"a": [1]}, {"a": [1, 2]}, {"a": [1, 3]}, {"a": [1, 3]}, [["a"]]),
        ({"a": 1}, {"a": True}, {"a": 1, "b": None}, {"a": True, "b": None}, []),
        ({"a": 1, "b": 1}, {"a": 2, "b": 1}, {"b": 1, "a": 1}, {"b": 1, "a": 2}, []),
        ({"a": 1, "b": 1}, {"b": 1, "a": 1}, {"a": 2, "b": 1}, {"b": 1, "a": 2}, []),
        ({"a": 1}, {"a": 2}, {"first": 1, "a": 1}, {"first": 1, "a": 2}, []),
    ],
)
def test_a_merge_keeps_both_sides_changes_and_their_order(base, console, file, merged, conflicts):
    result, found = merge(base, console, file)

    assert (same(result, merged), [each["path"] for each in found]) == (True, conflicts)
