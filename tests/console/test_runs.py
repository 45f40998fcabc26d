"""The pages of runs."""

import re

from playwright.sync_api import expect

from tests.console.desk import make_shop, remove_shop

STEPS = {
    "which": {"ask": "Which order?", "next": "paying"},
    "paying": {"tool": "refund", "args": {"order": "{{ previous }}"}, "next": "writer"},
}


def test_a_run_is_started_answered_approved_and_audited_and_another_is_cancelled(host, visit):
    writer = {"query": "Write about {{ trigger.input.ticket }}"}
    make_shop(host, "claims", start="which", steps=STEPS, agents={"writer": writer})
    tab = visit("/runs?app=claims", role="editor")
    tab.button("Start a run").click()
    tab.field("Input").fill('{"ticket": 12345678901234567890')
    tab.button("Start").click()
    expect(tab.dialog).to_contain_text("not valid JSON")
    tab.field("Input").fill('{"ticket": 12345678901234567890}')
    tab.button("Start").click()

    tab.field("Your answer").fill("7")
    tab.button("Answer").click()
    expect(tab.heading("Refund order 7?")).to_be_visible()
    tab.screenshot("run-waiting")
    tab.button("Approve").press("Enter")

    expect(tab.heading("Output")).to_be_visible()
    expect(tab.main).to_contain_text("OutputYou said: Write about 12345678901234567890Audit trail")
    expect(tab.main).to_contain_text('"ticket": 12345678901234567890')
    trail = tab.page.get_by_role("list", name="Audit trail").get_by_role("listitem")
    expect(trail).to_contain_text(["Step which", "Approved by editor@example.com", "Step writer", "Ended"])
    expect(tab.row("writer")).to_contain_text("$0.003")
    trail.filter(has_text="Tool refund").get_by_text("refund", exact=True).click()
    tab.screenshot("run")
    tab.assert_accessible()

    other = host.api("POST", "/apps/claims/runs", {"input": "Another"})["id"]
    tab.go(f"/runs/{other}")
    expect(tab.heading("Which order?")).to_be_visible()
    tab.button("Cancel the run").click()
    tab.button("Cancel the run").click()
    expect(tab.main).to_contain_text("The run was cancelled.")

    tab.go("/runs?app=claims")
    expect(tab.row("claims")).to_have_text([re.compile("FailedAPI"), re.compile("DoneAPI")])
    tab.screenshot("runs")
    tab.field("Status").select_option("Failed")
    expect(tab.row("claims")).to_have_text([re.compile(other[:8])])
    remove_shop(host, "claims")
