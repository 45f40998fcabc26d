"""MinIO on loopback, and a way to it that a test can cut."""

import asyncio
import contextlib
import http.client
import subprocess
import time
import uuid
from pathlib import Path

from bench.process import free_ports
from tests.programs import require

KEYS = {"access_key_id": "test-key", "secret_access_key": "test-secret"}


@contextlib.contextmanager
def minio(folder):
    """Yields its port. It has the bucket `calls`, and looks for no update."""
    program, [port] = require("minio", Path(__file__).parent.parent / ".tools/minio/bin"), free_ports(1)
    variables = dict(zip(("MINIO_ROOT_USER", "MINIO_ROOT_PASSWORD"), KEYS.values(), strict=True))
    variables |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CI_CD": "on", "HOME": str(folder)}
    command = [program, "server", "--quiet", "--address", f"127.0.0.1:{port}", folder / "data"]
    with subprocess.Popen(command, env=variables) as process:
        try:
            while not _is_ready(port):
                assert process.poll() is None
                time.sleep(0.05)
            (folder / "data" / "calls").mkdir()
            yield port
        finally:
            process.kill()


def _is_ready(port):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as probe, contextlib.suppress(OSError):
        probe.request("GET", "/minio/health/cluster")
        return probe.getresponse().status == 200


class S3:
    """A prefix of the test's own. Each object is a folder under `root`."""

    def __init__(self, folder, port):
        self._prefix, self._minio, self._port, self._carried = f"antiphon/{uuid.uuid4().hex}", port, 0, set()
        self.root = folder / "data" / "calls" / self._prefix

    @property
    def settings(self):
        return {"bucket": "calls", "prefix": self._prefix, "endpoint": f"http://127.0.0.1:{self._port}"} | KEYS

    async def connect(self):
        self._listener = await asyncio.start_server(self._accept, "127.0.0.1", self._port)
        self._port = self._listener.sockets[0].getsockname()[1]

    async def cut(self):
        self._listener.close()
        for task in self._carried:
            task.cancel()
        await asyncio.gather(*self._carried, return_exceptions=True)

    def _accept(self, reader, writer):
        async def carry():
            with contextlib.closing(writer):
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._minio)
                await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

        self._carried.add(asyncio.create_task(carry()))


async def _copy(reader, writer):
    with contextlib.closing(writer):
        while data := await reader.read(65536):
            writer.write(data)
