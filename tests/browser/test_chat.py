"""A person types to the agent on the page."""

from playwright.async_api import expect

HOSTILE = "<img src=x onerror=\"document.title='taken'\"><script>document.title='taken'</script><b>bold</b>"


def said(page):
    return page.get_by_role("listitem").get_by_role("paragraph")


def box(page):
    return page.get_by_role("textbox", name="Message")


async def send(page, text):
    await box(page).fill(text)
    await box(page).press("Enter")


async def test_a_reply_streams_and_carries_on_across_a_reload(visit):
    page = await visit()
    await send(page, "Count")
    await expect(said(page)).to_have_text(["Count", "One, two,"])

    await page.reload()
    await expect(said(page)).to_have_text(["Count", "One, two,"])
    await page.evaluate("fetch('/go-on', {method: 'POST'})")
    await expect(said(page)).to_have_text(["Count", "One, two, three."])

    await send(page, "Thanks")
    await expect(said(page)).to_have_text(["Count", "One, two, three.", "Thanks", "You said: Thanks"])


async def test_the_stop_button_keeps_the_reply_so_far(visit):
    page = await visit()
    await send(page, "Count")
    await expect(said(page)).to_have_text(["Count", "One, two,"])

    await page.get_by_role("button", name="Stop the reply").click()

    await expect(page.get_by_role("listitem").last).to_contain_text("Interrupted")
    await expect(said(page)).to_have_text(["Count", "One, two,"])
    await expect(page.get_by_role("button", name="Stop the reply")).to_be_hidden()


async def test_markup_from_the_user_and_from_the_model_stays_text(visit):
    page = await visit()
    await send(page, HOSTILE)

    await expect(said(page)).to_have_text([HOSTILE, f"You said: {HOSTILE}"])
    await expect(said(page).locator("*")).to_have_count(0)
    await expect(page).to_have_title("shop")


async def test_a_message_that_is_too_long_stays_in_the_box(visit):
    page = await visit()
    await send(page, "a" * 16_001)

    await expect(page.get_by_role("alert")).to_contain_text("the limit is 16000")
    await expect(box(page)).to_have_value("a" * 16_001)


async def test_a_new_conversation_leaves_the_old_one_behind(visit):
    page = await visit()
    await send(page, "First")
    await expect(said(page)).to_have_text(["First", "You said: First"])

    await page.get_by_role("button", name="New conversation").click()
    await send(page, "Second")
    await page.reload()

    await expect(said(page)).to_have_text(["Second", "You said: Second"])


async def test_a_session_that_the_server_does_not_know_is_replaced(visit):
    page = await visit()
    await page.evaluate("""() => {
        const forgotten = {credentials: {session: "gone", token: "gone"}, outbox: []};
        sessionStorage.setItem(sessionStorage.key(0), JSON.stringify(forgotten));
    }""")
    await page.reload()
    await expect(page.get_by_role("alert")).to_contain_text("this is a new one")

    await send(page, "Hello")
    await expect(said(page)).to_have_text(["Hello", "You said: Hello"])
