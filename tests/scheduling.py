"""A pytest plugin that shares the tests out among xdist's processes so that both cores are busy to the end."""

import contextlib
import fcntl
import gc
import os
from pathlib import Path
from unittest import mock

import pytest
from xdist.scheduler import LoadFileScheduling

# llama.cpp gives way to all other work, and its threads wait for each other: on busy cores it hardly moves.
ALONE = "tests/agents/models/test_local"
# If another program takes a core all the same, those threads would spend most of the other one spinning.
BRIEF_SPINNING = {"GOMP_SPINCOUNT": "3000"}
# Each of these stays in one process, or every process would start a Chromium and a server of its own.
BROWSERS = ("tests/browser/", "tests/console/")
# These begin first, in this order, and the short files fill the gaps at the end. List a file that takes over 15 s.
LONGEST = (
    ALONE,
    *BROWSERS,
    "tests/test_install.py",
    "tests/sip/",
    "tests/voice/test_real_speech.py",
    "tests/agents/tools/test_mcp.py",
    "tests/agents/tools/test_restarts.py",
    "tests/server/test_cli.py",
    "tests/server/test_chat.py",
    "tests/nodes/",
    "tests/background/",
    "tests/messengers/",
    "tests/channels/test_websocket_audio.py",
    "tests/agents/tools/test_untrusted.py",
    "tests/agents/test_weights.py",
    "tests/bench/test_faults.py",
    "tests/channels/test_twilio",
    "tests/server/test_templates.py",
    "tests/voice/test_whisper.py",
    "tests/voice/test_echo.py",
)


class Scheduling(LoadFileScheduling):
    def _split_scope(self, nodeid):
        return next((group for group in (ALONE, *BROWSERS) if nodeid.startswith(group)), super()._split_scope(nodeid))


class Turns:
    """Keeps the other processes between tests while one runs those that need the cores to themselves."""

    def __init__(self, folder):
        self._folder, self._held, self._alone = folder, contextlib.ExitStack(), False

    def _lock(self, name, kind):
        file = (self._folder / name).open("a")
        fcntl.flock(file, kind)
        return file

    # Outermost, so that the wait does not count towards a test's timeout.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item, nextitem):
        if not self._alone:
            self._alone = item.nodeid.startswith(ALONE)
            with self._lock("queue.lock", fcntl.LOCK_EX):  # Or shared locks could overlap for ever.
                self._held.enter_context(self._lock("cores.lock", fcntl.LOCK_EX if self._alone else fcntl.LOCK_SH))
            if self._alone:
                self._held.enter_context(mock.patch.dict(os.environ, BRIEF_SPINNING))
        try:
            return (yield)
        finally:
            self._alone = self._alone and nextitem is not None and nextitem.nodeid.startswith(ALONE)
            if not self._alone:
                self._held.close()


def pytest_configure(config):
    gc.set_threshold(10_000)  # As the `antiphon` command does.
    config.option.loadscopereorder = False  # It would put the files with the most tests first, which are the quickest.
    if hasattr(config, "workerinput"):
        config.pluginmanager.register(Turns(Path(config.option.basetemp).parent))


def pytest_xdist_make_scheduler(config, log):
    return Scheduling(config, log) if config.option.dist == "loadfile" else None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    def rank(item):
        return next((index for index, start in enumerate(LONGEST) if item.nodeid.startswith(start)), len(LONGEST))

    if hasattr(config, "workerinput"):
        items.sort(key=rank)


def pytest_collection_finish():
    """Every full collection of garbage would otherwise walk all that the tests import, and stall a call meanwhile."""
    gc.collect()
    gc.freeze()
