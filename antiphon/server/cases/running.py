"""Plays cases against an app, each in a session of its own."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from antiphon.agents.app.definition import App
from antiphon.agents.app.settings import Mistake
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import ConfirmationAsked, Decided, Event, StepFinished, ToolChanged, Trouble
from antiphon.agents.flow.standing import Standing
from antiphon.agents.session import Session
from antiphon.agents.tools.toolbox import Toolbox
from antiphon.server import conversation
from antiphon.server.background.runs import run_of
from antiphon.server.cases.beginning import begin
from antiphon.server.cases.definition import Turn
from antiphon.server.cases.expectations import unmet
from antiphon.server.cases.files import Filed
from antiphon.server.cases.happened import Happened
from antiphon.server.cases.mocks import MockedToolbox, described
from antiphon.server.cases.script import Script
from antiphon.server.server import Server
from antiphon.server.tools import open_toolbox

_OPERATOR = "test"


@dataclass(frozen=True)
class Verdict:
    filed: Filed
    failures: Sequence[Mistake]
    """Those of the first turn that had any, at their places in the case."""
    history: Sequence[Event] = ()


async def run_cases(app: App, cases: Sequence[Filed], report: Callable[[Verdict], None]) -> None:
    """The scripted ones go first, since they need no model. Raises `AntiphonError` if the real one does not load."""
    for scripted in (True, False):
        if group := [filed for filed in cases if filed.case.is_scripted == scripted]:
            async with _Stage(app, group, Script() if scripted else None) as stage:
                await stage.ready()
                for filed in group:
                    report(await stage.play(filed))


class _Stage(Server):
    def __init__(self, app: App, cases: Sequence[Filed], script: Script | None) -> None:
        super().__init__([script.playing(app) if script else app], db="sqlite://", preload_speech=False)
        self._name, self._cases, self._script = app.name, cases, script

    async def _begin_chores(self) -> None:
        """A test's sessions do not expire, and with no queue nothing is sent, dialled or told to a webhook."""

    async def _open_toolbox(self, app: App, closing: contextlib.AsyncExitStack) -> Toolbox:
        unneeded = [key for key in app.all_tools if all(described(key, filed.mocks) for filed in self._cases)]
        self._toolbox = await open_toolbox(app, closing, MockedToolbox, without=unneeded)
        return self._toolbox

    async def play(self, filed: Filed) -> Verdict:
        if unknown := await self._toolbox.use(filed.mocks):
            return Verdict(filed, unknown)
        turns = list(enumerate(filed.case.turns))
        opening = turns.pop(0)[1] if filed.case.turns[0].is_opening else Turn()
        self._cue(opening)
        session = await begin(filed.case, self._archive, self._served[self._name])
        try:
            await session.advance()
            index, failures = 0, await self._judge(opening, session, [], [])
            if failures and opening is not filed.case.turns[0]:
                failures = [((), f"before the first turn, {text}") for _, text in failures]
            while turns and not failures:
                index, turn = turns.pop(0)
                failures = await self._take(turn, session)
            located: list[Mistake] = [(("turns", index, *place), text) for place, text in failures]
            return Verdict(filed, located, list(session.log.events))
        finally:
            # Otherwise a late result could start a reply in the middle of the next case.
            await session.end("test")

    async def _take(self, turn: Turn, session: Session) -> list[Mistake]:
        self._cue(turn)
        earlier, troubles = list(session.log.events), list[Trouble]()
        with session.log.followed_by(lambda item: troubles.append(item) if isinstance(item, Trouble) else None):
            try:
                if turn.say is not None:
                    await session.accept(turn.say, spoken=session.speaker is not None)
                elif asked := _pending(earlier):
                    await session.confirm(asked.call, bool(turn.approve), _OPERATOR if asked.by == "operator" else None)
                else:
                    return [(("approve",), "expected a confirmation to decide, but none was pending")]
            except AntiphonError as error:
                troubles.append(Trouble(error.code, error.message))
            return await self._judge(turn, session, earlier, troubles)

    async def _play_out(self, session: Session) -> None:
        """Until a person is needed. A `wait` step is over as soon as it has begun."""
        while True:
            await conversation.Session(self._served[self._name], session, None).wait()
            if session.log.standing.is_run or session.ended:  # A transfer ends the call before its result is stored.
                await session.settle()
            if not _end_of_wait(session.log.standing):
                return
            await session.intervene(lambda: _end_of_wait(session.log.standing))

    def _cue(self, turn: Turn) -> None:
        if self._script:
            self._script.begin_turn(turn.model or ())

    async def _judge(
        self, turn: Turn, session: Session, earlier: Sequence[Event], troubles: Sequence[Trouble]
    ) -> list[Mistake]:
        await self._play_out(session)
        faults = list(self._script.faults()) if self._script else []
        if self._script and self._script.ran_out:
            return faults  # Whatever else went wrong followed from that.
        store = {key: await session.log.saved(key) for key in turn.expect.store}
        happened = Happened(earlier, [*session.log.events[len(earlier) :], *troubles], store)
        if session.log.standing.is_run:
            run = run_of(session.record, session.log.events)
            happened = replace(happened, status=run.status, output=run.output)
        return [*((("expect", *place), text) for place, text in unmet(turn.expect, happened)), *faults]


def _end_of_wait(standing: Standing) -> list[Event]:
    if standing.ended or not ((pause := standing.place.pause) and pause.until):
        return []
    until, following = pause.until.isoformat(timespec="seconds"), standing.app.steps[pause.step].next
    return [StepFinished(step=pause.step, status="done", output=until, next=following)]


def _pending(history: Sequence[Event]) -> ConfirmationAsked | None:
    """The user's, or else the oldest that waits for an operator."""
    settled = {event.call for event in history if isinstance(event, Decided | ToolChanged)}
    standing = [event for event in history if isinstance(event, ConfirmationAsked) and event.call not in settled]
    return min(standing, key=lambda asked: asked.by != "user", default=None)
