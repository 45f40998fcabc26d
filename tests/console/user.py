"""The two ends that a test of the console holds: the server, and a user's tab."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.browser.visitor import AXE, CHECKOUT
from tests.console import host
from tests.programs import unavailable

URL = f"http://127.0.0.1:{host.PORT}{host.PREFIX}"
MODEL = {"base_url": f"http://127.0.0.1:{host.MODEL_PORT}/v1", "model": "scripted"}
TOOLS = f"http://127.0.0.1:{host.MODEL_PORT}/tools"
"""Any request to `TOOLS/NAME` is answered with its name and body."""

FETCH = """async ([url, options]) => {
    const response = await fetch(url, options);
    return [response.status, await response.text()];
}"""
PASSWORD = "plum lantern orchard"
JOIN = """async ([key, user, password]) => {
    const headers = { Authorization: `Bearer ${key}`, "Antiphon-Console": "1" };
    const post = (path, body) => fetch(`api/v1${path}`, { method: "POST", headers, body: JSON.stringify(body) });
    const { link } = await (await post("/users", user)).json();
    await (link ? post("/sign-in/link", { token: link.split("/").pop(), password })
                : post("/sign-in", { email: user.email, password }));
}"""


class Host:
    """The server's process. Only the browser shares its network, so `api` goes through a page."""

    def __init__(self, process, page):
        self._process, self._page, self._cookies = process, page, {}

    @staticmethod
    def start(inside, folder, app_files):
        command = [*inside, sys.executable, "-m", host.__name__, folder, *app_files]
        return subprocess.Popen(command, cwd=CHECKOUT, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def api(self, method, path, body=None, *, headers=None, status=None):
        """What the API answers to the server's key. A string is sent as it is. A refusal must be the given `status`."""
        sent = {"Authorization": f"Bearer {host.API_KEY}"} | (headers or {})
        text = body if body is None or isinstance(body, str) else json.dumps(body)
        options = {"method": method, "headers": sent, "body": text}
        got, answer = self._page.evaluate(FETCH, [f"{URL}/api/v1{path}", options])
        assert got == status if status else got < 300, answer
        return json.loads(answer) if answer.startswith(("{", "[")) else answer

    def cookies(self, role, server=URL):
        """Those of `ROLE@example.com`, who is added and follows their link the first time. `owner` is a role here."""
        if server != URL or role not in self._cookies:
            user = {"email": f"{role}@example.com", "role": role.replace("owner", "admin"), "owner": role == "owner"}
            with self._page.context.browser.new_context() as context:
                (page := context.new_page()).goto(f"{server}/healthz")
                page.evaluate(JOIN, [host.API_KEY, user, PASSWORD])
                if server != URL:
                    return context.cookies()
                self._cookies[role] = context.cookies()
        return self._cookies[role]

    def answers(self, cue, *answers):
        """An answer is text, or a dict of tools' names and arguments. The model gives the first whose tools it has."""
        self.order({cue: answers})

    def model_requests(self):
        return self.order("requests")

    def start_other(self, folder, *app_files):
        """Starts a second server in place of the last, with its database in that folder. `visit` takes its URL."""
        self.order(["other", str(folder), *map(str, app_files)])
        return f"http://127.0.0.1:{host.OTHER_PORT}{host.PREFIX}"

    def order(self, order):
        print(json.dumps(order), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


class Tab:
    def __init__(self, page, server=URL):
        self.page, self.server = page, server
        self.main = page.get_by_role("main")
        self.sidebar = page.get_by_role("navigation", name="Pages")
        self.dialog = page.get_by_role("dialog")
        self.toasts = page.locator(".toast")

    def go(self, place):
        self.page.goto(f"{self.server}/console/#{place}")
        return self

    def button(self, name):
        """Inside the dialog, if one is open."""
        return self._front().get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self._front().get_by_role("link", name=name, exact=True)

    def field(self, label):
        return self._front().get_by_label(label, exact=True)

    def heading(self, name):
        return self.page.get_by_role("heading", name=name, exact=True)

    def row(self, text):
        return self.page.get_by_role("row").filter(has_text=text)

    def _front(self):
        return self.page.locator("dialog[open], body:not(:has(dialog[open]))").last

    def assert_accessible(self):
        """No rule of axe-core's is broken, in either theme."""
        if not AXE.exists():
            unavailable("axe-core is not installed; `make setup` installs it")
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text())
        for theme, only in (("dark", {"runOnly": ["color-contrast"]}), ("light", {})):
            self.page.emulate_media(color_scheme=theme)
            options = {"preload": False, "resultTypes": ["violations"]} | only
            found = self.page.evaluate("options => axe.run(options)", options)["violations"]
            assert not found, [(each["id"], each["nodes"][0]["html"], each["help"]) for each in found]

    def screenshot(self, name):
        """Saves the page in both themes, if `SCREENSHOTS` names a folder."""
        if folder := os.environ.get("SCREENSHOTS"):
            for theme in ("dark", "light"):
                self.page.emulate_media(color_scheme=theme)
                self.page.screenshot(path=Path(folder, f"{name}-{theme}.png"), full_page=True)
