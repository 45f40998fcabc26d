"""A contestant is waited for, and leaves nothing running."""

import asyncio
import os
import sys

import pytest
from filelock import FileLock

from bench.errors import BenchError
from bench.process import free_ports, serving

# The child ignores SIGTERM, and holds a lock that only its death gives back.
STUBBORN = """
import fcntl, http.server, os, signal, sys, time
lock = open("lock", "w")
fcntl.flock(lock, fcntl.LOCK_EX)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if os.fork() == 0:
    time.sleep(120)
    sys.exit()
signal.signal(signal.SIGTERM, signal.SIG_DFL)
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), http.server.SimpleHTTPRequestHandler).serve_forever()
"""


def server(code, folder):
    [port] = free_ports(1)
    return serving([sys.executable, "-c", code, str(port)], os.environ, folder, f"http://127.0.0.1:{port}/")


async def test_cancelling_stops_the_server_and_its_children(tmp_path):
    lock = FileLock(tmp_path / "lock", thread_local=False)
    with pytest.raises(TimeoutError):  # noqa: PT012
        async with asyncio.timeout(None) as scope, server(STUBBORN, tmp_path):
            assert not await asyncio.to_thread(is_free, lock, 0)
            scope.reschedule(0)
            await asyncio.Event().wait()
    assert await asyncio.to_thread(is_free, lock, 60)


def is_free(lock, wait_s):
    try:
        with lock.acquire(timeout=wait_s):
            return True
    except TimeoutError:
        return False


async def test_a_server_that_dies_is_reported_with_its_log(tmp_path):
    with pytest.raises(BenchError, match=r"status 1 before it was ready\s+no voice"):
        async with server("raise SystemExit('no voice')", tmp_path):
            pass
