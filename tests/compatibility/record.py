"""Adds a release's fixtures: `python -m tests.compatibility.record NAME [CHECKOUT]`. See docs/development.md."""

import asyncio
import contextlib
import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import aiohttp

from bench.carrier import dial
from bench.process import free_ports, serving
from tests.compatibility import script
from tests.compatibility.client import Client
from tests.compatibility.outside import Outside
from tests.postgresql import new_database, postgresql
from tests.programs import require

HERE = Path(__file__).parent


def record(name, checkout=HERE.parents[1]):
    if (release := HERE / "releases" / name).exists():
        sys.exit(f"{release} is there already, and a fixture is never made again.")
    environment = os.environ | {"PYTHONPATH": str(Path(checkout).absolute())}
    names = json.loads(subprocess.check_output([sys.executable, HERE / "surface.py"], env=environment))
    files = {}
    with tempfile.TemporaryDirectory() as folder, postgresql() as cluster:
        for kind, db in {
            "sqlite": f"sqlite:///{folder}/antiphon.db",
            "postgresql": new_database(cluster, empty=True),
        }.items():
            kept = asyncio.run(fill(db, Path(folder), environment, has_console="console" in names["server"]))
            # A confirmation waits for a year at most, and a fixture has to last longer.
            expiry = date.fromisoformat(kept["day"]) + timedelta(365)
            for ending, text in {"sql": dump(db), "json": by_line(kept)}.items():
                files[f"{kind}.{ending}"] = text.replace(str(expiry), str(expiry + timedelta(36_500)))
    release.mkdir(parents=True)
    for file, text in files.items():
        (release / file).write_text(text)
    for group, earlier in json.loads((HERE / "names.json").read_text()).items():
        names[group] = sorted({*names.get(group, ()), *earlier})
    (HERE / "names.json").write_text(by_line(dict(sorted(names.items()))))


async def fill(db, folder, environment, has_console):
    """Returns what the script needs in order to carry on. The first release had no console, messengers or draining."""
    apps = ["shop", "errands", *["bot"] * has_console]
    later = {"console": script.OPENED, "drain_s": 0} if has_console else {}
    (folder / "server.yaml").write_text(json.dumps({"limits": {"runs": 1}} | later))
    root = f"http://127.0.0.1:{(port := free_ports(1)[0])}"
    command = [sys.executable, "-m", "antiphon", "serve", *(HERE / f"apps/{app}.yaml" for app in (*apps, "line"))]
    command += ["--port", str(port), "--public-url", root, "--db", db, "--config", "server.yaml"]
    async with (
        asyncio.timeout(300),
        Outside().serving() as outside,
        serving(command, environment | outside.variables, folder, f"{root}/readyz") as server,
        aiohttp.ClientSession() as http,
    ):
        client = Client(http, root, outside.variables["ANTIPHON_API_KEY"])
        kept = {"apps": apps} | await script.begin_conversations(client) | {"input_tokens": outside.input_tokens}
        await telephone(client)
        if has_console:
            kept["chat"] = await script.begin_chat(client, outside)
            kept["console"] = await script.begin_console(client, re.search("#/link/.*", server.log.read_text())[0])
        sessions = [each["id"] for each in (await client.api("GET", "/sessions"))["sessions"]]
        kept["transcripts"] = {each: await client.api("GET", f"/sessions/{each}") for each in sessions}
        return kept | {"runs": await script.begin_runs(client, outside)}


async def telephone(client):
    async with dial(f"{client.root}/apps/line/twilio/voice") as line:
        page = await client.until("/sessions?app=line", lambda page: page["sessions"])
        session = f"/sessions/{page['sessions'][0]['id']}"
        for key in "12#":
            await line.send("dtmf", dtmf={"track": "inbound_track", "digit": key})
        await client.until(session, lambda transcript: any(each["type"] == "agent" for each in transcript["events"]))
    await client.until(session, lambda transcript: transcript["ended"])


def dump(db):
    if db.startswith("sqlite"):
        with contextlib.closing(sqlite3.connect(db.removeprefix("sqlite:///"))) as connection:
            statements = list(connection.iterdump())
    else:
        command = [require("pg_dump"), "--inserts", "--no-owner", "--no-comments", db]
        text = re.sub(r"^(--|\\(un)?restrict).*\n", "", subprocess.check_output(command, text=True), flags=re.M)
        statements = re.split(r"(?<=;)\n+(?=[A-Z])", text.strip())
    is_table = re.compile("(CREATE|ALTER) TABLE").match
    return "".join(
        f"{' '.join(each.split()) if is_table(each) and '--' not in each else each}\n" for each in statements
    )


def by_line(groups):
    lines = (f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in groups.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    record(*sys.argv[1:])
