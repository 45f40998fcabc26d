"""Limits on how long something may take, and on how old it may be."""

import asyncio
import contextlib
import functools
import time
from collections.abc import AsyncIterator, Callable
from datetime import datetime, timedelta, tzinfo
from types import SimpleNamespace
from typing import Any
from unittest import mock

import aiohttp
import jwt
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from antiphon.agents.app.records import Webhook
from antiphon.agents.events import Ended
from antiphon.agents.limiting.meter import OverLimitError, metered
from antiphon.agents.models.protocol import ModelRequest
from antiphon.agents.models.resilience import Breaker, Choice
from antiphon.channels.asterisk.audiosocket import UUID, AudioSocket
from antiphon.channels.outbox import Outbox
from antiphon.channels.telephone.rejoining import Attempt, RejoiningLine
from antiphon.server.accounts import tokens
from antiphon.server.api.operations import COOKIE
from antiphon.server.background.webhooks import Webhooks
from antiphon.server.database.companies import DEFAULT
from antiphon.voice.remote.endpoint import AudioEndpoint
from antiphon.voice.signals import Sense
from antiphon.voice.turns import Turns
from bench.fuzzing import clock
from bench.fuzzing.edge import Limit
from bench.fuzzing.site import CONSOLE, SECRET, RefusedError, Site, until

_DAY_S = 86_400


async def _hello(site: Site, seconds: float) -> None:
    async with site.http.ws_connect("/apps/shop/ws") as socket:
        await clock.passes(seconds)
        await socket.send_json({"type": "hello"})
        await until(socket, "ready")


async def _upload(site: Site, seconds: float) -> None:
    async def slowly() -> AsyncIterator[bytes]:
        yield b"a"
        await clock.settle()
        await clock.passes(seconds)
        yield b"b"

    await site.api("POST", f"{await site.open()}/files?name=a", data=slowly())


async def _download(site: Site, seconds: float) -> None:
    """The file is more than the kernel holds for a new connection. One that has read much may hold it all."""
    session = await site.open()
    file = await site.api("POST", f"{session}/files?name=a", data=bytes(10**7))
    url = f"{site.root}/api/v1/{session}/files/{file['id']}"
    async with aiohttp.request("GET", url, headers=site.http.headers, timeout=site.http.timeout) as answer:
        await clock.settle()
        await clock.passes(seconds)
        try:
            await answer.read()
        except aiohttp.ClientPayloadError:
            raise RefusedError("It is dropped.") from None


async def _stalled_socket(seconds: float = 0, waiting_bytes: int = 0) -> None:
    stalled: Any = SimpleNamespace(send_frame=lambda *_: asyncio.Event().wait(), transport=None)
    async with Outbox(stalled, stalled) as outbox:
        outbox.put(bytes(waiting_bytes))
        outbox.put(b"")
        await clock.passes(seconds)
        if outbox.dropped:
            raise RefusedError("It is dropped.")


async def _stream(site: Site, seconds: float) -> None:
    session = await site.open()
    key = await site.api("POST", "keys", json={"name": site.new_name(), "scopes": ["read"]})
    async with site.http.get(f"/api/v1/{session}/watch", headers={"Authorization": f"Bearer {key['key']}"}) as stream:
        await site.api("DELETE", f"keys/{key['id']}")
        await clock.passes(seconds)
        await clock.settle()
        if stream.content.exception():
            raise RefusedError("It has ended.")


async def _draft(site: Site, seconds: float) -> None:
    name = await site.publish(steps=(steps := {"a": {"end": True}}))
    await site.api("POST", f"apps/{name}/draft", json={"definition": {"name": name, "steps": steps}})
    await clock.passes(seconds)
    await clock.settle()
    await site.api("GET", f"/apps/{name}.draft/about")


def _audiosocket(read: Callable[[AudioSocket], Any]) -> Callable[[Site, float], Any]:
    async def attempt(_: Site, seconds: float) -> None:
        reading = asyncio.create_task(read(AudioSocket(reader := asyncio.StreamReader(), mock.Mock())))
        await clock.passes(seconds)
        reader.feed_data(bytes([UUID, 0, 16]) + bytes(16))
        await reading

    return attempt


class _Line(RejoiningLine[None]):
    play = mark = clear = mock.Mock()

    async def _put_through(self, attempt: Attempt) -> None:
        attempt.settle("there is nobody")


async def _ticket(_: Site, seconds: float) -> None:
    line = _Line(unused := mock.Mock())
    attending = asyncio.create_task(line.attend(unused, "twilio", unused))
    await clock.passes(seconds)
    await clock.passes(0)
    is_good = line.expects(line.ticket)
    line.hang_up()
    await attending
    if not is_good:
        raise RefusedError("It has expired.")


def _turn(_: Site, seconds: float) -> None:
    (turns := Turns(0)).step(Sense.SPEECH, 0)
    if commands := turns.step(Sense.DEADLINE, seconds):
        raise RefusedError(commands)


@contextlib.asynccontextmanager
async def _answering_after(seconds: float) -> AsyncIterator[str]:
    async def answer(_: web.BaseRequest) -> web.Response:
        await clock.passes(seconds)
        return web.Response()

    async with RawTestServer(answer) as server:
        yield str(server.make_url("/"))


