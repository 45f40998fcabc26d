"""One connection to an IMAP folder, which it only reads."""

import asyncio
import contextlib
import functools
import imaplib
import socket
import ssl
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from imapclient import IMAPClient
from imapclient.exceptions import LoginError

from antiphon.agents.app.triggers import Imap
from antiphon.agents.fence import Fence
from antiphon.agents.tools.concealment import concealed

T = TypeVar("T")
Stage = Literal["connect", "log in", "open the folder", "fetch mail"]

SILENCE_S, COMMAND_S = 30, 600
_NAMING = "BODY.PEEK[HEADER.FIELDS (MESSAGE-ID DATE FROM SUBJECT)]"
# imaplib takes no line of more than a megabyte, and a search is answered in one.
_SEARCH_UIDS = 50_000


class MailError(Exception):
    """Its text never holds the password."""

    def __init__(self, stage: Stage, cause: str, *, refused: bool = False) -> None:
        super().__init__(f"could not {stage}: {cause}")
        self.stage, self.refused = stage, refused


@dataclass(frozen=True)
class Heading:
    size: int
    naming: bytes
    """The headers that tell one message from another."""


class _FencedClient(IMAPClient):  # type: ignore[misc]
    """It dials an address that the fence admits, and still checks the certificate against the host's name."""

    def __init__(self, fence: Fence, *arguments: Any, **options: Any) -> None:
        self._fence = fence
        super().__init__(*arguments, **options)

    def _create_IMAP4(self) -> imaplib.IMAP4:  # noqa: N802
        connection = self._dial()
        if self.ssl:
            connection = self.ssl_context.wrap_socket(connection, server_hostname=self.host)

        class Connected(imaplib.IMAP4):
            def _create_socket(self, _: object) -> socket.socket:
                return connection

        return Connected(self.host, self.port)

    def _dial(self) -> socket.socket:
        *first, last = self._fence.look_up(self.host, self.port)
        for address in first:
            with contextlib.suppress(OSError):
                return socket.create_connection((address, self.port), SILENCE_S)
        return socket.create_connection((last, self.port), SILENCE_S)


class Mailbox:
    """Each method raises `MailError`. After that, or after a cancellation, it can only be closed."""

    def __init__(self, settings: Imap, folder: Path) -> None:
        """`folder` is the app's."""
        self._settings, self._folder = settings, folder
        self._client: Any = None
        self._messages = 0
        self._in_use = threading.Lock()

    async def __aenter__(self) -> Self:
        try:
            await self._do("connect", self._connect)
            await self._do("log in", self._log_in)
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        """It waits for nothing: shutting the socket ends a command in progress, and its thread."""
        if self._client:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(self._client.socket(), socket.SHUT_RDWR)
        threading.Thread(target=self._close, name="mail", daemon=True).start()

    async def look(self) -> tuple[int, int]:
        """The folder's UIDVALIDITY, and its highest UID or 0."""

        def examine() -> tuple[int, int]:
            about = self._client.select_folder(self._settings.folder, readonly=True)
            self._messages = about[b"EXISTS"]
            return about[b"UIDVALIDITY"], max(self._client.search("UID *"), default=0) if self._messages else 0

        return await self._do("open the folder", examine)

    async def uids(self, after: int, last: int) -> list[int]:
        step, found = _SEARCH_UIDS if self._messages > _SEARCH_UIDS else 2**32, set()
        for first in range(after + 1, last + 1, step):
            search = functools.partial(self._client.search, f"UID {first}:{min(first + step - 1, last)}")
            found.update(await self._do("open the folder", search))
        return sorted(found)

    async def headings(self, uids: Sequence[int]) -> list[Heading]:
        def fetch() -> list[Heading]:
            found = self._client.fetch(uids, ["RFC822.SIZE", _NAMING])
            return [Heading(_section(found, uid, b"RFC822.SIZE"), _section(found, uid, b"BODY[")) for uid in uids]

        return await self._do("fetch mail", fetch)

    async def content(self, uid: int, most: int | None) -> bytes:
        section = "BODY.PEEK[]" if most is None else f"BODY.PEEK[]<0.{most}>"
        return bytes(
            await self._do("fetch mail", lambda: _section(self._client.fetch([uid], [section]), uid, b"BODY["))
        )

    def _connect(self) -> None:
        settings, trust = self._settings, None
        if settings.encryption != "none":
            try:
                trust = ssl.create_default_context(cafile=settings.ca_file and self._folder / settings.ca_file)
            except OSError as error:
                raise OSError(f"`ca_file` cannot be read: {error}") from None
        implicit = settings.encryption == "implicit"
        connect = functools.partial(_FencedClient, settings._fence) if settings._fence else IMAPClient
        self._client = connect(settings.host, settings.port, ssl=implicit, ssl_context=trust, timeout=SILENCE_S)
        if settings.encryption == "starttls":
            self._client.starttls(trust)

    def _log_in(self) -> None:
        username, password = self._settings.username, self._settings.password
        fits_login = (both := username + password).isascii() and both.isprintable() and " " not in username
        (self._client.login if fits_login else self._client.plain_login)(username, password)

    def _close(self) -> None:
        with self._in_use, contextlib.suppress(OSError):
            if self._client:
                self._client.shutdown()

    async def _do(self, stage: Stage, work: Callable[[], T]) -> T:
        def alone() -> T:
            with self._in_use:
                return work()

        try:
            async with asyncio.timeout(COMMAND_S):
                return await on_own_thread(alone)
        except Exception as error:  # An answer that IMAPClient cannot parse raises errors of many kinds.
            cause = "the server did not answer in time" if isinstance(error, TimeoutError) else str(error)
            cause = concealed(cause or type(error).__name__, [self._settings.password])[:300]
            raise MailError(stage, cause, refused=isinstance(error, LoginError)) from None


async def on_own_thread(work: Callable[[], T]) -> T:
    """An executor's thread is waited for at exit, so a mail server that is silent would hold that up."""
    outcome = Future[T]()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

    threading.Thread(target=run, name="mail", daemon=True).start()
    return await asyncio.wrap_future(outcome)


def _section(found: dict[int, dict[bytes, Any]], uid: int, name: bytes) -> Any:
    """Servers spell a section's name back in their own ways."""
    value = next((value for key, value in found.get(uid, {}).items() if key.startswith(name)), None)
    if value is None:
        raise LookupError(f"the server did not send message {uid}")
    return value
