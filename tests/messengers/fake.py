"""What the fake messengers share: a server that keeps count of mistakes, rate limits, faults and an inbox."""

import asyncio
import contextlib
import io
import itertools
import math
from collections import defaultdict, deque

import aiohttp
import av
from aiohttp import web
from PIL import Image
from yarl import URL

MB = 1024 * 1024
DEADLINE_S = 30

ids = itertools.count(100_000)


class RefusedError(Exception):
    """Ends a request with `response`. A `mistake` is the client's fault, and counts as a violation."""

    def __init__(self, response, mistake=None):
        self.response, self.mistake = response, mistake


def fits(text, most=math.inf):
    return isinstance(text, str) and bool(text.strip()) and len(text) <= most


def is_local(url):
    return URL(url).scheme == "http" and URL(url).host in ("127.0.0.1", "localhost", "::1")


def opus_channels(content):
    """0 for anything but Ogg/Opus that decodes."""
    with contextlib.suppress(av.FFmpegError, IndexError), av.open(io.BytesIO(content), format="ogg") as container:
        stream = container.streams.audio[0]
        if stream.codec_context.name in ("opus", "libopus") and list(container.decode(stream)):
            return stream.layout.nb_channels
    return 0


def picture(content):
    """The MIME type, width and height, or `None, 0, 0`."""
    with contextlib.suppress(OSError), Image.open(io.BytesIO(content)) as image:
        return image.get_format_mimetype(), *image.size
    return None, 0, 0


class Inbox:
    def __init__(self, fake, received):
        self.fake, self.received, self._read = fake, received, 0

    async def next(self):
        await self.fake.until(lambda: len(self.received) > self._read)
        self._read += 1
        return self.received[self._read - 1]


class Fake:
    """A platform gives `_routes()`, `_error(code, text)`, which is its answer to a bad request, and `_busy`."""

    _MALFORMED = 400

    def __init__(self, speed=1):
        self.speed = speed
        self.violations = []
        self.throttled = []
        self._faults = defaultdict(deque)
        self._buckets = {}
        self._changed = asyncio.Event()
        self._tasks = []

    async def __aenter__(self):
        app = web.Application(middlewares=[self._guard], client_max_size=128 * MB)
        app.add_routes(self._routes())
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.05, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self._http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True))
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
        for task in self._tasks:
            task.cancel()
        results = await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._http.close()
        assert not [each for each in results if isinstance(each, Exception)]

    def fail(self, chat, *faults):
        """For the next messages to a chat or person: a code (undone), `None`, `drop` or an event (both done)."""
        self._faults[getattr(chat, "chat", chat)].extend(faults)

    async def until(self, predicate):
        try:
            async with asyncio.timeout(DEADLINE_S):
                return await self._wait(predicate)
        except TimeoutError:
            raise AssertionError(f"It never happened. Violations: {self.violations}") from None

    async def _wait(self, predicate):
        while not (result := predicate()):
            await self._changed.wait()
        return result

    def _wake(self):
        self._changed.set()
        self._changed = asyncio.Event()

    def _spawn(self, coroutine):
        self._tasks.append(asyncio.create_task(coroutine))

    async def _post(self, url, times=1, **request):
        """The status of the last delivery: 502 if nothing is listening, 504 if the answer is late."""
        assert is_local(url), url
        for _ in range(times):
            try:
                async with (
                    asyncio.timeout(DEADLINE_S),
                    self._http.post(url, allow_redirects=False, **request) as response,
                ):
                    status = response.status
            except aiohttp.ClientConnectionError:
                status = 502
            except TimeoutError:
                status = 504
        return status

    def _require(self, condition, text, code=None):
        if not condition:
            raise RefusedError(self._error(code or self._MALFORMED, text), text)

    def _expect(self, condition, text, code=None):
        """A refusal that a correct client can meet too."""
        if not condition:
            raise RefusedError(self._error(code or self._MALFORMED, text))

    def _fields(self, value, required, optional=""):
        """A misspelt field is refused even where the real service would only ignore it."""
        self._require(isinstance(value, dict), f"an object with {required or optional} is expected")
        required, optional = set(required.split()), set(optional.split())
        self._require(required <= value.keys(), f"missing {sorted(required - value.keys())}")
        self._require(value.keys() <= required | optional, f"unknown {sorted(value.keys() - required - optional)}")
        return value

    def _pace(self, *limits):
        """Each limit is a token bucket: its name, its rate a second, its burst, and the code of the refusal."""
        now, levels = asyncio.get_running_loop().time(), {}
        for name, rate, burst, code in limits:
            level, then = self._buckets.get(name, (burst, now))
            if (level := min(burst, level + (now - then) * rate * self.speed)) < 1:
                self.throttled.append(name)
                raise RefusedError(self._busy(code, math.ceil((1 - level) / (rate * self.speed))))
            levels[name] = level - 1, now
        self._buckets |= levels

    async def _commit(self, request, chat, effect):
        """Answers a valid request with `effect()`, but for the chat's next fault."""
        fault = self._faults[chat].popleft() if self._faults[chat] else None
        if isinstance(fault, int):
            if fault // 100 == 5:
                return web.Response(status=fault, text=f"<html><h1>{fault}</h1></html>", content_type="text/html")
            return self._busy(fault, 1) if fault in (429, 130429, 131056) else self._error(fault, "Injected fault")
        response = effect()
        self._wake()
        if fault == "drop":
            request.transport.abort()
        elif fault:
            await fault.wait()
        return response

    @web.middleware
    async def _guard(self, request, handler):
        try:
            return await handler(request)
        except RefusedError as refusal:
            response, mistake = refusal.response, refusal.mistake
        except web.HTTPException as error:
            response, mistake = web.Response(status=error.status), f"{request.method}: {error.reason}"
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            response, mistake = self._error(self._MALFORMED, "malformed request"), f"malformed request: {error!r}"
        finally:
            self._wake()
        if mistake:
            self.violations.append(f"{request.path.rpartition('/')[2]}: {mistake}")
        return response
