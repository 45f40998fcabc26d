"""Takes the steps that no model plays. Each ends in one write to the log, so a crash leaves it done or not begun."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from antiphon.agents import events as logged
from antiphon.agents.app import fixed_steps as kinds
from antiphon.agents.app.messengers import CHATS, chat_of
from antiphon.agents.app.phone import number_to_dial
from antiphon.agents.cast import Cast
from antiphon.agents.delivery import Delivery
from antiphon.agents.errors import AntiphonError, Code
from antiphon.agents.events import Ended, Event, Paused, Requested, StepFinished
from antiphon.agents.expressions import duration, moment
from antiphon.agents.flow.calls import Call
from antiphon.agents.hold import HoldLostError
from antiphon.agents.knowledge.sources import behind_call, behind_text
from antiphon.agents.log import Log
from antiphon.agents.templates import as_text, evaluate, render
from antiphon.agents.tools.freezing import VetoedError, freeze, new_call_id
from antiphon.agents.tools.protocol import ToolError
from antiphon.agents.tools.running import MAX_VALUE_CHARACTERS

MAX_ITEMS = 1000
MAX_KEY_CHARACTERS = 500
_LONGEST_WAIT_DAYS = 3660


class FixedStep:
    def __init__(self, cast: Cast, log: Log, delivery: Delivery, name: str) -> None:
        self._cast, self._log, self._delivery, self._name = cast, log, delivery, name
        self._standing, self._place, self._step = log.standing, log.standing.place, cast.app.steps[name]

    async def take(self) -> None:
        """Raises `AntiphonError` if it fails."""
        if isinstance(self._step, kinds.Save):
            await self._save(self._step)
        else:
            await self._log.append(*await self._events())

    async def _events(self) -> Sequence[Event]:
        match step := self._step:
            case kinds.Say():
                text = render(step.say, self._standing.scope).strip()
                sources = behind_text(self._log, step.say)
                said = [await self._delivery.say(self._name, text, sources=sources)] if text else []
                return [*said, self._answered(text)]
            case kinds.Ask():
                return await self._ask(step)
            case kinds.CallTool():
                return self._call(step)
            case kinds.SetVars():
                self._cast.app.check_mode(changes := self._value(step.set))
                return [self._done(changes, vars=changes)]
            case kinds.Branch():
                way = next((way for way in step.branch if self._holds(way.when)), None)
                following = way.next if way else step.next
                return [self._done(following, input=way and way.when, next=following)]
            case kinds.ForEach():
                return self._loop(step)
            case kinds.Wait():
                return [Paused(step=self._name, until=self._time(self._value(step.wait)))]
            case kinds.Load():
                saved = await self._log.saved(key := self._key(step.load))
                return [self._answered(self._value(step.default) if saved is None else saved, input=key)]
            case kinds.Send():
                return self._send(step)
        assert isinstance(step, kinds.End)
        last = self._done(None) if step.output is None else self._answered(self._value(step.output))
        return [*[last] * (self._standing.is_run or step.output is not None), Ended(reason="end")]

    async def _ask(self, step: kinds.Ask) -> Sequence[Event]:
        if (answer := self._place.answer) and isinstance(asked := self._place.begun, Paused):
            return [self._answered(answer.text, input=asked.question)]
        if not (text := render(step.ask, self._standing.scope).strip()):
            raise AntiphonError("template_failed", "The question is empty.")
        said = await self._delivery.say(self._name, text, sources=behind_text(self._log, step.ask))
        return [said, *[Paused(step=self._name, question=text)] * bool(said.text)]

    def _call(self, step: kinds.CallTool) -> Sequence[Event]:
        if isinstance(call := self._place.begun, Call) and call.outcome:
            if call.outcome.status == "done" and not call.outcome.result:
                sources = behind_call(self._log, call.outcome.seq)
                return [self._answered(call.outcome.value, input=call.request.arguments, sources=sources)]
            if call.outcome.status != "declined" or call.was_refused:  # Otherwise its question got no answer.
                raise _failure_of(call)
        source, _, target = step.tool.partition(".")
        if not (tool := self._cast.toolbox.find(source, target or source)):
            raise AntiphonError("step_failed", f"The tool `{step.tool}` is not available now.")
        try:
            frozen = freeze(tool, self._value(step.args), self._standing, self._standing.seq)
        except ToolError as error:
            raise AntiphonError(
                "declined" if isinstance(error, VetoedError) else "bad_frame", f"`{step.tool}`: {error}"
            ) from None
        # A person's yes is to one call, under its own id.
        earlier = [each.request for each in self._place.tries if isinstance(each, Call) and not frozen["confirm_by"]]
        first = next((each.id for each in earlier if each.digest == frozen["digest"]), None)
        request = Requested(id=(call_id := new_call_id()), model_id=call_id, name=tool.name, retry_of=first, **frozen)
        return [
            logged.ToolsRequested(agent=self._place.agent, step=self._name, calls=(request,), seen=self._standing.seq)
        ]

    def _loop(self, step: kinds.ForEach) -> Sequence[Event]:
        loops = self._place.loops
        if loops and (loop := loops[-1]).step == self._name:
            more = len(loop.results) < len(loop.items)
            return [logged.PassBegun(next=step.do) if more else self._answered(list(loop.results), input=loop.items)]
        if not isinstance(items := self._value(step.for_each), list):
            raise AntiphonError("template_failed", f"`for_each` should give a list, not `{as_text(items)[:60]}`.")
        if (passes := len(items) * math.prod(len(each.items) for each in loops)) > MAX_ITEMS:
            raise AntiphonError("too_large", f"This loop would make {passes:,} passes; the limit is {MAX_ITEMS:,}.")
        return [logged.LoopBegun(step=self._name, items=items)]

    async def _save(self, step: kinds.Save) -> None:
        key, before = self._key(step.save), self._standing.seq
        while True:
            was = await self._log.saved(key)
            value = self._value(step.value, saved=was)
            try:
                return await self._log.append(logged.Saved(key=key, value=value, was=was), self._done(value, input=key))
            except AntiphonError as error:
                is_stale = isinstance(error, HoldLostError) or self._standing.seq != before
                if error.code != "session_conflict" or is_stale:
                    raise

    def _send(self, step: kinds.Send) -> Sequence[Event]:
        text, to = render(step.send, self._standing.scope).strip(), as_text(self._value(step.to)).strip()
        if not (text and to):
            raise AntiphonError("template_failed", f"`{'to' if text else 'send'}` is empty.")
        app, channel, named = self._cast.app, str(step.channel), to.partition(":")[0]
        if named in step.possible_channels and getattr(app.channels, named):
            channel = named
        to = number_to_dial(app.phone, to) if step.dials else chat_of(channel, to) if channel in CHATS else to
        posted = logged.Posted(channel=channel, to=to, text=text, start=step.start, vars=self._value(step.vars))
        return [posted, self._done(text, input={"channel": channel, "to": to})]

    def _holds(self, condition: str) -> bool:
        return bool(evaluate(condition, self._standing.scope))

    def _value(self, template: Any, **more: Any) -> Any:
        value = evaluate(template, self._standing.scope | more, strict=True)
        if len(as_text(value)) > MAX_VALUE_CHARACTERS:
            raise AntiphonError("too_large", f"A step's value may hold {MAX_VALUE_CHARACTERS:,} characters.")
        return value

    def _key(self, template: str) -> str:
        key = as_text(self._value(template))
        if not 0 < len(key) <= MAX_KEY_CHARACTERS or "\0" in key:
            raise AntiphonError("template_failed", f"A key should be text of 1 to {MAX_KEY_CHARACTERS} characters.")
        return key

    def _time(self, value: Any) -> datetime:
        now, length = datetime.now(UTC), duration(value)
        try:
            until = moment(value, ZoneInfo(self._cast.app.timezone)) if length is None else now + length
        except (ValueError, OverflowError) as error:
            raise AntiphonError("template_failed", f"`wait`: {error}, or a length such as 10m.") from None
        if (until - now).days > _LONGEST_WAIT_DAYS:
            raise AntiphonError("too_large", "A step may wait for ten years.")
        return until

    def _answered(self, output: Any, **fields: Any) -> StepFinished:
        fields.setdefault("next", self._step.next)
        return StepFinished(step=self._name, output=output, **fields)

    def _done(self, output: Any, **fields: Any) -> StepFinished:
        return self._answered(output, status="done", **fields)


def _failure_of(call: Call) -> AntiphonError:
    assert call.outcome
    cause = call.outcome.result.removeprefix("Error: ")
    failures: dict[str, tuple[Code, str]] = {
        "declined": ("declined", f"The {call.request.confirm_by} refused."),
        "expired": ("expired", "It was not confirmed in time."),
        "unknown": ("outcome_unknown", cause.partition(" Tell the user")[0]),
        "done": ("too_large", cause),
    }
    return AntiphonError(*failures.get(call.outcome.status, ("step_failed", cause)))
