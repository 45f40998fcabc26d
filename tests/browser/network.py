"""A private network with no way out, in which WebRTC's probes and the browser's own look-ups reach nobody."""

import contextlib
import subprocess
import sys

from tests.programs import require, unavailable

# WebRTC ignores loopback, so it is given one end of a pair of interfaces whose other end leads nowhere.
SET_UP = """
"$0" link set lo up
"$0" link add near type veth peer name far
"$0" address add 10.99.0.1/24 dev near
"$0" link set near up
"$0" link set far up
"$0" route add default dev near
echo ready
exec cat
"""


@contextlib.contextmanager
def private_network():
    """Yields the words to put before a command so that it runs in the network."""
    if sys.platform != "linux":
        unavailable("the browser tests need Linux's network namespaces")
    unshare, nsenter, ip = require("unshare"), require("nsenter"), require("ip", "/usr/sbin", "/sbin")
    # `cat` keeps the namespace alive until its input closes, which happens however this process ends.
    with subprocess.Popen(
        [unshare, "--map-root-user", "--net", "sh", "-ec", SET_UP, ip],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as holder:
        if (printed := holder.stdout.readline().strip()) != "ready":
            unavailable(f"a network namespace could not be made: {printed}")
        yield [nsenter, f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]
