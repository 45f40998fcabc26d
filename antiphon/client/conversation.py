"""One session with an app on a server, as a program that connects to it sees it."""

import asyncio
import contextlib
import inspect
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping
from typing import Any, Self

from pydantic import ValidationError

from antiphon.agents.errors import AntiphonError
from antiphon.channels import wire
from antiphon.client.address import Address
from antiphon.client.call import Call
from antiphon.client.link import NOT_ENTERED, Connection, Link, encode
from antiphon.client.record import Receipt, Record

_Arrivals = asyncio.Queue[wire.ServerFrame | None]


class Conversation:
    """Use it with `async with`, which connects and fetches the history. Cancelling that is safe.

    A dropped connection is made again for up to `retry_s` seconds, with nothing lost or repeated. After that
    everything raises `AntiphonError` with the code `unreachable`.
    """

    def __init__(
        self,
        url: str,
        *,
        session: str | None = None,
        token: str | None = None,
        user_token: str | Callable[[], str | Awaitable[str]] | None = None,
        vars: Mapping[str, Any] | None = None,  # noqa: A002
        retry_s: float = 60,
    ) -> None:
        """`url` is the app's. A `user_token` function is asked whenever a token is needed."""
        if bool(session) != bool(token):
            raise AntiphonError("bad_settings", "To resume, give both the session and its token.")
        self.session, self.token = session or "", token or ""
        """What is needed to resume. Empty until connected."""
        self._address, self._user_token, self._vars, self._retry_s = Address(url), user_token, vars, retry_s
        self._link = Link(self._address, retry_s, self._hello, self._receive, self._dropped)
        self._record = Record()
        self._followers: set[_Arrivals] = set()
        self._in_order = asyncio.Lock()
        self._call: Call | None = None
        self._running: asyncio.Task[None] | None = None
        self._left = False

    async def __aenter__(self) -> Self:
        if self._running:
            raise RuntimeError("A conversation connects once; make another with its `session` and `token`.")
        self._running = asyncio.create_task(self._run())
        try:
            await self._link.connection()
        except BaseException as error:
            if error is not self._link.failure or not self.ended:
                await self.__aexit__()
                raise
        return self

    async def __aexit__(self, *_: object) -> None:
        """The session stays on the server, and a reply in progress goes on there."""
        assert self._running
        self._left = not self._link.failure
        self._running.cancel()
        await asyncio.wait([self._running])

    @property
    def history(self) -> list[wire.StoredFrame]:
        """The frames that have a `seq`, oldest first."""
        return list(self._record.history)

    @property
    def ended(self) -> bool:
        return any(isinstance(frame, wire.Ended) for frame in self._record.history[-1:])

    @property
    def takeover(self) -> wire.Takeover | None:
        """While a person has the conversation, or has been asked for. Their replies come through `follow`."""
        return None if self.ended else self._record.takeover

    def send(
        self,
        text: str = "",
        *,
        files: Iterable[wire.Attachment] = (),
        id: str | None = None,  # noqa: A002
    ) -> AsyncIterator[wire.ServerFrame]:
        """Yield the stored message, then all that follows until the agent waits for the user.

        Leaving the loop does not stop the reply. Cancelling before the first frame leaves it unknown whether the
        message arrived; one whose `id` is known is yielded again and not answered again.
        """
        name = uuid.uuid4().hex if id is None else str(id)
        return self._exchange(name, type="message", id=name, text=text, files=[file.id for file in files] or None)

    def confirm(self, call: str, approve: bool) -> AsyncIterator[wire.ServerFrame]:
        """Decide a confirmation, and yield as `send` does. If cancelled, the same decision is safe to repeat."""
        if not isinstance(approve, bool):
            raise TypeError("`approve` should be True or False.")
        return self._exchange((call, approve), type="confirm", id=uuid.uuid4().hex, call=call, approve=approve)

    async def follow(self, *, after: int | None = None) -> AsyncIterator[wire.ServerFrame]:
        """Yield all that happens from the start of the loop, or since the `seq` `after`, until the session ends.

        Cancelling is safe.
        """
        with self._following() as arrivals:
            for missed in [] if after is None else self._record.since(after):
                yield missed
            while frame := await self._next(arrivals):
                yield frame

    async def wait(self) -> None:
        """Return once the agent waits for a person, as after a flow's opening steps. Cancelling is safe."""
        with self._following() as arrivals:
            while not self._record.idle and await self._next(arrivals):
                pass

    async def interrupt(self) -> None:
        """Stop the reply in progress, and return once that is stored. If cancelled, it may or may not be stopped."""
        try:
            await self._deliver(lambda: False, type="interrupt", id=uuid.uuid4().hex)
        except AntiphonError:
            if not self.ended:
                raise

    async def upload(self, name: str, content: bytes) -> wire.Attachment:
        """Store a file, for `send`. Cancelling is safe, though the server may keep the file."""
        await self._connected()
        try:
            return wire.Attachment.model_validate_json(await self._files(upload=(name, content)))
        except ValidationError:
            raise self._address.unreachable("the answer to an upload does not describe a file") from None

    async def download(self, file: wire.Attachment) -> bytes:
        """Fetch a file of a `user` or `tool` frame. Cancelling is safe."""
        if not self.ended:
            await self._connected()
        return await self._files(file.id)

    @contextlib.asynccontextmanager
    async def call(self, rate: int = 16_000) -> AsyncIterator[Call]:
        """Start a call, and enter once the server is ready for it. Leaving or cancelling hangs up."""
        connection = await self._connected()
        if self._call:
            raise RuntimeError("This conversation has a call already.")
        self._call = call = Call(connection)
        try:
            await call._start(rate)
            yield call
        finally:
            self._call = None
            await call._hang_up()

    async def _run(self) -> None:
        try:
            await self._link.run()
        finally:
            if self._call:
                self._call._end()
            for arrivals in self._followers:
                arrivals.put_nowait(None)

    async def _signature(self) -> str | None:
        token = self._user_token() if callable(self._user_token) else self._user_token
        return await token if inspect.isawaitable(token) else token

    async def _hello(self) -> str:
        resuming = {"session": self.session, "token": self.token, "after": self._record.last_seq}
        opening = {"vars": dict(self._vars or {})}
        return encode(type="hello", user_token=await self._signature(), **resuming if self.session else opening)

    async def _files(self, *path: str, upload: tuple[str, bytes] | None = None) -> bytes:
        headers = {"Authorization": f"Bearer {self.token}"}
        if signature := await self._signature():
            headers["Antiphon-User-Token"] = signature
        return await self._address.request("sessions", self.session, "files", *path, headers=headers, upload=upload)

    def _receive(self, item: wire.ServerFrame | bytes) -> None:
        if self._call:
            self._call._receive(item)
        if isinstance(item, bytes | wire.AudioMark | wire.AudioClear | wire.AudioStop):
            return
        if isinstance(item, wire.Ready):
            self.session, self.token = item.session, item.token
        for frame in self._record.add(item):
            for arrivals in self._followers:
                arrivals.put_nowait(frame)
        if isinstance(item, wire.Ended):
            raise AntiphonError("session_ended", "This session has ended.")

    def _dropped(self) -> None:
        self._record.idle = False
        if self._call:
            self._call._end(self._address.unreachable("the call was cut off"))

    async def _connected(self) -> Connection:
        if not self._running:
            raise RuntimeError(NOT_ENTERED)
        return await self._link.connection()

    @contextlib.contextmanager
    def _following(self) -> Iterator[_Arrivals]:
        if not self._running:
            raise RuntimeError(NOT_ENTERED)
        self._followers.add(arrivals := _Arrivals())
        if self._link.failure:
            arrivals.put_nowait(None)
        try:
            yield arrivals
        finally:
            self._followers.discard(arrivals)

    async def _next(self, arrivals: _Arrivals) -> wire.ServerFrame | None:
        """None once the session has ended or been left."""
        frame = await arrivals.get()
        if not frame and self._link.failure and not (self.ended or self._left):
            raise self._link.failure
        return frame

    async def _deliver(self, arrived: Callable[[], bool], **fields: Any) -> None:
        """A replay may show that a frame did arrive, and even that the session has ended since."""
        while not arrived():
            try:
                if await (await self._connected()).ask(**fields):
                    return
            except AntiphonError as error:
                if arrived():
                    return
                if error is self._link.failure or error.retry_after is None or error.retry_after > self._retry_s:
                    raise
                await asyncio.sleep(error.retry_after)

    async def _exchange(self, receipt: Receipt, **fields: Any) -> AsyncIterator[wire.ServerFrame]:
        record = self._record
        with self._following() as arrivals:
            repeat, idle = receipt in record.receipts, record.idle
            async with self._in_order:
                await self._deliver(lambda: receipt in record.receipts, **fields)
            if not (first := record.receipts.get(receipt)):
                raise AntiphonError("bad_frame", f"The server did not acknowledge the `{fields['type']}`.")
            while not repeat and arrivals.get_nowait() is not first:
                pass
            yield first
            while not (repeat and idle) and (frame := await self._next(arrivals)) and frame.type != "idle":
                yield frame
