"""The manual's commands are ones that the real command line takes, and its requests ones that the real API has."""

import asyncio
import importlib.util
import itertools
import json
import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import click
import jsonschema
import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from yarl import URL

from antiphon import Server
from antiphon.server.cli import main
from antiphon.testing import ScriptedModel
from bench import options
from tests.apps import shop
from tests.docs.manual import ROOT, blocks, for_each, quoted
from tests.programs import require

# Other people's programs, whose arguments only they could check.
FOREIGN = ("cd", "createdb", "docker", "pg_dump", "pg_restore", "sqlite3")
METHODS = "GET|POST|PUT|PATCH|DELETE"
[API_EXAMPLE] = blocks("sh", page="api.md")
API_FUNCTION = API_EXAMPLE.text.splitlines()[0]


@pytest.fixture(scope="module")
def served():
    """The OpenAPI document, and every route's method and path."""

    async def ask():
        async with Server([], db="sqlite://") as server:
            server.mount(app := web.Application())
            async with TestClient(TestServer(app)) as http:
                document = await (await http.get("/api/v1/openapi.json")).json()
        return document, {(each.method, each.resource.canonical) for each in app.router.routes() if each.method != "*"}

    return asyncio.run(ask())


def parse(arguments):
    """Raises as the command would, and runs nothing."""
    name, command, rest = main.resolve_command(click.Context(main), arguments)
    command.make_context(name, rest)


def check_request(arguments, document):
    """Returns the schema of its answer."""
    [url] = [URL(each) for each in arguments if "://" in each and " " not in each]
    given = dict(itertools.pairwise(arguments))
    method = given.get("-X", "POST" if given.keys() & {"--json", "--data-binary"} else "GET").lower()
    path = url.path.removeprefix("/api/v1")
    [operation] = [
        methods[method]
        for template, methods in document["paths"].items()
        if method in methods and re.fullmatch(re.sub("{.*?}", "[^/]+", template), path)
    ]
    sent = {*url.query, *(each.partition(":")[0] for each in arguments)}
    parameters = [each for each in operation["parameters"] if each["in"] != "path"]
    assert set(url.query) <= {each["name"] for each in parameters}
    assert {each["name"] for each in parameters if each["required"]} <= sent
    assert "Authorization" in sent or not operation["security"]
    if "--json" in given:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        jsonschema.validate(json.loads(given["--json"]), schema | {"components": document["components"]})
    answer = next(iter(operation["responses"].values()))["content"]["application/json"]["schema"]
    return document["components"]["schemas"][answer["$ref"].rpartition("/")[2]]


def fields_in(answer):
    """The outermost keys of an answer that has been shortened with ellipses."""
    inner = answer.strip()[1:-1]
    while inner != (inner := re.sub(r"\{[^{}]*\}", "", inner)):
        pass
    return set(re.findall(r'"(\w+)":', inner))


def commands_in(block):
    """Each command's words, as a shell would give them, with the lines that are shown as its output."""
    lines = block.text.replace("\\\n", " ").replace(API_FUNCTION, "").splitlines()
    if block.kind == "console":
        lines = [line[2:] if line.startswith("$ ") else f"# {line}" for line in lines]
    found, variables = [], {}
    for line in lines:
        words = shlex.split(re.sub(r"\$(\w+)", lambda name: variables.get(name[1], name[1]), line), comments=True)
        while words and re.match(r"\w+=", words[0]):
            variables.update([words.pop(0).split("=", 1)])
        if line.startswith("# ") and found:
            found[-1][1].append(line[2:])
        elif words:
            found.append((words, []))
    return found


@for_each(blocks("sh", "console"))
def test_a_command_is_one_that_its_program_takes(block, served):
    for words, output in commands_in(block):
        match [words[0].removeprefix(".venv/bin/"), *words[1:]]:
            case ["antiphon", *arguments]:
                parse(arguments)
            case ["docker", "run", *arguments] | ["docker", "compose", "exec", *arguments]:
                parse(arguments[arguments.index("antiphon") + 1 :])
            case ["api", path, *arguments]:
                answer = check_request([f"http://host{path}", "-H", "Authorization:", *arguments], served[0])
                assert {field for line in output for field in fields_in(line)} <= answer["properties"].keys()
            case ["curl", *arguments] if any("/api/v1/" in each for each in arguments):
                check_request(arguments, served[0])
            case ["curl", *arguments]:
                assert [("GET", URL(each).path) in served[1] for each in arguments if "://" in each] == [True]
            case ["make", target, *arguments]:
                assert f"\n{target}:" in (ROOT / "Makefile").read_text()
                if target == "bench" and arguments:
                    options.parse(shlex.split(arguments[0].removeprefix("ARGS=")))
            case ["python" | "python3", "-m", module, *_]:
                assert importlib.util.find_spec(module)
            case ["pip", "install", requirement]:
                extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
                assert set(re.findall(r"\[(\w+)\]", requirement)) <= extras.keys()
            case ["pytest", path, *_]:
                assert (ROOT / path).exists()
            case ["npm", "--prefix", folder, "run", script]:
                assert script in json.loads((ROOT / folder / "package.json").read_text())["scripts"]
            case [program, *_]:
                assert program in FOREIGN, f"Nothing checks `{program}`."


def test_the_commands_and_flags_within_sentences_exist():
    mentions = [(page, code.split()[1:]) for page, code in quoted() if code.startswith("antiphon ")]

    def exists(name, *words):
        flags = {flag for each in getattr(main.commands.get(name), "params", ()) for flag in each.opts}
        return name in main.commands and {word for word in words if word.startswith("--")} <= flags

    assert [(page, words) for page, words in mentions if not exists(*words)] == []


def test_the_requests_within_sentences_and_tables_exist(served):
    def exists(method, path):
        """A page may leave out a path's beginning, and give an example where the route has a parameter."""
        parts = re.sub(r"\?.*|…", "", path).strip("/").split("/")
        return any(
            method == own
            and len(ends := route.split("/")[-len(parts) :]) == len(parts)
            and any(end == part for end, part in zip(ends, parts, strict=True))
            and all(end == part or end.startswith("{") for end, part in zip(ends, parts, strict=True))
            for own, route in served[1]
        )

    requests = [(page, *code.split()) for page, code in quoted() if re.fullmatch(rf"({METHODS}) \S+", code)]
    sent_to_providers = {"/audio/speech", "/audio/transcriptions", "/models/antiphon-ping"}

    assert [each for each in requests if each[2] not in sent_to_providers and not exists(*each[1:])] == []


async def test_the_apis_first_example_holds_a_conversation(serve):
    running = await serve(shop(ScriptedModel("Until six."), greeting="Hello, how can I help?"), api_key="the key")
    opening, asking = [line for line in API_EXAMPLE.text.splitlines() if line.startswith("api ")]

    def run(line):
        script = f"{API_FUNCTION}\n{line}".replace("http://127.0.0.1:8080", running.root)
        variables = {"PATH": Path(require("curl")).parent, "ANTIPHON_API_KEY": "the key"}
        return json.loads(subprocess.check_output([require("sh"), "-c", script], env=variables))

    opened = await asyncio.to_thread(run, opening)
    reply = await asyncio.to_thread(run, asking.replace("5b1e…", opened["id"]))

    assert (opened["text"], reply["text"]) == ("Hello, how can I help?", "Until six.")
