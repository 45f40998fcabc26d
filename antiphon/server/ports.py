"""The HTTP ports that a server has opened."""

import os

from aiohttp import web
from yarl import URL

from antiphon.agents.errors import AntiphonError


class Ports:
    def __init__(self) -> None:
        self._runners: list[web.AppRunner] = []

    async def open(self, app: web.Application, host: str, port: int) -> str:
        """Returns its URL."""
        self._runners.append(runner := web.AppRunner(app, access_log=None, shutdown_timeout=2))
        await runner.setup()
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise AntiphonError("bad_settings", f"Cannot listen on {host}:{port}: {cause}.") from None
        return str(URL.build(scheme="http", host=host or "localhost", port=runner.addresses[0][1]))

    async def close(self) -> None:
        for runner in self._runners:
            await runner.cleanup()
