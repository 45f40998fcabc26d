"""Retries, fallbacks and circuit breakers."""

import asyncio

from aiohttp import web

from antiphon import Agent, AntiphonError, Server
from antiphon.agents.models.resilience import Breaker, Choice, Resilient
from antiphon.testing import ScriptedModel
from tests.agents.scenes import brief
from tests.apps import ask, shop
from tests.endpoint import chunk, saying
from tests.virtual_time import in_virtual_time

BUSY = AntiphonError("model_unavailable", "Busy.")


async def answer(model):
    try:
        return "".join([part async for part in model.stream(None) if isinstance(part, str)])
    except AntiphonError as error:
        return error.message


def chain(*models):
    return Resilient([Choice(str(number), model, Breaker(), 5) for number, model in enumerate(models)])


async def shown(app):
    async with Server([app], db="sqlite://") as server:
        return brief(await ask(await server.session("shop"), "Hi"))


async def test_a_busy_endpoint_is_asked_again(endpoint):
    endpoint.answers += [web.Response(status=429), web.Response(status=503), saying("At last.")]

    assert await shown(shop(endpoint.settings)) == ["At last."]


async def test_a_refusal_is_not_retried_and_goes_to_the_fallback(endpoint):
    endpoint.answers.append(web.Response(status=401))
    models = {"default": endpoint.settings | {"fallback": "spare"}, "spare": ScriptedModel("From the spare.")}

    assert (await shown(shop(models=models)), len(endpoint.requests)) == (["From the spare."], 1)


async def test_a_stream_that_opens_and_then_stays_silent_gives_way_to_the_fallback(endpoint):
    endpoint.answers.append([chunk(role="assistant", content=""), lambda _: asyncio.Future()])
    main = endpoint.settings | {"fallback": "spare", "fallback_after_s": 0.5}

    assert await shown(shop(models={"default": main, "spare": ScriptedModel("Spare.")})) == ["Spare."]


async def test_a_sampling_setting_that_is_refused_is_named(endpoint):
    endpoint.answers.append(web.json_response({"error": {"message": "Not supported.", "param": "top_p"}}, status=400))
    clerk = Agent(sampling={"temperature": 0, "top_p": 0.5})

    assert await shown(shop(endpoint.settings, agents={"clerk": clerk})) == [
        "! The model endpoint refused `sampling.top_p`: Not supported."
    ]


async def test_a_schema_that_the_endpoint_refuses_is_left_to_the_prompt(endpoint):
    endpoint.answers += [web.Response(status=400), saying("7")]
    agents, steps = {"count": Agent(output={"type": "integer"}, next="tell")}, {"tell": {"say": "{{ previous + 1 }}"}}

    assert await shown(shop(endpoint.settings, agents=agents, steps=steps)) == ["8"]
    assert ["response_format" in request for request in endpoint.requests] == [True, False]


@in_virtual_time
async def test_a_failure_after_the_first_words_is_final():
    assert await answer(chain(ScriptedModel(["Half", BUSY], "Whole."), ScriptedModel("Spare."))) == "Busy."


@in_virtual_time
async def test_a_silent_model_gives_way_to_its_fallback():
    assert await answer(chain(ScriptedModel(asyncio.Event()), ScriptedModel("Spare."))) == "Spare."


@in_virtual_time
async def test_a_failing_endpoint_is_left_alone_and_then_tried_again():
    main = ScriptedModel(*[BUSY] * 6, lambda _: "Main.")
    model = chain(main, ScriptedModel(lambda _: "Spare."))

    assert ({await answer(model) for _ in range(20)}, len(main.requests)) == ({"Spare."}, 5)
    await asyncio.sleep(11)
    assert ({await answer(model) for _ in range(20)}, len(main.requests)) == ({"Spare."}, 6)
    await asyncio.sleep(11)
    assert {await answer(model) for _ in range(20)} == {"Main."}


@in_virtual_time
async def test_with_no_fallback_an_open_breaker_rules_out_only_the_retries():
    main = ScriptedModel(*[BUSY] * 6, "Back.")
    model = chain(main)

    assert [await answer(model) for _ in range(4)] == ["Busy.", "Busy.", "Busy.", "Back."]
