"""A PostgreSQL server of the tests' own, on a Unix socket."""

import contextlib
import functools
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from antiphon.server.database.engine import open_engine, parse_url
from tests.programs import require


@contextlib.contextmanager
def postgresql():
    """Yields the URL of a database, without its name."""
    programs = (
        Path(require("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))).resolve().parent
    )
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "--log=log", f"--options=-k {folder} -c listen_addresses= -c fsync=off")
        try:
            yield f"postgresql://test@/{{}}?host={folder}"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def new_database(cluster, *, empty=False):
    """Unless it is to be `empty`, a copy of one that has been migrated."""
    return _create(cluster, f"test_{uuid.uuid4().hex}", "template1" if empty else _migrated(cluster))


@functools.cache
def _migrated(cluster):
    open_engine(parse_url(_create(cluster, "migrated", "template1"))).dispose()
    return "migrated"


def _create(cluster, name, template):
    with psycopg.connect(cluster.format("postgres"), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return cluster.format(name)
