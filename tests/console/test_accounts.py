"""From the set-up link to a second company, as its people see it."""

from playwright.sync_api import expect

from tests.console.user import PASSWORD


def shown_once(tab):
    text = tab.dialog.locator("pre").inner_text()
    tab.button("Done").click()
    return text


def sign_in(tab, email, password):
    tab.field("E-mail").fill(email)
    tab.field("Password").fill(password)
    tab.button("Sign in").click()


def test_an_owner_sets_the_server_up_and_a_colleague_joins_through_a_provider(host, visit, tmp_path):
    server, _, link = host.order(["other with a provider", str(tmp_path)]).partition("/console/#")
    owner = visit(server=server, role=None)
    expect(owner.heading("Not set up yet")).to_be_visible()
    owner.screenshot("not-set-up")
    owner.go(link).field("E-mail").fill("Owner@example.com")
    owner.field("Your name").fill("The Owner")
    owner.field("Password").fill(PASSWORD)
    owner.assert_accessible()
    owner.screenshot("set-up")
    owner.button("Set up").click()

    owner.sidebar.get_by_role("link", name="Admin").click()
    expect(owner.row("owner@example.com")).to_contain_text("The Owner")
    expect(owner.page.get_by_role("tab", name="Companies")).to_have_count(0)
    owner.screenshot("admin-alone")
    owner.button("Add a user").click()
    owner.field("E-mail").fill("al@example.com")
    owner.dialog.get_by_text("Operator", exact=True).click()
    owner.screenshot("admin-add-user")
    owner.button("Add").click()
    expect(owner.heading("Hand this link over")).to_be_visible()
    owner.screenshot("admin-link")
    invitation = shown_once(owner).partition("#")[2]
    expect(owner.row("al@example.com")).to_contain_text("Has not joined")
    owner.screenshot("admin-users")

    al = visit(invitation, server=server, role=None)
    expect(al.field("E-mail")).to_have_value("al@example.com")
    al.screenshot("join")
    al.go("/account").button("Continue with Work").click()
    al.page.get_by_role("button", name="bo", exact=True).click()
    expect(al.page.get_by_role("alert")).to_contain_text("bo@example.com has not been added here")
    al.screenshot("sign-in-refused")
    al.button("Continue with Work").click()
    al.page.get_by_role("button", name="al", exact=True).click()
    expect(al.main).to_contain_text("Operator. Also approves")
    expect(al.sidebar.get_by_role("link", name="Admin")).to_have_count(0)
    assert al.page.evaluate("document.cookie") == ""
    expect(al.go(invitation).heading("This link no longer works")).to_be_visible()
    al.screenshot("link-used")

    owner.button("Actions for al@example.com").click()
    owner.button("Remove").click()
    owner.dialog.get_by_role("button", name="Remove").click()
    expect(owner.row("al@example.com")).to_have_count(0)
    expect(al.go("/apps").heading("Sign in")).to_be_visible()


def test_an_owner_changes_their_password_makes_a_key_and_hosts_another_company(host, visit, tmp_path):
    tab = visit("/account", server=host.start_other(tmp_path))
    tab.field("Current password").fill(PASSWORD)
    tab.field("New password").fill("seven quiet herons")
    tab.screenshot("account")
    tab.button("Change the password").click()
    expect(tab.toasts).to_contain_text("Changed your password.")
    tab.page.locator(".sidebar-user").click()
    tab.button("Sign out").click()
    expect(tab.heading("Sign in")).to_be_visible()
    tab.screenshot("sign-in")
    sign_in(tab.go("/admin/keys"), "owner@example.com", PASSWORD)
    expect(tab.page.get_by_role("alert")).to_contain_text("is wrong")
    sign_in(tab, "owner@example.com", "seven quiet herons")

    expect(tab.heading("No keys yet")).to_be_visible()
    tab.screenshot("admin-no-keys")
    tab.button("New key").click()
    tab.field("Name").fill("Website")
    tab.screenshot("admin-new-key")
    tab.button("Make the key").click()
    expect(tab.row("Website")).to_contain_text(f"{shown_once(tab)[-4:]}readtalk")
    tab.assert_accessible()
    tab.screenshot("admin-keys")
    tab.button("Revoke Website").click()
    tab.button("Revoke").click()
    expect(tab.heading("No keys yet")).to_be_visible()

    tab.button("Host another company").click()
    tab.field("Title").fill("Acme Ltd")
    tab.field("Its first admin's e-mail").fill("admin@acme.example")
    tab.screenshot("admin-new-company")
    tab.button("Make the company").click()
    acme, _, link = shown_once(tab).partition("/console/#")
    expect(tab.row("Acme Ltd")).to_contain_text("/help/c/acme-ltd")
    tab.screenshot("admin-companies")

    admin = visit(link, server=acme, role=None)
    expect(admin.heading("Join Acme Ltd")).to_be_visible()
    admin.field("Password").fill(PASSWORD)
    admin.button("Join").click()
    admin.sidebar.get_by_role("link", name="Admin").click()
    expect(admin.page.get_by_role("row")).to_contain_text(["User", "admin@acme.example"])
    expect(admin.page.get_by_role("tab", name="Companies")).to_have_count(0)

    tab.link("Acme Ltd").click()
    tab.page.wait_for_url(f"{acme}/console/#/apps")
    tab.sidebar.get_by_role("link", name="Admin").click()
    expect(tab.row("admin@acme.example")).to_be_visible()
    tab.page.get_by_role("tab", name="Companies").click()
    tab.button("Actions for Acme Ltd").click()
    tab.button("Delete").click()
    tab.field("Type acme-ltd to confirm").fill("acme-ltd")
    tab.button("Delete").click()
    tab.page.wait_for_url(f"{tab.server}/console/#/apps")
