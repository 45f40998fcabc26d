"""A client that knows only the documented HTTP API and WebSocket frames. It imports nothing of Antiphon's."""

import asyncio
import contextlib


class Client:
    def __init__(self, http, root, key):
        self.http, self.root, self.key = http, root, key

    async def api(self, method, path, body=None, *, headers=None, **options):
        headers = headers or {"Authorization": f"Bearer {self.key}"}
        url = f"{self.root}/api/v1{path}"
        async with self.http.request(method, url, json=body, headers=headers, **options) as response:
            assert response.ok, f"{method} {path}: {await response.text()}"
            return await (response.json() if response.content_type == "application/json" else response.read())

    async def until(self, path, holds):
        while not holds(answer := await self.api("GET", path)):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        return answer

    async def submit(self, given):
        headers = {"Authorization": f"Bearer {self.key}", "Idempotency-Key": given}
        return (await self.api("POST", "/apps/errands/runs", {"input": given}, headers=headers))["id"]

    async def run(self, run, status):
        state = await self.until(f"/runs/{run}", lambda state: state["status"] in (status, "failed"))
        assert state["status"] == status, state
        return state

    @contextlib.asynccontextmanager
    async def socket(self):
        """Yields a function that sends a frame, and returns those that follow as far as `idle`, by their types."""
        async with self.http.ws_connect(f"{self.root}/apps/shop/ws") as socket:

            async def send(kind, **fields):
                await socket.send_json({"type": kind} | fields)
                frames = {}
                while (frame := await socket.receive_json())["type"] != "idle":
                    assert frame["type"] != "error", frame
                    frames.setdefault(frame["type"], []).append(frame)
                return frames

            yield send
