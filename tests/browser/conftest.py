"""A server and a browser, together in a private network."""

import asyncio
import contextlib
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile
from playwright.async_api import async_playwright, expect

from antiphon.agents.weights.preparation import prepare
from antiphon.voice.piper import synthesiser
from antiphon.voice.whisper import recogniser
from tests.browser import shop
from tests.browser.network import private_network
from tests.programs import require

expect.set_options(timeout=30_000)
CHECKOUT = Path(__file__).parents[2]
EARS = Path(__file__).with_name("ears.js")


@pytest.fixture(scope="package")
def chromium(tmp_path_factory):
    """A program that starts Chromium in the network where the server is running."""
    folder, browser = tmp_path_factory.mktemp("browser"), require("chromium")
    # The hub is out of reach from the network.
    asyncio.run(prepare(recogniser.FILES, shop.RECOGNISER))
    asyncio.run(prepare(synthesiser.FILES, shop.VOICE))
    with private_network() as inside:
        command = [*inside, sys.executable, "-m", shop.__name__, f"sqlite:///{folder}/shop.db"]
        with subprocess.Popen(command, cwd=CHECKOUT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            assert server.stdout.readline() == b"ready\n"
            (program := folder / "chromium").write_text(f'#!/bin/sh\nexec {shlex.join([*inside, browser])} "$@"\n')
            program.chmod(0o755)
            yield program


@pytest.fixture
async def visit(chromium, tmp_path):
    """`await visit()` opens the page. Its microphone plays `speech` once, and is refused if there is none."""
    crashes = []
    async with async_playwright() as playwright, contextlib.AsyncExitStack() as stack:

        async def open_page(speech=None, script=""):
            flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream" + "=deny" * (not speech)]
            if speech:
                soundfile.write(wav := tmp_path / "microphone.wav", speech.samples, speech.rate)
                flags.append(f"--use-file-for-fake-audio-capture={wav}%noloop")
            browser = await playwright.chromium.launch(executable_path=chromium, args=flags)
            page = await (await stack.enter_async_context(browser)).new_page()
            page.on("pageerror", lambda error: crashes.append(error))
            await page.add_init_script(path=EARS)
            await page.add_init_script(script or ";")
            await page.goto(shop.PAGE)
            await expect(page.get_by_role("status")).to_have_text("Connected")
            return page

        yield open_page
    assert crashes == []
