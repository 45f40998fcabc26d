"""A shop whose tokens have a price, on either database."""

import pytest

from tests.apps import shop
from tests.endpoint import saying
from tests.server.api_client import connect

on_both = pytest.mark.parametrize("db", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def api(serve):
    return lambda app, **options: connect(serve, app, **options)


def counted(text, read=1000, written=100):
    """An endpoint's answer, with its own count."""
    return [{"choices": [], "usage": {"prompt_tokens": read, "completion_tokens": written}}, *saying(text)]


def priced_shop(endpoint, **settings):
    """An answer of `counted` costs 0.3."""
    return shop(endpoint.settings | {"price": {"input": 100, "output": 2000}}, **settings)


async def put_on_plan(api, **terms):
    await api("POST", "/plans", 201, json={"name": "small"} | terms)
    await api("PUT", "/companies/default/plan", json={"plan": "small"})


async def requests_of(api, session, *fields):
    listed = (await api("GET", f"{session}/requests"))["requests"]
    return [tuple(each[field] for field in fields) for each in listed]
