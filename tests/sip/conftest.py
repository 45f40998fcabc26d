"""Fixtures that start a server on SIP, and the telephones and the proxy that it talks to."""

import contextlib
import importlib.util
import itertools
import sys

import aiohttp
import pytest

from antiphon import Server
from bench.sip import peer
from tests.ports import free_port
from tests.programs import unavailable
from tests.sip.kamailio import Kamailio
from tests.sip.office import Office
from tests.sip.softphone import softphone


@pytest.fixture
async def stack():
    if sys.platform != "linux" or not importlib.util.find_spec("baresip"):
        unavailable("the SIP tests need Linux and the extra `sip`")
    async with contextlib.AsyncExitStack() as opened:
        yield opened


@pytest.fixture
async def office(stack, db):
    async def start(apps, **options):
        own = await stack.enter_async_context(contextlib.AsyncExitStack())
        server = await own.enter_async_context(Server(apps, db=db, **options))
        return server, str(await server.listen(port=0)), own.aclose

    return Office(start, await stack.enter_async_context(aiohttp.ClientSession()), free_port())


@pytest.fixture
def phone(stack, tmp_path):
    """`await phone()` starts baresip."""
    folders = (tmp_path / f"phone{number}" for number in itertools.count())
    return lambda **options: stack.enter_async_context(softphone(next(folders), free_port(), **options))


@pytest.fixture
def bare(stack, office):
    """`await bare()` makes a bare peer."""
    return lambda address="127.0.0.1": stack.enter_async_context(peer(office.port, address))


@pytest.fixture
async def pbx(stack, tmp_path):
    """It is not started yet."""
    stack.push_async_callback((made := Kamailio(tmp_path, free_port())).stop)
    return made
