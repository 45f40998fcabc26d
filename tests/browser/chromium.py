"""Starts Chromium in a private network."""

import contextlib
import shlex

from playwright.sync_api import expect, sync_playwright

from tests.programs import require

expect.set_options(timeout=30_000)

# Each new profile would load two pages for the pop-ups of an address bar that nobody sees. Chromium reads only the
# last --disable-features, so they are added to Playwright's.
LAUNCHER = """#!/bin/sh
for flag; do
    shift
    case "$flag" in --disable-features=*) flag="$flag,WebUIOmniboxPopup,WebUIOmniboxAimPopup" ;; esac
    set -- "$@" "$flag"
done
exec {command} "$@"
"""


@contextlib.contextmanager
def launched(network, folder):
    """It cannot outlast a package of tests, since Playwright keeps the thread's event loop."""
    (program := folder / "chromium").write_text(LAUNCHER.format(command=shlex.join([*network, require("chromium")])))
    program.chmod(0o755)
    flags = ["--use-fake-device-for-media-stream", "--deny-permission-prompts"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=flags) as browser:
        yield browser
