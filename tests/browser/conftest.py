"""A server and a browser, together in a private network."""

import asyncio
import contextlib
import html
from pathlib import Path
from urllib.parse import urlencode

import pytest

from antiphon.agents.weights.preparation import prepare
from antiphon.voice.piper import synthesiser
from antiphon.voice.whisper import recogniser
from tests.browser.chromium import launched
from tests.browser.network import private_network
from tests.browser.shop import RECOGNISER, SITE_PORT, SPEAKING_PORT, VOICE
from tests.browser.visitor import Shop, Tab

STRICT = "default-src 'none'; script-src {scripts}; connect-src {http} {ws}; require-trusted-types-for 'script'"


@pytest.fixture(scope="package")
def network():
    # The hub is out of reach from the network.
    asyncio.run(prepare(recogniser.FILES, RECOGNISER))
    asyncio.run(prepare(synthesiser.FILES, VOICE))
    with private_network() as inside:
        yield inside


@pytest.fixture(scope="package")
def running_shop(network, tmp_path_factory):
    server = Shop(network, tmp_path_factory.mktemp("shop"), SPEAKING_PORT)
    server.start()
    yield server
    server.stop()


@pytest.fixture
def shop(running_shop):
    running_shop.order("forget")
    return running_shop


@pytest.fixture(scope="package")
def chromium(network, tmp_path_factory):
    with launched(network, tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def visit(shop, chromium):
    """`visit()` loads a page of the site, in a new profile or `beside` a tab. A page error fails the test.

    `body` and `head` may hold `{script}`, the widget's tag with `data`. `before` runs ahead of the page's scripts.
    """
    errors = []
    with contextlib.ExitStack() as stack:

        def load(
            data=None, *, body="{script}", head="", lang="en", server=shop.url, site="localhost", scripts=None,
            before="", beside=None, url=None, **profile,
        ):  # fmt: skip
            context = beside.page.context if beside else stack.enter_context(chromium.new_context(**profile))
            page = context.new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.add_init_script(path=Path(__file__).with_name("witness.js"))
            page.add_init_script(before or ";")
            given = ({"app": "shop"} | (data or {})).items()
            attributes = " ".join(f'data-{name}="{html.escape(value)}"' for name, value in given if value is not None)
            script = f'<script src="{server}/widget.js" {attributes} nonce="abc" async></script>'
            origin = server.removesuffix("/help")
            policy = STRICT.format(scripts=scripts or origin, http=origin, ws=origin.replace("http", "ws"))
            parts = {"head": head.replace("{script}", script), "body": body.replace("{script}", script)}
            page.goto(url or f"http://{site}:{SITE_PORT}/?{urlencode(parts | {'lang': lang, 'policy': policy})}")
            return Tab(page)

        yield load
    assert errors == []