async def _receiver(_: Site, seconds: float) -> None:
    async with _answering_after(seconds) as url:
        webhooks, event = Webhooks(mock.Mock(), mock.Mock()), Ended(reason="interrupted")
        fault = await webhooks._post(Webhook(url=url, secret=SECRET), "a", "session.ended", event, event)
        await webhooks.close()
    if fault:
        raise RefusedError(fault)


async def _speech_endpoint(_: Site, seconds: float) -> None:
    async with _answering_after(seconds) as url:
        endpoint = AudioEndpoint(url, None)
        try:
            await endpoint.post("audio/speech")
        finally:
            await endpoint.close()


async def _model(seconds: float, *, doubted: bool) -> None:
    async def is_reachable() -> bool:
        await clock.passes(seconds)
        return True

    async def stream(_: ModelRequest) -> AsyncIterator[str]:
        await clock.passes(seconds)
        yield "OK."

    choice = Choice("a", mock.Mock(stream=stream), Breaker(), is_reachable=is_reachable)
    if not await choice.is_up(doubted=doubted):
        raise RefusedError("It counts as down.")


def _template(_: Site, seconds: float) -> None:
    with metered() as meter:
        done_at = time.thread_time() + seconds
        try:
            while time.thread_time() < done_at:
                meter.tick()
        except OverLimitError as error:
            raise RefusedError(error) from None


async def _user_token(site: Site, expired_s: float) -> None:
    async with site.socket(user_token=jwt.encode({"sub": "1", "exp": round(time.time() - expired_s)}, SECRET)):
        pass


def _issued_ago(seconds: float) -> contextlib.AbstractContextManager[object]:
    """For the links and sign-ins that are made within it."""

    def now(zone: tzinfo) -> datetime:
        return datetime.now(zone) - timedelta(seconds=seconds)

    return mock.patch.object(tokens, "datetime", SimpleNamespace(now=now))


async def _link(site: Site, seconds: float) -> None:
    with _issued_ago(seconds):
        token = await site.invite()
    await site.api("POST", "sign-in/link/check", json={"token": token})


async def _set_up_link(site: Site, seconds: float) -> None:
    def check(db: Any) -> None:
        with _issued_ago(seconds):
            token = tokens.new_set_up_link(db)
        tokens.linked(db, DEFAULT, token)

    await site.server._home.archive.store.run(check)


async def _sign_in(site: Site, seconds: float) -> None:
    body = {"token": await site.invite(), "password": "a few unrelated words"}
    with _issued_ago(seconds):
        async with site.http.post("/api/v1/sign-in/link", json=body, headers=CONSOLE) as answer:
            cookie = f"{COOKIE}={answer.cookies[COOKIE].value}"
    await site.api("GET", "me", headers=CONSOLE | {"Authorization": "", "Cookie": cookie})


_deadline = functools.partial(Limit, tried_at=(-0.01, 0.01), stops_clock=True)
# These go by the time of day, which runs on, and which tokens and signatures give in whole seconds.
_age = functools.partial(Limit, tried_at=(-2, 2), slow=True)
LIMITS = [
    _deadline("the wait for `hello`", 10, "10 s", _hello, slow=True),
    _deadline("an upload's time", 300, "300 s", _upload, slow=True),
    _deadline("a download's stall", 20, "dropped", _download, slow=True),
    _deadline("a socket's stall", 20, "dropped", lambda _, n: _stalled_socket(seconds=n)),
    # Each frame counts as a little more than it holds.
    _deadline(
        "a socket's waiting bytes",
        2 * 10**6,
        "dropped",
        lambda _, n: _stalled_socket(waiting_bytes=n),
        tried_at=(-100, 1),
    ),
    _deadline("a stream whose key is revoked", 5, "ended", _stream, slow=True),
    _deadline("a tool's time", 20, "20 s", lambda site, n: site.call("dawdle", seconds=n), slow=True),
    _deadline("an agent's time", 60, "timeout", lambda site, n: site.call("dawdle_on", seconds=n), slow=True),
    _deadline("the wait for AudioSocket's UUID", 5, "5 s", _audiosocket(AudioSocket.read_uuid)),
    _deadline("AudioSocket's silence", 120, "120 s", _audiosocket(AudioSocket.read)),
    _deadline("a call's ticket", 60, "expired", _ticket),
    _deadline("a caller's turn", 180, "Recognise", _turn),
    _deadline("the wait for a webhook's receiver", 15, "TimeoutError", _receiver, slow=True),
    _deadline("the wait for a speech endpoint", 10, "10 s", _speech_endpoint, slow=True),
    _deadline("reaching a model before a call", 3, "down", lambda _, n: _model(n, doubted=False)),
    _deadline("trying a model that has failed", 6, "down", lambda _, n: _model(n, doubted=True)),
    _deadline("a draft's life", 7200, "no app", _draft, slow=True, tried_at=(-2, 2)),
    Limit("a template's processor time", 1, "1 s", _template, slow=True, tried_at=(-0.02, 0.02)),
    _age("a webhook's age", 300, "300 s", lambda site, n: site.trigger(age_s=n)),
    _age("a webhook from the future", 300, "300 s", lambda site, n: site.trigger(age_s=-n)),
    _age("an expired user token", 60, "expired", _user_token),
    _age("a messenger's late message", _DAY_S, "a day", lambda site, n: site.read_from_messenger("a", n)),
    _age("a user's link", 7 * _DAY_S, "expired", _link),
    _age("a set-up link", _DAY_S, "expired", _set_up_link),
    _age("a sign-in", 14 * _DAY_S, "not signed in", _sign_in),
]
