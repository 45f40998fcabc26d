"""As much of the Hugging Face hub as listing and downloading need, on loopback."""

import asyncio
import contextlib
import hashlib

from aiohttp import web
from aiohttp.test_utils import TestServer


class FakeHub:
    """`repositories` maps a name to its files' contents. A file named in `stalled` stops half way."""

    def __init__(self):
        self.repositories = {}
        self.gated = set()
        self.stalled = set()
        self.half_sent = asyncio.Event()
        self.requests = []
        self.downloads = []
        app = web.Application()
        app.router.add_get("/api/models/{owner}/{name}", self._list)
        app.router.add_get("/{owner}/{name}/resolve/{revision}/{file:.+}", self._download)
        self.server = TestServer(app)

    def _files(self, request):
        self.requests.append(request.path)
        name = "{owner}/{name}".format_map(request.match_info)
        if name not in self.repositories:
            raise web.HTTPUnauthorized(headers={"X-Error-Code": "RepoNotFound"})
        if name in self.gated and "file" in request.match_info:
            raise web.HTTPUnauthorized(headers={"X-Error-Code": "GatedRepo"})
        return self.repositories[name]

    async def _list(self, request):
        files = [{"rfilename": name} for name in self._files(request)]
        return web.json_response({"id": request.match_info["name"], "siblings": files})

    async def _download(self, request):
        name = request.match_info["file"]
        data = self._files(request)[name]
        digest = hashlib.sha1(data).hexdigest()
        headers = {"ETag": f'"{digest}"', "X-Repo-Commit": "c" * 40, "Content-Length": str(len(data))}
        if request.method == "GET":
            self.downloads.append(name)
            if name in self.stalled:
                response = web.StreamResponse(headers=headers)
                await response.prepare(request)
                await response.write(data[: len(data) // 2])
                self.half_sent.set()
                await asyncio.Event().wait()
        return web.Response(body=data, headers=headers)


@contextlib.asynccontextmanager
async def fake_hub(monkeypatch, folder):
    """Child processes started meanwhile see this hub alone, and empty caches in `folder`."""
    hub = FakeHub()
    async with hub.server:
        monkeypatch.setenv("HF_ENDPOINT", str(hub.server.make_url("")))
        monkeypatch.setenv("HF_HOME", str(folder / "hub"))
        monkeypatch.setenv("ANTIPHON_CACHE", str(folder / "cache"))
        for name in ("HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        yield hub
