"""One answer as it streams from a model. It can reach no tool, log or line, so dropping it changes nothing."""

import asyncio
import contextlib
import logging
import uuid
from collections.abc import AsyncIterator, Callable
from typing import Self

from antiphon.agents.concern import as_its_starter
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Source, Timing
from antiphon.agents.knowledge.library import Library
from antiphon.agents.knowledge.lookup import Incomplete, completed
from antiphon.agents.meter import Fate, Report
from antiphon.agents.models.attempts import attempts_noted
from antiphon.agents.models.protocol import Completion, Model, ModelRequest
from antiphon.agents.tasks import Tasks

log = logging.getLogger(__name__)

TIMEOUT = "Total response timeout exceeded"
_ADOPTION_S = 30


class Draft:
    def __init__(self, agent: str, request: ModelRequest | None = None) -> None:
        self.id = uuid.uuid4().hex
        self.agent = agent
        self.request = request
        """What it is to answer, or None for a fixed text."""
        self.sent = request
        """What the model was asked: the same, with any passages from knowledge bases."""
        self.sources: tuple[Source, ...] = ()
        self.outcome: Completion | AntiphonError | None = None
        """None while it is being written, and for good if it was stopped before its end."""
        self.stopped: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.adopted: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        """False if it is stopped first."""
        self.began = self.deadline = asyncio.get_running_loop().time()
        self.first_output: float | None = None
        self.interruptible = True
        self.verbatim = False
        """Whether all of it is to be read out, even what looks like code or a link."""
        self.heeded: int | None = None
        """If a caller cut it, how many characters they had heard when they began to speak."""
        self.timing: Timing | None = None
        self.voiced: tuple[float, float] | None = None
        """When the synthesis of its first clause began and ended."""
        self.report: Report = lambda _attempts, _fate: None
        """Is told what it took, whatever becomes of it."""
        self._pieces: list[str] = []
        self._grown = asyncio.Event()
        self._writing: asyncio.Task[None] | None = None

    @classmethod
    def fixed(cls, agent: str, text: str) -> Self:
        draft = cls(agent)
        draft._pieces, draft.outcome = [text], Completion()
        return draft

    @classmethod
    def ask(
        cls,
        agent: str,
        model: Model,
        request: ModelRequest,
        seconds: float,
        tasks: Tasks,
        report: Report,
        library: Library | None = None,
    ) -> Self:
        draft = cls(agent, request)
        draft.deadline, draft.report = draft.deadline + seconds, report
        draft._writing = tasks.start(draft._write_and_report(model, request, library))
        return draft

    def adopt(self) -> None:
        """Until this, it may yet be dropped."""
        if not self.adopted.done():
            self.adopted.set_result(True)

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    async def pieces(self) -> AsyncIterator[str]:
        """The text from its start, as it arrives. Any number of readers may follow it."""
        read = 0
        while True:
            grown = self._grown
            if unread := self._pieces[read:]:
                read += len(unread)
                yield "".join(unread)
            elif self.outcome or self.stopped.done():
                return
            else:
                await grown.wait()

    async def let_grow(self, seconds: float) -> None:
        """Wait that long, or until it has ended or is stopped."""
        if self._writing and not (self.outcome or self.stopped.done()):
            await asyncio.wait([self._writing], timeout=seconds)

    def stop(self) -> None:
        if self._writing:
            self._writing.cancel()
        if not self.stopped.done():
            self.stopped.set_result(None)
        if not self.adopted.done():
            self.adopted.set_result(False)
        self._wake_readers()

    def expect_output_by(self, when: Callable[[], float]) -> None:
        """That time may be put off while it is waited for."""
        if self.first_output is not None or not self._writing or self._writing.done():
            return
        due = when()

        def check() -> None:
            if when() > due:
                self.expect_output_by(when)
            elif self.first_output is None:
                self.fail(AntiphonError("model_timeout", "The model did not begin its answer in time."))

        timer = asyncio.get_running_loop().call_at(due, check)
        self._writing.add_done_callback(lambda _: timer.cancel())

    def fail(self, error: AntiphonError) -> None:
        if self._writing:
            self._writing.cancel()
        self.outcome = error
        self._wake_readers()

    @property
    def _fate(self) -> Fate:
        if isinstance(self.outcome, AntiphonError):
            return "failed"
        is_adopted = self.adopted.done() and self.adopted.result()
        return "dropped" if not is_adopted else "used" if self.outcome else "interrupted"

    async def _write_and_report(self, model: Model, request: ModelRequest, library: Library | None) -> None:
        with as_its_starter(), attempts_noted() as attempts, contextlib.suppress(TimeoutError):
            try:
                await self._write(model, request, library)
                if self._fate == "dropped":
                    async with asyncio.timeout(_ADOPTION_S):
                        await asyncio.wait([self.adopted])
            finally:
                self.report(attempts, self._fate)

    async def _write(self, model: Model, request: ModelRequest, library: Library | None) -> None:
        completion, deadline = Completion(), asyncio.timeout_at(self.deadline)
        try:
            async with deadline:
                if library and isinstance(request, Incomplete):
                    request, self.sources = await completed(request, library)
                    self.sent = request
                async for part in model.stream(request):
                    self.first_output = self.first_output or asyncio.get_running_loop().time()
                    if isinstance(part, Completion):
                        completion = part
                    elif text := part if self._pieces else part.lstrip():
                        self._pieces.append(text.encode(errors="replace").decode())  # JSON can carry half an emoji.
                        self._wake_readers()
            self.outcome = completion
        except AntiphonError as error:
            self.outcome = error
        except Exception as error:
            if deadline.expired():
                self.outcome = AntiphonError("limit_exceeded", TIMEOUT)
            else:
                log.exception("The model of agent `%s` failed", self.agent)
                self.outcome = AntiphonError("model_failed", f"The model raised {type(error).__name__}.")
        self._wake_readers()

    def _wake_readers(self) -> None:
        self._grown.set()
        self._grown = asyncio.Event()
