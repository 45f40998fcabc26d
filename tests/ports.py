"""Finds a port for what has to be told its port some time before it listens."""

import contextlib
import itertools
import os
import random
import socket

# Below SIP's ports for audio and those that the system picks, so that nothing takes one meanwhile. Each of xdist's
# processes has its own, and begins anywhere among them in case another run is going on.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_OWN = range(10_000 + 4 * _WORKER, 19_996, 4 * int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
_ports = itertools.islice(itertools.cycle(_OWN), random.randrange(len(_OWN)), None)


def free_port():
    """For UDP and TCP, with the next one free too."""
    while True:
        port = next(_ports)
        with contextlib.ExitStack() as held, contextlib.suppress(OSError):
            for kind, offset in itertools.product((socket.SOCK_DGRAM, socket.SOCK_STREAM), (0, 1)):
                held.enter_context(socket.socket(type=kind)).bind(("127.0.0.1", port + offset))
            return port
