"""The names that users' programs and files depend on, in groups. Run as a script, it prints them as JSON."""

import asyncio
import importlib
import inspect
import json
import re
from collections import defaultdict

from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from antiphon import App, Server
from antiphon.server.cases.definition import Cases
from antiphon.server.cli import main
from antiphon.server.config import ServerConfig


async def surface():
    async with Server([], db="sqlite://") as server:
        server.mount(app := web.Application())
        async with TestClient(TestServer(app)) as http:
            api, frames = [await (await http.get(f"/api/v1/{name}.json")).json() for name in ("openapi", "protocol")]
    groups = defaultdict(set)
    for route in app.router.routes():
        if not (path := route.resource.canonical).startswith(("/c/", "/api/v1/{")) and route.method != "HEAD":
            groups[f"route {_unnamed(path)}"].add(route.method)
    models = {"app": App, "server": ServerConfig, "cases": Cases}
    files = {file: model.model_json_schema() for file, model in models.items()}
    for group, name in (
        *_exports(),
        *_flags(),
        *(each for file, schema in files.items() for each in _keys(schema, schema, file)),
        *_frames(frames),
        *_operations(api),
    ):
        groups[group].add(name)
    return dict(groups)


def _unnamed(path):
    return re.sub(r"\{.*?\}", "*", path)


def _exports():
    for module in map(importlib.import_module, ("antiphon", "antiphon.client", "antiphon.testing")):
        for name in module.__all__:
            yield f"python {module.__name__}", name
            exported = getattr(module, name)
            members = vars(exported) if inspect.isclass(exported) else {"__call__": exported}
            for member, value in members.items() if not hasattr(exported, "model_fields") else ():
                if not member.startswith("_"):
                    yield f"python {name}", member
                if inspect.isfunction(value) and (member in ("__init__", "__call__") or not member.startswith("_")):
                    parameters = inspect.signature(value).parameters.keys() - {"self"}
                    yield from ((f"python {name}.{member}()", each) for each in parameters)


def _flags():
    for name, command in main.commands.items():
        yield "commands", name
        for flag in command.params:
            words = [*flag.opts, flag.envvar] if flag.param_type_name == "option" else []
            yield from ((f"command {name}", word) for word in words if word)


def _keys(schema, root, place, within=()):
    """Each key and each choice of a value, by its path. `*` is a name or an index."""
    if (reference := schema.get("$ref")) and reference not in within:
        target = root
        for part in reference.split("/")[1:]:
            target = target[part]
        yield from _keys(target, root, place, (*within, reference))
    for each in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from _keys(each, root, place, within)
    for each in (schema.get("items"), schema.get("additionalProperties")):
        yield from _keys(each, root, f"{place}.*", within) if isinstance(each, dict) else ()
    yield from ((f"{place} =", str(choice)) for choice in schema.get("enum", ()))
    yield from ((place, key) for key in schema.get("propertyNames", {}).get("enum", ()))
    for key, each in schema.get("properties", {}).items():
        yield place, key
        yield from _keys(each, root, f"{place}.{key}", within)


def _frames(schema):
    for side in ("ClientFrame", "ServerFrame"):
        for kind, reference in schema["$defs"][side]["discriminator"]["mapping"].items():
            yield from _keys({"$ref": reference}, schema, f"{side} {kind}")


def _operations(document):
    """The frames within an answer are left to `_frames`, and so only two levels of it are listed."""
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            name = f"{method.upper()} {_unnamed(path)}"
            yield from ((f"{name} asks", each["name"]) for each in operation["parameters"] if each["in"] != "path")
            answers = {status: each for status, each in operation["responses"].items() if status != "default"}
            for part, body in ({"takes": operation.get("requestBody", {})} | answers).items():
                schema = body.get("content", {}).get("application/json", {}).get("schema", {})
                keys = _keys(schema, document, f"{name} {part}")
                yield from ((group, key) for group, key in keys if ".events" not in group and group.count(".") < 3)


if __name__ == "__main__":
    print(json.dumps(asyncio.run(surface()), default=sorted))
