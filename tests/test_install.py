"""Antiphon installs whole into a clean environment, and its command then holds a conversation."""

import asyncio
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import aiohttp
import pytest
from yarl import URL

from bench.process import free_ports, serving
from bench.scripted_llm import Reply, ScriptedLLM, text_of
from tests.programs import require, unavailable

# With an empty cache, these download every dependency.
pytestmark = pytest.mark.timeout(900)

CHECKOUT = Path(__file__).parents[1]
CONSTRAINTS = CHECKOUT / "constraints.txt"
OUTSIDE = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
APP = """\
name: shop
models:
  default: {base_url: "${MODEL_URL}", model: scripted}
agents:
  clerk: {goal: Repeat what the customer says}
"""


def test_the_sdist_has_all_that_a_wheel_is_built_from(tmp_path):
    uv("build", "--sdist", CHECKOUT, "--out-dir", "dist", "--build-constraints", CONSTRAINTS, folder=tmp_path)

    with tarfile.open(next(tmp_path.glob("dist/*.tar.gz"))) as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()}
    assert set(git("ls-files", "antiphon", "web", "hatch_build.py", "README.md").splitlines()) <= packed


def test_the_git_url_gives_a_whole_wheel_without_node_which_holds_a_conversation(tmp_path):
    requirement = f"antiphon @ git+{CHECKOUT.as_uri()}@{git('rev-parse', 'HEAD')}"

    command = install(requirement, tmp_path, PATH=path_without_node(tmp_path / "programs"))

    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    committed = git("ls-tree", "-r", "--name-only", "HEAD", "antiphon").splitlines()
    assert [name for name in committed if not (packages / name).exists()] == []
    assert asyncio.run(converse(command, tmp_path, "Hello")) == "You said: Hello"


def git(*arguments):
    if not (CHECKOUT / ".git").exists():
        unavailable("this copy of the source is not a git checkout")
    return subprocess.check_output([require("git"), *arguments], cwd=CHECKOUT, text=True).strip()


def uv(*arguments, folder, **variables):
    subprocess.run(
        [require("uv", CHECKOUT / ".tools/bin"), *arguments], cwd=folder, env=OUTSIDE | variables, check=True
    )


def install(requirement, folder, **variables):
    """Returns the `antiphon` command of a new environment."""
    uv("venv", "--python", sys.executable, "venv", folder=folder)
    pins = ["--constraints", CONSTRAINTS, "--build-constraints", CONSTRAINTS]
    uv("pip", "install", "--python", "venv", *pins, requirement, folder=folder, **variables)
    return folder / "venv/bin/antiphon"


def path_without_node(folder):
    """Node shares its folder with git and the shell, so everything else on the PATH is linked into a new one."""
    folder.mkdir()
    programs = {program.name: program for entry in reversed(os.get_exec_path()) for program in Path(entry).glob("*")}
    for name in programs.keys() - {"node", "nodejs", "npm", "npx"}:
        (folder / name).symlink_to(programs[name].absolute())
    return str(folder)


async def converse(command, folder, message):
    """Serves an app with the installed command, loads its page, and returns the answer to `message`."""
    port, model_port = free_ports(2)
    (folder / "shop.yaml").write_text(APP)
    model = ScriptedLLM(lambda request: Reply(f"You said: {text_of(request['messages'][-1])}", first_token_s=0))
    variables = OUTSIDE | {"MODEL_URL": f"http://127.0.0.1:{model_port}/v1"}
    page = URL(f"http://127.0.0.1:{port}/apps/shop/")
    async with (
        model.serving(model_port),
        serving([command, "serve", "shop.yaml", "--port", str(port)], variables, folder, str(page.with_path("readyz"))),
        aiohttp.ClientSession(raise_for_status=True) as http,
    ):
        assets = re.findall(r'"\./(assets/[^"]+)"', await (await http.get(page)).text())
        types = {(await http.get(page / asset)).content_type for asset in assets}
        assert {"css", "javascript"} <= {each.partition("/")[2] for each in types}
        for name in ("widget", "client"):
            script = await http.get(page.with_path(f"{name}.js"))
            assert script.headers["Content-Encoding"] == "gzip"
            [voice] = re.findall(r"assets/voice-[\w-]+\.js", await script.text())
            assert "getUserMedia" in await (await http.get(page.with_path(voice))).text()
            assert "export interface" in await (await http.get(page.with_path(f"{name}.d.ts"))).text()
        [figures] = re.findall(r"assets/figures-[\w-]+\.js", await (await http.get(page.with_path("widget.js"))).text())
        chunks = re.findall(
            r"\./((?:chart|diagram)-[\w-]+\.js)", await (await http.get(page.with_path(figures))).text()
        )
        assert [(await http.get(page.with_path(f"assets/{name}"))).status for name in set(chunks)] == [200, 200]
        assert "Permission is hereby granted" in await (await http.get(page.with_path("assets/licences.txt"))).text()

        async with http.ws_connect(page / "ws") as socket:
            await socket.send_json({"type": "hello"})
            await socket.send_json({"type": "message", "id": "1", "text": message})
            while (frame := await socket.receive_json(timeout=60))["type"] != "agent":
                assert frame["type"] != "error", frame
            return frame["text"]
