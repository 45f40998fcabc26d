"""A client of `/api/v1` that checks every answer against the OpenAPI document."""

import asyncio
import re

import jsonschema

KEY = "the key"
_document = {}


class Api:
    def __init__(self, running, document):
        self.running, self.document = running, document

    async def request(self, method, path, headers=None, **options):
        headers = {"Authorization": f"Bearer {KEY}"} | (headers or {})
        return await self.running.http.request(method, f"{self.running.root}/api/v1{path}", headers=headers, **options)

    async def __call__(self, method, path, status=200, **options):
        response = await self.request(method, path, **options)
        assert response.status == status, await response.text()
        if status == 204:
            return None
        paths = self.document["paths"]
        answers = next(paths[each] for each in paths if re.fullmatch(re.sub("{.*?}", "[^/]+", each), path))
        answers = answers[method.lower()]["responses"]
        schema = answers[str(status) if status < 400 else "default"]["content"]["application/json"]["schema"]
        jsonschema.validate(body := await response.json(), schema | {"components": self.document["components"]})
        return body

    async def open(self, **body):
        return "/sessions/" + (await self("POST", "/apps/shop/sessions", 201, json=body))["id"]

    async def say(self, session, text, **body):
        return await self("POST", f"{session}/messages", json={"text": text} | body)

    async def submit(self, given=None, key=None, status=202, **body):
        headers = {"Idempotency-Key": key} if key else {}
        return (await self("POST", "/apps/shop/runs", status, json={"input": given} | body, headers=headers)).get("id")

    async def run(self, run, until=("waiting", "done", "failed")):
        async with asyncio.timeout(60):
            while (state := await self("GET", f"/runs/{run}"))["status"] not in until:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
        return state


async def api_of(running):
    """Every server has the same document, and takes a while to make it."""
    _document.update(_document or await (await running.http.get(f"{running.root}/api/v1/openapi.json")).json())
    return Api(running, _document)


async def connect(serve, app, **options):
    return await api_of(await serve(app, api_key=KEY, **options))
