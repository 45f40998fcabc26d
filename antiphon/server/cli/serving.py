"""Runs a server until it is told to stop."""

import asyncio
import contextlib
import gc
import logging
import signal
import sys
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from pathlib import Path
from typing import Any

import click

from antiphon.agents.app.definition import App
from antiphon.server.background.webhook_triggers import addresses_of
from antiphon.server.messengers.hub import whereabouts
from antiphon.server.server import Server

log = logging.getLogger(__name__)

_SIGNALS = signal.SIGINT, signal.SIGTERM


def run_until_signalled(work: Callable[[contextlib.AsyncExitStack], Coroutine[Any, Any, None]]) -> None:
    """A signal cancels the work, but not the closing of what it has put on the stack."""

    async def run() -> None:
        async with contextlib.AsyncExitStack() as closing:
            task = asyncio.create_task(work(closing))
            for number in _SIGNALS:
                asyncio.get_running_loop().add_signal_handler(number, _stop, task)
            with contextlib.suppress(asyncio.CancelledError):
                await task

    asyncio.run(run())


def _stop(work: asyncio.Task[Any]) -> None:
    if not work.cancel():
        log.warning("The server is closing. Another signal kills it.")
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)


def serve(
    apps: Sequence[App],
    *,
    host: str,
    port: int,
    db: str,
    public_url: str | None = None,
    node_url: str | None = None,
    config: Path | None = None,
    first: Callable[[], Awaitable[None]] | None = None,
) -> None:
    """With `first`, that is done beforehand, and the addresses are printed only once the models are ready."""
    gc.freeze()  # The modules stay for good, and would be most of each full collection's pause.
    sys.setswitchinterval(0.001)  # The loop may wait this long after each system call while a thread is at work.
    server = Server(apps, db=db, public_url=public_url, node_url=node_url, config=config)

    async def run(closing: contextlib.AsyncExitStack) -> None:
        if first:
            await first()
        await closing.enter_async_context(server)
        url = await server.listen(host=host, port=port)
        if first:
            click.echo("Loading the models", err=True)
            await server.ready()
        for app in apps:
            root = f"{(public_url or url).rstrip('/')}/apps/{app.name}/"
            if app.channels.web:
                click.echo(f"Talk to {app.name} at {root}")
            for line in (
                *server._telephones.whereabouts(app.name, root),
                *whereabouts(app, root),
                *addresses_of(app, root),
            ):
                click.echo(line)
        address = (public_url or url).rstrip("/")
        click.echo(f"The console is at {address}/console/")
        if link := await server.set_up_link(address):
            click.echo(f"Set it up with this one-time link: {link}")
        await _until_terminated()
        log.warning("Finishing what is in progress. Another signal stops the server at once.")
        await server.drain()

    run_until_signalled(run)


async def _until_terminated() -> None:
    """The first SIGTERM only ends this wait. The next cancels the task, as any signal did before."""
    loop, task, terminated = asyncio.get_running_loop(), asyncio.current_task(), asyncio.Event()
    assert task
    loop.add_signal_handler(signal.SIGTERM, lambda: _stop(task) if terminated.is_set() else terminated.set())
    await terminated.wait()
