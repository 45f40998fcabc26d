"""What the benchmark breaks: a small disk, a PostgreSQL on it, and servers."""

import asyncio
import contextlib
import errno
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import aiohttp

from bench.errors import BenchError
from bench.process import free_ports

_DISK_MB = 400
_INSIDE = "ANTIPHON_BENCH_NAMESPACE"
# Most of a server's start is importing, so each is forked from a process that has done that and nothing else.
_forks = multiprocessing.get_context("forkserver")
_IMPORTED = ["antiphon.server.cli.serving", "alembic.command", "dbos", "openai", "psycopg", __name__]


def enter_own_mount_namespace() -> None:
    """Start this program again in one, unless it is there."""
    if _INSIDE not in os.environ:
        as_self = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
        os.execvpe("unshare", ["unshare", "--mount", *as_self, *sys.orig_argv], os.environ | {_INSIDE: "1"})


class Disk:
    def __init__(self, path: Path) -> None:
        self.path, self._filler = path, path / "filler"

    @contextlib.contextmanager
    def mounted(self) -> Iterator[None]:
        self.path.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={_DISK_MB}m", "tmpfs", self.path], check=True)
        try:
            yield
        finally:
            subprocess.run(["umount", "--lazy", self.path], check=True)

    def fill(self) -> None:
        with self._filler.open("ab", buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(2**20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def free(self) -> None:
        self._filler.unlink()


class PostgreSql:
    """Its data is on the disk, and its socket and its log are not."""

    def __init__(self, disk: Disk, folder: Path) -> None:
        if not (initdb := shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default="")):
            raise BenchError("PostgreSQL is not installed.")
        self._programs, self._data, self._folder = Path(initdb).resolve().parent, disk.path / "data", folder
        self._user = None if os.geteuid() else "postgres"  # It refuses to run as root.
        self.url = f"postgresql://bench@/postgres?host={folder}"

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        self._folder.mkdir()
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--auth=trust", "--username=bench", "--encoding=UTF8", "--no-locale", "--wal-segsize=1")
        self._start("start")
        try:
            yield
        finally:
            self._run("pg_ctl", "stop", "--mode=immediate", check=False)

    def restart(self, mode: str) -> None:
        self._start("restart", f"--mode={mode}")

    def revive(self) -> None:
        """It shuts down when a full disk has stopped it from writing its log, and then from recovering."""
        while subprocess.run([self._programs / "pg_isready", "-q", "-d", self.url], check=False).returncode:
            if self._run("pg_ctl", "status", check=False):
                self._start("start")
            time.sleep(0.2)

    def _start(self, *how: str) -> None:
        options = f"-k {self._folder} -c listen_addresses= -c shared_buffers=32MB -c max_wal_size=32MB"
        self._run("pg_ctl", *how, "--log=log", f"--options={options}")

    def _run(self, program: str, *arguments: str, check: bool = True) -> int:
        command = [str(self._programs / program), "-D", str(self._data), *arguments]
        done = subprocess.run(command, user=self._user, cwd=self._folder, check=check, stdout=subprocess.DEVNULL)
        return done.returncode


class Node:
    """`antiphon serve`, always on the same port."""

    def __init__(self, name: str, folder: Path, arguments: Sequence[str], variables: Mapping[str, str]) -> None:
        self.name, [port] = name, free_ports(1)
        self.root, self.log = f"http://127.0.0.1:{port}", folder / f"{name}.log"
        self._given = self.log, ["serve", *arguments, f"--port={port}"], {**variables, "NODE": name}
        _forks.set_forkserver_preload(_IMPORTED)

    def start(self) -> None:
        self._process = _forks.Process(target=_serve, args=self._given)
        self._process.start()

    async def kill(self) -> None:
        self._process.kill()
        await asyncio.to_thread(self._process.join)

    @contextlib.contextmanager
    def frozen(self, *, with_children: bool) -> Iterator[None]:
        own = self._process.pid
        assert own
        listed = (path.read_text().split() for path in Path(f"/proc/{own}/task").glob("*/children"))
        pids = [own, *(int(pid) for each in listed for pid in each if with_children)]
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            for pid in pids:
                os.kill(pid, signal.SIGCONT)

    async def ready(self, http: aiohttp.ClientSession) -> None:
        while self._process.is_alive():
            with contextlib.suppress(aiohttp.ClientError):
                async with http.get(f"{self.root}/readyz") as response:
                    if response.ok:
                        return
            await asyncio.sleep(0.2)
        raise BenchError(f"{self.name} exited with status {self._process.exitcode}")


def _serve(log: Path, arguments: list[str], variables: Mapping[str, str]) -> None:
    from antiphon.server.cli import main

    os.chdir(log.parent)
    os.environ.update(variables)
    with log.open("ab") as output:
        for descriptor in (1, 2):
            os.dup2(output.fileno(), descriptor)
    main(arguments, prog_name="antiphon")
