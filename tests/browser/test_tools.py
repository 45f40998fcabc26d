"""A person watches the agent's tools on the page, and decides its confirmations."""

import json

from playwright.async_api import expect

from tests.browser.test_chat import HOSTILE, said, send

ACCOUNT = 12345678901234567891


def cards(page):
    return page.locator("li.confirmation")


async def call(page, **calls):
    await send(page, f"Call {json.dumps(calls)}")


async def test_a_card_shows_exact_arguments_as_text_and_survives_reloads_before_and_after_its_yes(visit):
    page = await visit()
    await call(page, stock={}, send_gift={"note": HOSTILE, "account": ACCOUNT})
    await expect(page.locator("li.tool")).to_have_text("stockDone")
    await expect(cards(page)).to_be_visible()

    await page.reload()
    await expect(cards(page).get_by_role("paragraph")).to_have_text(f"Send {HOSTILE}?")
    await expect(cards(page).get_by_role("definition")).to_have_text([json.dumps(HOSTILE), str(ACCOUNT)])
    await expect(cards(page).locator("img, script, b")).to_have_count(0)
    await page.get_by_role("button", name="Confirm").click()
    await expect(said(page).last).to_have_text(f"Sent to {ACCOUNT}.")

    await page.reload()
    await expect(cards(page).locator("small")).to_have_text("Done")
    await expect(cards(page).get_by_role("button")).to_have_count(0)


async def test_a_card_can_be_declined_and_an_operators_has_no_buttons(visit):
    page = await visit()
    await call(page, send_gift={"note": "flowers", "account": 1})
    await page.get_by_role("button", name="Decline").click()
    await expect(said(page).last).to_contain_text("the user refused")

    await call(page, discount={})

    await expect(cards(page).locator("small")).to_have_text(["Declined", "Waiting for an operator"])
    await expect(cards(page).get_by_role("button")).to_have_count(0)
