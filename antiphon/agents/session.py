"""One conversation: it takes the user's messages one at a time, and keeps at most one reply in progress."""

import asyncio
import contextlib
import uuid
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from datetime import datetime
from typing import Any

from antiphon.agents.alarm import Alarm
from antiphon.agents.app.groups import MODE
from antiphon.agents.cast import Cast
from antiphon.agents.deadlines import next_deadline, overdue
from antiphon.agents.delivery import Speaker
from antiphon.agents.draft import Draft
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import AgentSaid, Decided, Delta, Ended, Event, Idle, Stopped, UserSaid, VarsGiven
from antiphon.agents.flow.standing import Move
from antiphon.agents.log import Log
from antiphon.agents.reply import Remark, Reply
from antiphon.agents.stopwatch import Stopwatch
from antiphon.agents.store import SessionRecord
from antiphon.agents.summary import summarise
from antiphon.agents.tools.actions import Actions
from antiphon.agents.tools.confirmation import decide_by_name

MAX_MESSAGE_CHARACTERS = 16_000
_STORAGE_RETRY_S, _LONGEST_RETRY_S = 2, 600


class Session:
    """Each coroutine here runs to its end even if its caller is cancelled, so the log never lags the store."""

    def __init__(self, record: SessionRecord, cast: Cast, log: Log) -> None:
        self.id, self.record, self.app, self.log = record.id, record, cast.app, log
        self.speaker: Speaker | None = None
        self._cast, self._tasks, self._standing = cast, cast.tasks, log.standing
        self._stopwatch = Stopwatch()
        self._actions = Actions(cast, log, self._stopwatch, lambda: self.speaker)
        self._floor = asyncio.Lock()
        self._wanting_floor = 0
        self._reply: tuple[Reply, asyncio.Task[bool]] | None = None
        self._offered: Draft | None = None
        self._summarising: asyncio.Task[None] | None = None
        self._retrying: asyncio.Task[None] | None = None
        self._retry_s = _STORAGE_RETRY_S
        self._idle_announced = True
        self._alarm = Alarm(self.wake)
        log.on_growth = self.wake  # This also keeps the session in memory while one of its tools runs.
        log.on_others_writing = self._notice_others

    @property
    def ended(self) -> bool:
        return self._standing.ended

    @property
    def idle(self) -> bool:
        """When this is false, `Idle` is still to be announced, provided that `advance` is called."""
        return self._idle_announced and not self._standing.move

    @property
    def replying(self) -> bool:
        return self._reply is not None

    @property
    def parked(self) -> bool:
        """Whether nothing more will happen until a person acts or a time comes."""
        return not (self._reply or self._wanting_floor or self._actions.busy or self._is_due)

    @property
    def in_progress(self) -> bool:
        """Whether this server is doing something for it."""
        return bool(self._reply or self._wanting_floor or self._actions.busy or self.speaker or self._retrying)

    @property
    def has_work(self) -> bool:
        """Whether there is a reason for this server to hold it."""
        return not self.log.erased and bool(self._is_due or self.speaker)

    @property
    def so_far(self) -> Delta | None:
        return self._reply[0].delivery.so_far if self._reply else self.log.relayed

    @property
    def held(self) -> bool:
        """Whether it is a run that waits at the spending limit. It has no user to ask again, so it is not refused."""
        return self._standing.is_run and self.log.tab.is_spent and self._cast.spends_next(self._standing)

    def follow(self, cast: Cast) -> None:
        """The app has changed. A reply in progress goes on as it began, but its calls are checked against this."""
        self._cast = self._actions.cast = cast
        self.app = self._standing.app = cast.app

    def replay(self, after: int) -> list[Event | Delta]:
        """What a client that last saw `after` has missed."""
        return [*self.log.events[after:], *([so_far] if (so_far := self.so_far) else [])]

    def draft(self, said: UserSaid) -> Draft | None:
        """Begin the answer to words that may yet turn out not to be the user's whole turn, if an agent is next."""
        said = said.model_copy(update={"seq": len(self.log.events) + 1})
        standing = self._standing.supposing(said)
        name, busy = standing.place.step or "", standing.working
        if standing.move is Move.ACT and name in self.app.agents and self.app.agents[name].enabled and not busy:
            with contextlib.suppress(AntiphonError):  # The reply will report it.
                self.log.tab.check()
                if self._cast.toolbox.is_ready(self.app, name):
                    agent, request = self.app.agents[name], self._cast.prompt(standing, name).request()
                    report = self.log.tab.report(name, "reply" if agent.speaks else "step", said.seq)
                    return self._cast.draft(name, request, agent.limits.seconds, report)
        return None

    async def accept(
        self,
        text: str,
        message_id: str | None = None,
        *,
        files: Sequence[str] = (),
        spoken: bool = False,
        keyed: bool = False,
        continues: bool = False,
        draft: Draft | None = None,
    ) -> UserSaid:
        """Store the message, unless its id is known, and begin the reply: from that draft, if it still fits."""
        if not (text.strip() or files):
            raise AntiphonError("bad_frame", "The message has no text: it needs `text` or `files`.")
        if len(text) > MAX_MESSAGE_CHARACTERS:
            limit = f"the limit is {MAX_MESSAGE_CHARACTERS:,}"
            raise AntiphonError("too_large", f"The message has {len(text):,} characters; {limit}.")
        attached = await self.log.folder.find(files)
        said = UserSaid(
            id=message_id or uuid.uuid4().hex,
            text=text,
            files=attached,
            spoken=spoken,
            keyed=keyed,
            continues=continues,
        )
        return await self.take(said, draft)

    async def take(self, said: UserSaid, draft: Draft | None) -> UserSaid:
        """As `accept`, for a message that has been checked."""
        if not draft and self._awaits_hold_for(said):
            with self.log.witness.at_work():
                self._offer(draft := self.draft(said))  # The model works while the hold is taken.
        await self._in_turn(self._accept(said, draft))
        return self.log.messages[said.id]

    @contextlib.asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        """No reply runs meanwhile, since the user has more to say. One that this stops is taken up afterwards."""
        self._wanting_floor += 1
        try:
            await self._in_turn(self._stop_reply())
            yield
        finally:
            self._wanting_floor -= 1
            self.wake()

    async def confirm(self, call: str, approve: bool, operator: str | None = None) -> Decided:
        """Store the decision, unless the same one has been taken already."""
        await self._in_turn(self._confirm(call, approve, operator))
        decided = self._standing.calls[call].decided
        assert decided
        return decided

    async def set_mode(self, mode: str) -> None:
        """It holds from the model's next request, and for any call that has not started."""
        if not self.app.modes:
            raise AntiphonError("bad_frame", "This app has no `modes`.")
        self.app.check_mode({MODE: mode})

        def if_open() -> list[Event]:
            if self.ended:
                raise AntiphonError("session_ended", "This session has ended.")
            return [VarsGiven(vars={MODE: mode})] * (self._standing.vars.get(MODE) != mode)

        await self.intervene(if_open)

    async def advance(self) -> None:
        """Greet a new user, and take up whatever a restart left unfinished."""
        await self._in_turn(self._advance())

    async def settle(self) -> None:
        """Advance until it is parked. Cancelling is safe."""
        stirred = asyncio.Event()
        with self.log.followed_by(lambda _: stirred.set()):
            await self.advance()
            while not self.parked:
                stirred.clear()
                try:
                    async with asyncio.timeout(_STORAGE_RETRY_S):  # `wait_for` can swallow a cancellation.
                        await stirred.wait()
                except TimeoutError:
                    self.wake()  # A write that failed leaves nothing to wake it.
                await asyncio.sleep(0)

    async def intervene(self, decide: Callable[[], Sequence[Event]], *, stop: bool = False) -> None:
        """Store what `decide` returns, for someone other than the user; with `stop`, after ending the reply."""

        async def intervene() -> None:
            if stop and decide():
                await self._stop_reply()
            await self.log.commit(decide)

        await self._in_turn(intervene())

    def read_aloud(self, text: str) -> None:
        """On a call, once what is being said is over. The text is in the log already."""

        async def read() -> None:
            async with self._floor:
                earlier = self._reply
                if not earlier and self.speaker and self.log.hold.may_reply and not self.ended:
                    self._begin(Remark(text, last=False, interruptible=True, stored=True))
            if earlier:
                await asyncio.wait([earlier[1]])
                await read()

        if self.speaker:
            self._tasks.start(read())

    async def remark(self, text: str, *, last: bool = False, interruptible: bool = True) -> bool:
        """Say something unasked, if nothing else is going on, and return whether all of it was heard.

        Unless these are the `last` words, a question that stands is repeated instead: "Are you there?" invites a yes.
        """
        if self._reply or self._wanting_floor or self.ended or not self.log.hold.may_reply:
            return False
        await asyncio.wait([task := self._begin(Remark(text, last, interruptible))])
        return not task.cancelled() and task.result()

    async def interrupt(self) -> None:
        await self._in_turn(self._interrupt())

    async def end(self, reason: str, *last: Event) -> None:
        """Those events are stored with its end, unless it has ended already."""
        await self._in_turn(self._end(reason, *last))

    async def end_if_quiet(self, reason: str, since: datetime) -> None:
        """Unless the user has acted after that time, a call or a reply is in progress, or it is a run."""

        async def end() -> None:
            returned = any(isinstance(each, UserSaid | Decided) and each.at > since for each in self.log.events)
            if not (returned or self._reply or self.speaker or self._standing.is_run) and self.log.hold.mine:
                await self._end(reason)

        await self._in_turn(end())

    async def erase(self) -> None:
        """Delete all that is stored of it, and end it, so that its clients and its call are told."""
        await self._in_turn(self._erase())

    async def stop_own_reply(self) -> None:
        if self._reply:
            reply, task = self._reply
            reply.stop()
            await task

    def wake(self) -> None:
        """Begin whatever is due."""
        hold = self.log.hold
        if not self._overdue():
            self._alarm.set(next_deadline(self.record, self._standing))
            self._actions.wake()  # Not otherwise, or a call could start after the timeout.
        elif hold.mine and not (self._wanting_floor or self._tasks.closed):
            self._take_turn(self._keep_time())
        if not hold.may_reply and self.has_work:
            hold.seek()
        if not (self._reply or self._wanting_floor):
            if self._is_moving and hold.may_reply and not self._tasks.closed:
                self._begin()
            self._offer(None)
        self._announce_idle()
        hold.review()

    @property
    def _is_moving(self) -> bool:
        return bool(self._standing.move) and not self.held

    @property
    def _is_due(self) -> bool:
        return bool(self._is_moving or self._actions.due or self._overdue())

    def _awaits_hold_for(self, said: UserSaid) -> bool:
        """Whether, as far as this server knows, nothing else stands between that message and its reply."""
        is_new = said.id not in self.log.messages and not (self.ended or self._standing.is_run)
        return is_new and self.idle and not (self.log.hold.mine or self._wanting_floor)

    def _notice_others(self, events: Sequence[Event]) -> None:
        for event in events if self.log.hold.shared else ():
            if isinstance(event, AgentSaid) and event.operator:
                self.read_aloud(event.text)
            elif isinstance(event, UserSaid | Decided | AgentSaid):
                self._idle_announced = False

    async def _in_turn(self, work: Coroutine[Any, Any, None]) -> None:
        await asyncio.wait([task := self._take_turn(work)])
        task.result()

    def _take_turn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        async def hold_floor() -> None:
            try:
                async with self._floor, self.log.hold.turn():
                    with self.log.witness.at_work():
                        await work
            finally:
                work.close()
                self._wanting_floor -= 1
                self.wake()

        self._wanting_floor += 1
        return self._tasks.start(hold_floor())

    async def _accept(self, said: UserSaid, draft: Draft | None) -> None:
        def if_welcome() -> list[Event]:
            if said.id in self.log.messages:
                return []
            if self.ended:
                raise AntiphonError("session_ended", "This session has ended.")
            if self._standing.is_run and self._standing.awaited_answer is None:
                raise AntiphonError("not_pending", "This run is not waiting for an answer.")
            return [said]

        if not if_welcome():
            return
        await self._stop_reply(if_welcome)
        if self.log.hold.mine:
            self._offer(draft or self.draft(said))  # The model works while the disk does.
        elif draft:
            draft.stop()
        try:
            await self.log.commit(if_welcome)
        except AntiphonError:
            self._offer(None)
            raise
        self._idle_announced = False

    async def _confirm(self, call: str, approve: bool, operator: str | None) -> None:
        def if_undecided() -> Sequence[Event]:
            return decide_by_name(self._standing, call, approve, operator)

        if not if_undecided():
            return
        if not operator:
            await self._stop_reply(if_undecided)  # It may still be reading the question out.
        await self.log.commit(if_undecided)
        self._idle_announced = False

    async def _advance(self) -> None:
        if self._standing.move is Move.GREET and not (self._reply or self.speaker) and self.log.hold.may_reply:
            # In text it takes no time, and so comes before any message.
            await asyncio.wait(
                [
                    self._begin(),
                    greeted := self._tasks.start(self.log.until(lambda: self._standing.move is not Move.GREET)),
                ],
                return_when=asyncio.FIRST_COMPLETED,
            )
            greeted.cancel()

    async def _interrupt(self) -> None:
        if self._standing.is_run:
            raise AntiphonError("forbidden", "A run cannot be interrupted, only cancelled.")
        await self._stop_reply()
        await self.log.commit(lambda: [Stopped()] if self._standing.move and not self._standing.question else [])

    async def _end(self, reason: str, *last: Event) -> None:
        await self._stop_reply()
        await self.log.commit(lambda: [] if self.ended else [*last, Ended(reason=reason)])

    async def _erase(self) -> None:
        await self.log.erase()
        await self._end("deleted")

    def _overdue(self) -> list[Event]:
        return overdue(self.record, self._standing)

    async def _keep_time(self) -> None:
        try:
            if any(isinstance(event, Ended) for event in self._overdue()):
                await self._stop_reply()
            await self.log.commit(self._overdue)
        except AntiphonError:  # The store has logged it.
            await asyncio.sleep(_STORAGE_RETRY_S)

    def _offer(self, draft: Draft | None) -> None:
        if self._offered and self._offered is not draft:
            self._offered.stop()
        self._offered = draft

    def _begin(self, remark: Remark | None = None) -> asyncio.Task[bool]:
        """The task says whether the reply ran to its end."""

        async def run() -> bool:
            try:
                with self.log.witness.replying(offered):
                    await reply.run(remark)
            finally:
                self._reply = None
                if not reply.is_owed:
                    self._retry_s = _STORAGE_RETRY_S
                elif not (self._retrying or self._tasks.closed):
                    self._retrying = self._tasks.start(self._reply_later())
                self._announce_idle()
                self.log.hold.review()
            self._summarise()
            return not reply.delivery.stopped.done()

        self._idle_announced = False
        self._stopwatch.restart()
        reply = Reply(self._cast, self.log, self._stopwatch, lambda: self.speaker, offered := self._offered)
        self._reply, self._offered = (reply, task := self._tasks.start(run())), None
        return task

    async def _reply_later(self) -> None:
        """Ever later, since each try asks the model. The write that failed may have been stored after all."""
        await asyncio.sleep(self._retry_s)
        self._retry_s = min(2 * self._retry_s, _LONGEST_RETRY_S)
        while self._retrying:
            try:
                await self.log.catch_up()
                self._retrying = None
            except AntiphonError:  # The store has logged it.
                await asyncio.sleep(_STORAGE_RETRY_S)
        self.wake()

    async def _stop_reply(self, is_needed: Callable[[], object] = lambda: True) -> None:
        """What it is stopped for may turn out to have been stored by another server, and the reply to answer it."""
        await self.stop_own_reply()
        await self.log.hold.hush(is_needed)

    def _summarise(self) -> None:
        wanted = any(agent.context.summary for agent in self.app.agents.values()) and not self._wanting_floor
        if wanted and not self.ended and (not self._summarising or self._summarising.done()):
            with self.log.witness.at_work():
                self._summarising = self._tasks.start(summarise(self._cast, self.log))

    def _announce_idle(self) -> None:
        if self._is_moving and not self.log.hold.may_reply:  # Another server is replying, or is about to.
            self._idle_announced = False
        elif not (self._reply or self._wanting_floor or self._idle_announced):
            self._idle_announced = True
            self.log.announce(Idle())
