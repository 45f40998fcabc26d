"""The courses that an app's flow can take: which steps it reaches, and what can have run before each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from antiphon.agents.app.definition import App
from antiphon.agents.app.fixed_steps import Ask, CallTool, End, ForEach, Send
from antiphon.agents.app.graphs import circles_in_order, reached
from antiphon.agents.app.steps import Agent, Step

# Loops that share their steps multiply the points, so the work has a limit that grows only as the app does.
_WORK, _WORK_PER_WAY = 100_000, 20


class _Point(NamedTuple):
    """Where a session can be. `Place` in agents/flow moves by the same rules."""

    phase: Literal["before", "after", "any agent", "run out", "approached"]
    step: str = ""
    loops: tuple[str, ...] = ()
    in_run: bool = False


@dataclass(frozen=True)
class Past:
    """What can be so where a template is filled in. Each set of steps is a number, with a bit for each."""

    begun: int = 0
    finished: int = 0
    in_loop: bool = False
    in_run: bool = False
    in_conversation: bool = False

    def __or__(self, other: "Past") -> "Past":
        return Past(
            _union(self.begun, other.begun),
            _union(self.finished, other.finished),
            self.in_loop or other.in_loop,
            self.in_run or other.in_run,
            self.in_conversation or other.in_conversation,
        )


class Course:
    def __init__(self, app: App, watched: Iterable[str]) -> None:
        """`has_run` knows only of the `watched` steps."""
        self._app = app
        self._steps: dict[str, Step] = {**app.agents, **app.steps}
        self._bits = {name: index for index, name in enumerate(dict.fromkeys(watched))}
        self._speakers = [name for name, agent in app.agents.items() if agent.speaks and agent.enabled]
        self._sends = [step for step in app.steps.values() if isinstance(step, Send) and step.enabled and step.start]
        self._openings = [app.first_step, *(str(send.start) for send in self._sends)]
        self._run_starts = [trigger.start for trigger in app.triggers.values() if trigger.start]
        self.taken = reached([*self._openings, *self._run_starts], self._named_by)
        """The steps to which the flow can come."""
        self.used = reached(self.taken, self._sub_agents_of)
        """With the agents that those can ask."""
        self._pasts = self._find_pasts()

    def past_of(self, group: str, name: str) -> Past | None:
        """Of one of the `agents`, `steps` or `tools`. None if it is never used, or the flow is too tangled to tell."""
        return self._pasts.get((group == "tools", name))

    def has_run(self, name: str, past: Past, *, to_its_end: bool) -> bool:
        return bool((past.finished if to_its_end else past.begun) >> self._bits[name] & 1)

    def _named_by(self, name: str) -> Iterator[str]:
        if name == "*":
            yield from self._speakers
        elif not (step := self._steps[name]).enabled:
            yield from filter(None, [step.next])
        else:
            yield from (target for _, target in step.ways_on())
            if isinstance(step, Agent):
                yield from ["*"] if step.handoffs == "*" else self._app.handoffs_of(name)

    def _sub_agents_of(self, name: str) -> list[str]:
        agent, agents = self._app.agent(name), self._app.agents
        return [each for each in agent.tool_names if each in agents and agents[each].enabled and agent.enabled]

    def _find_pasts(self) -> dict[tuple[bool, str], Past]:
        graph = self._graph()
        pasts: dict[tuple[bool, str], Past] = {}
        arriving: defaultdict[_Point, Past] = defaultdict(Past)
        for circle in circles_in_order(graph):
            past = Past()
            for point in circle:
                past |= arriving.pop(point, Past())
                if len(circle) > 1 or point in graph[point] or point.phase == "after":
                    past |= self._left_by(point)
            within = set(circle)
            for point in circle:
                if point.phase == "before" and self._steps[point.step].enabled:
                    here = Past(past.begun, past.finished, bool(point.loops), point.in_run, not point.in_run)
                    pasts[False, point.step] = pasts.get((False, point.step), here) | here
                for following in graph[point]:
                    if following not in within:
                        arriving[following] |= past | self._left_by(point)
        self._pass_to_tools(pasts)
        return pasts

    def _left_by(self, point: _Point) -> Past:
        if point.step not in self._bits or not self._steps[point.step].enabled:
            return Past()
        bit = 1 << self._bits[point.step]
        return Past(begun=bit, finished=bit if point.phase == "after" else 0)

    def _pass_to_tools(self, pasts: dict[tuple[bool, str], Past]) -> None:
        """The templates of a tool or a sub-agent are filled in wherever it is used."""
        users = [name for _, name in pasts]
        while users:
            asked = set()
            for name in users:
                step, past = self._steps[name], pasts[False, name]
                held = [step.tool.partition(".")[0]] if isinstance(step, CallTool) else self._app.tools_of(name)
                asked.update(sub_agents := self._sub_agents_of(name))
                tools = [each for each in held if each in self._app.all_tools]
                for key in [*((False, each) for each in sub_agents), *((True, each) for each in tools)]:
                    pasts[key] = pasts.get(key, past) | past
            users = list(asked)  # Sub-agents never ask in a circle.

    def _graph(self) -> dict[_Point, list[_Point]]:
        """A run from the app's own start is left out, as it can do nothing that a conversation cannot."""
        waiting = [_Point("before", name) for name in self._openings]
        waiting += [_Point("before", name, in_run=True) for name in self._run_starts]
        ways = sum(1 + sum(1 for _ in self._named_by(name)) for name in self.taken)
        graph: dict[_Point, list[_Point]] = {}
        work = _WORK + _WORK_PER_WAY * ways
        while waiting:
            if (point := waiting.pop()) not in graph:
                graph[point] = list(self._following(point))
                waiting += graph[point]
                if (work := work - (1 + len(graph[point])) * (1 + len(point.loops))) < 0:
                    return {}
        return graph

    def _following(self, point: _Point) -> Iterator[_Point]:
        match point.phase:
            case "any agent":
                yield from (point._replace(phase="before", step=name) for name in self._speakers)
            case "run out":
                yield from (_Point("before", self._app.first_step), _Point("approached"))
            case "approached":  # In writing, a `send` step joins the conversation that its recipient already has.
                yield from (_Point("before", str(send.start)) for send in self._sends if not send.dials)
            case "before":
                yield from self._on_beginning(point, self._steps[point.step])
            case "after":
                yield from self._on_finishing(point, self._steps[point.step])

    def _on_beginning(self, point: _Point, step: Step) -> Iterator[_Point]:
        if not step.enabled:
            yield from self._going_to(step.next, point)
            return
        yield point._replace(phase="after", loops=point.loops + (point.step,) * isinstance(step, ForEach))
        if isinstance(step, Agent) and step.handoffs == "*":
            yield point._replace(phase="any agent", step="")
        elif isinstance(step, Agent):
            yield from (point._replace(step=other) for other in self._app.handoffs_of(point.step))
        if isinstance(step, Agent | Ask) and not point.in_run:
            yield _Point("approached")
        if isinstance(step, CallTool) and not (step.on_error or point.in_run):
            yield _Point("run out")  # A refusal or a fault stops the flow, and is nothing unusual.

    def _on_finishing(self, point: _Point, step: Step) -> Iterator[_Point]:
        if isinstance(step, ForEach):
            yield self._arriving(step.do, point)
            point = point._replace(loops=point.loops[:-1])
        for key, target in step.ways_on():
            if key != ("do",):
                yield from self._going_to(target, point)
        stays = isinstance(step, Agent) and step.dialogue and not point.loops
        if not (step.next or stays or isinstance(step, End)):
            yield from self._going_to(None, point)

    def _going_to(self, target: str | None, point: _Point) -> Iterator[_Point]:
        if target is None and not point.loops:
            yield from [] if point.in_run else [_Point("run out")]
            return
        loops = point.loops
        for depth, loop in enumerate(loops):
            if (leaves := target is not None and target == self._steps[loop].next) or target == loop:
                loops = loops[: depth + (not leaves)]
                break
        yield self._arriving(target or loops[-1], point._replace(loops=loops))

    def _arriving(self, name: str, point: _Point) -> _Point:
        return point._replace(phase="after" if point.loops[-1:] == (name,) else "before", step=name)


def _union(first: int, second: int) -> int:
    """Often one of the two, which is then shared and not copied."""
    both = first | second
    return first if both == first else second if both == second else both
