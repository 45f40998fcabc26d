"""Requests to a running server. None may be answered with a 5xx, or close a socket without a reason."""

import functools
import json
from typing import Any
from urllib.parse import quote

from yarl import URL

from bench.fuzzing.site import RefusedError, Site, until
from bench.fuzzing.targets.channels import FRAMES
from bench.fuzzing.trial import Target

_CURSOR = f"1700000000000000-{'0' * 32}"
# None of these makes the server contact anything.
_REQUESTS: dict[str, dict[str, Any]] = {
    "GET sessions": {"query": {"app": "shop", "channel": "web", "user": "42", "limit": 2, "cursor": _CURSOR}},
    "GET conversations": {"query": {"search": "+1 555 0100", "state": "live", "cursor": _CURSOR}},
    "GET approvals": {"query": {"status": "closed", "cursor": _CURSOR.replace("-", "-call_")}},
    "GET usage": {"query": {"since": "2026-01-01", "until": "2026-01-02", "by": "hour", "timezone": "Asia/Tokyo"}},
    "GET apps/shop/versions": {"query": {"limit": 1, "cursor": 2}},
    "GET apps/shop/versions/{}/changes": {"part": "1", "query": {"since": 0}},
    "GET SESSION": {"query": {"after": 1}},
    "GET SESSION/recordings/{}": {"part": "1700000000000"},
    "GET SESSION/files/{}": {"part": "0" * 32},
    "GET SESSION/requests/{}": {"part": "1"},
    "GET sessions/{}/audit": {"part": "0" * 32},
    "POST apps/shop/sessions": {"body": {"user": {"id": "42", "name": "A"}, "vars": {"a": [1.5]}}},
    "POST SESSION/messages": {"body": {"text": "Hello", "id": "a", "files": []}},
    "POST SESSION/files": {"query": {"name": "a.txt"}, "body": "a"},
    "PUT variables/{}": {"part": "A", "body": {"value": "a", "secret": False}},
    "POST users": {"body": {"email": "a@b.example", "role": "viewer"}},
    "POST keys": {"body": {"name": "a", "scopes": ["read"]}},
    "PUT plans/{}": {"part": "a", "body": {"currency": "USD", "models": {"m": {"input": "0.5", "output": 1}}}},
}


def on(site: Site) -> list[Target]:
    samples = [json.dumps({f"{number}": parts}) for number, parts in enumerate(_REQUESTS.values())]
    return [
        Target("the API", functools.partial(_request, site), samples, slowness=5),
        Target("sockets", functools.partial(_socket, site), FRAMES[:3], slowness=20),
    ]


async def _request(site: Site, text: str) -> None:
    try:
        [(number, parts)] = json.loads(text).items()
        method, path = list(_REQUESTS)[int(number)].split()
        query = "&".join(f"{_quoted(key)}={_quoted(value)}" for key, value in parts.get("query", {}).items())
        part, body = _quoted(parts.get("part")), json.dumps(parts["body"]) if "body" in parts else None
    except (ValueError, LookupError, AttributeError, RecursionError):
        return
    path = path.replace("SESSION", await site.open()) if "SESSION" in path else path
    address = URL(f"/api/v1/{path.format(part)}?{query}", encoded=True)
    async with site.http.request(method, address, data=body) as answer:
        assert answer.status < 500, f"{method} {path}: {await answer.text()}"


def _quoted(value: object) -> str:
    return quote(str(value), safe="", errors="surrogatepass")


async def _socket(site: Site, text: str) -> None:
    async with site.socket() as socket:
        await socket.send_str(text)
        await socket.send_json({"type": "ping"})
        try:
            await until(socket, "pong")
        except RefusedError:
            await until(socket, "pong")
