"""A person talks to the agent on the page, through Whisper and Piper."""

import re

import pytest
from playwright.async_api import expect

from antiphon import Audio
from tests.browser.shop import STORY
from tests.browser.test_chat import said, send
from tests.speech import silence, spoken

# No candidate is ever gathered, as on a network that blocks UDP.
NO_UDP = """
const Peer = RTCPeerConnection;
window.RTCPeerConnection = function (settings) { return new Peer({...settings, iceTransportPolicy: "relay"}); };
"""


def caller(wait):
    parts = [silence(wait), spoken("Tell me a story."), silence(7), spoken("Thank you very much."), silence(1)]
    return Audio(b"".join(part.pcm for part in parts), 16_000).at_rate(48_000)


@pytest.fixture
def speech(request):
    return caller(request.param)


@pytest.mark.parametrize(
    ("speech", "script", "carrier"),
    [(4, "", "webrtc"), (10, NO_UDP, "graph")],
    indirect=["speech"],
    ids=["UDP", "none"],
)
async def test_a_caller_hears_the_answer_interrupts_it_and_carries_on_in_text(visit, speech, script, carrier):
    page = await visit(speech, script)

    await page.get_by_role("button", name="Start a call").click()

    assert await page.evaluate("heard") == carrier
    await expect(said(page).last).to_have_text(re.compile("You said: thank you very much", re.IGNORECASE))
    await expect(said(page).first).to_have_text(re.compile("a story", re.IGNORECASE))
    told = await said(page).nth(1).inner_text()
    assert STORY.startswith(told)
    assert 0 < len(told) < len(STORY) / 2

    await page.get_by_role("button", name="Hang up").click()
    await send(page, "Goodbye")
    await expect(said(page).last).to_have_text("You said: Goodbye")


async def test_a_refused_microphone_is_explained(visit):
    page = await visit()

    await page.get_by_role("button", name="Start a call").click()

    await expect(page.get_by_role("alert")).to_contain_text("The microphone is blocked")
