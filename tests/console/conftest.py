"""One server and one browser for all the console's tests, together in a private network.

Build the console first: `npm --prefix web run build:console`. The server is given each app file in `apps/`. Tests share
it, so each names its apps differently, and deletes what it makes. `SCREENSHOTS=FOLDER` keeps each `Tab.screenshot`.
"""

import contextlib
from pathlib import Path

import pytest

from tests.browser.chromium import launched
from tests.browser.network import private_network
from tests.console.user import URL, Host, Tab

REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", ({ violatedDirective, blockedURI }) =>
    reportError(new Error(`The policy's ${violatedDirective} refused ${blockedURI}`)))"""


@pytest.fixture(scope="package")
def network():
    with private_network() as inside:
        yield inside


@pytest.fixture(scope="package")
def host_process(network, tmp_path_factory):
    app_files = sorted(Path(__file__).with_name("apps").glob("*.yaml"))
    with Host.start(network, tmp_path_factory.mktemp("host"), app_files) as process:
        yield process


@pytest.fixture(scope="package")
def chromium(network, tmp_path_factory):
    with launched(network, tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture(scope="package")
def running_host(host_process, chromium):
    with chromium.new_context() as context:
        page = context.new_page()
        assert '"ready"\n' in iter(host_process.stdout.readline, ""), "The server did not start."
        page.goto(f"{URL}/healthz")
        yield Host(host_process, page)


@pytest.fixture
def host(running_host):
    running_host.order("forget")
    return running_host


@pytest.fixture
def visit(host, chromium):
    """`visit("/apps")` opens that page in a new profile, signed in as `ROLE@example.com`, or with no role not at all.

    `before(page)` runs ahead of loading. A page error, or a breach of the content security policy, fails the test.
    """
    errors = []
    with contextlib.ExitStack() as stack:

        def load(place="/", *, role="owner", before=None, server=URL, **profile):
            usual = {"viewport": {"width": 1360, "height": 850}, "reduced_motion": "reduce", "locale": "en-GB"}
            context = stack.enter_context(chromium.new_context(**usual | profile))
            context.add_cookies(host.cookies(role, server) if role else [])
            context.on("weberror", lambda failure: errors.append(failure.error))
            context.add_init_script(REPORT_VIOLATIONS)
            page = context.new_page()
            if before:
                before(page)
            return Tab(page, server).go(place)

        yield load
    assert errors == []
