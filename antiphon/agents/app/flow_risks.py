"""Finds what a flow reads that cannot be there, and the steps that it can never take."""

import functools
from collections.abc import Collection, Iterator
from typing import Any

from antiphon.agents.app.course import Course, Past
from antiphon.agents.app.definition import App
from antiphon.agents.app.fixed_steps import Branch, CallTool, ForEach, Save, Send, SetVars
from antiphon.agents.app.graphs import reached
from antiphon.agents.app.readings import Reading, readings_in
from antiphon.agents.app.settings import Mistake, suggestion
from antiphon.agents.app.steps import Agent, Step
from antiphon.agents.app.tools import ToolSettings
from antiphon.agents.tools.builtins import function_for
from antiphon.agents.tools.function import Function
from antiphon.agents.tools.untrusted.functions import Unimported

_OF_A_FAILURE = ("error", "code")
_OF_A_PASS = ("item", "index")
_MAY_ADD_FIELDS = (
    *("$ref", "$dynamicRef", "allOf", "anyOf", "oneOf", "if", "dependentSchemas", "dependencies"),
    *("additionalProperties", "patternProperties", "unevaluatedProperties"),
)
_MOST_TO_SUGGEST_FROM = 200


def risks_in_flow(app: App) -> Iterator[Mistake]:
    """`app` is resolved, so that its functions are known."""
    return _Flow(app).risks()


class _Flow:
    def __init__(self, app: App) -> None:
        self._app = app
        self._steps: dict[str, Step] = {**app.agents, **app.steps}
        self._readings = list(_readings_of(app))
        read = (each.name for each in self._readings if each.holder == "steps")
        self._course = Course(app, (name for name in read if name in self._steps))

    def risks(self) -> Iterator[Mistake]:
        for name, step in self._steps.items():
            if step.enabled and name not in self._course.used:
                ways = "a `next`, `handoffs` or `tools`" if isinstance(step, Agent) else "a `next` or a `start`"
                group = "agents" if isinstance(step, Agent) else "steps"
                yield (group, name), f"the flow never reaches `{name}`; name it in {ways}, or remove it"
        for reading in self._readings:
            if fault := self._fault_in(reading):
                yield reading.place, fault
        yield from self._arguments()

    def _fault_in(self, reading: Reading) -> str | None:
        group, *rest = reading.place
        past = Past(in_conversation=True) if group == "greeting" else self._course.past_of(str(group), str(rest[0]))
        match reading.holder, reading.name:
            case "steps", str(name) if name in self._steps:
                return self._in_field(name, reading) or self._in_order(name, reading, past) or self._in_way(reading)
            case "steps", str(name):
                return f"`{reading.spelt()}` is never defined here; {_advice(name, self._steps)}"
            case "secrets", str(name) if name not in self._app.secrets:
                return f"`{reading.spelt()}` is not among the app's `secrets`; {_advice(name, self._app.secrets)}"
            case "item", _ if past and not past.in_loop:
                return "`item` is never defined here, as this is in no loop; a loop's steps are those from its `do` on"
            # Whoever opens a conversation through the API may give it any variable, so only a run's are all known.
            case "vars", str(name) if past and not (past.in_conversation or reading.guarded):
                if (known := self._vars_of_runs) is not None and name not in known:
                    return f"nothing sets `{reading.spelt()}` in a run; {_advice(name, known)}"
            case "previous", None:
                return self._in_way(reading)
        return None

    def _in_field(self, name: str, reading: Reading) -> str | None:
        step, fields = self._steps[name], reading.path[2:]
        if not fields or fields[0] in _OF_A_FAILURE:
            return None
        if isinstance(step, Agent) and step.output is not None:
            return _against(step.output, reading)
        if isinstance(fields[0], int):
            return None
        if isinstance(step, Agent):
            return f"`{name}` answers in prose, which has no field `{fields[0]}`; give it an `output`"
        if isinstance(step, ForEach) and fields[0] not in _OF_A_PASS:
            return f"the loop `{name}` has no field `{fields[0]}`; it has `item` and `index`, and afterwards is a list"
        return None

    def _in_order(self, name: str, reading: Reading, past: Past | None) -> str | None:
        course, spelt = self._course, reading.spelt()
        if not past:
            return None
        if not self._steps[name].enabled:
            return None if reading.guarded else f"`{spelt}` is never defined, as `{name}` is not enabled"
        if name not in course.used:  # That has a warning of its own.
            return None
        if name not in course.taken:
            return f"`{spelt}` is never defined, as a sub-agent's answer goes only to the agent that asked"
        if not course.has_run(name, past, to_its_end=not any(key in _OF_A_FAILURE for key in reading.path[2:3])):
            return f"`{spelt}` is never defined here, as `{name}` cannot have finished by then"
        return None

    def _in_way(self, reading: Reading) -> str | None:
        group, *rest = reading.place
        if not (reading.searched and group == "steps" and isinstance(self._steps[str(rest[0])], Branch)):
            return None
        advice = "a model words it differently each time, so give that agent an `output` and test one of its fields"
        if reading.holder == "previous" and rest[0] in self._after_prose:
            return f"this tests `previous`, which here is an agent's prose; {advice}"
        if len(reading.path) == 2 and _gives_prose(self._steps[str(reading.name)]):
            return f"this tests the prose of `{reading.name}`; {advice}"
        return None

    @functools.cached_property
    def _after_prose(self) -> set[str]:
        """The steps at which `previous` can be what an agent wrote freely."""

        def keeping_previous(name: str) -> list[str]:
            if not (step := self._steps[name]).enabled:
                return [step.next] if step.next else []
            silent = isinstance(step, Branch | Save | Send | SetVars)
            return [target for key, target in step.ways_on() if silent and key != ("on_error",)]

        writers = (self._steps[name] for name in self._app.agents if name in self._course.taken)
        return reached((step.next for step in writers if step.next and _gives_prose(step)), keeping_previous)

    @functools.cached_property
    def _vars_of_runs(self) -> Collection[str] | None:
        """None if a run can call a function, which may set any."""
        for key, tool in self._app.all_tools.items():
            if (tool.python or tool.prepare) and (past := self._course.past_of("tools", key)) and past.in_run:
                return None
        changes = (step.set for step in self._app.steps.values() if isinstance(step, SetVars))
        return dict.fromkeys(name for each in (self._app.first_vars, *changes) for name in each)

    def _arguments(self) -> Iterator[Mistake]:
        schema_of = functools.cache(lambda key: _parameters_of(self._app.all_tools[key]))
        for name, step in self._app.steps.items():
            if not isinstance(step, CallTool) or not (tool := self._app.all_tools.get(step.tool)):
                continue
            schema, at = schema_of(step.tool), ("steps", name, "args")
            known = _fields_of(schema)
            for given in step.args:
                if given in tool.bind:
                    yield (*at, given), f"`{given}` is ignored, as the `bind` of `{step.tool}` fixes it; remove it"
                elif known is not None and given not in known:
                    yield (*at, given), f"`{step.tool}` has no parameter `{given}`; {_advice(given, known)}"
            for needed in schema.get("required", []):
                if needed not in step.args and needed not in tool.bind:
                    yield at, f"`{step.tool}` needs `{needed}`; add it to `args`"


def _readings_of(app: App) -> Iterator[Reading]:
    yield from readings_in(app.greeting, ("greeting",))
    for name, agent in app.agents.items():
        texts = {key: getattr(agent, key) for key in ("role", "goal", "instructions", "query")}
        yield from readings_in(texts, ("agents", name))
    yield from readings_in(app.steps, ("steps",))
    for key, tool in app.all_tools.items():
        http = tool.http and dict(tool.http) | {"auth": None}
        yield from readings_in({"bind": tool.bind, "confirm": tool.confirm, "http": http}, ("tools", key))


def _gives_prose(step: Step) -> bool:
    return isinstance(step, Agent) and step.enabled and step.output is None


def _parameters_of(tool: ToolSettings) -> dict[str, Any]:
    if tool.http:
        return {"properties": {}} | (tool.parameters or {})
    code = function_for(tool.builtin) if tool.builtin else tool.python
    if isinstance(code, Unimported):
        return code.parameters
    return Function(code).parameters if callable(code) else {}


def _fields_of(schema: Any) -> dict[str, Any] | None:
    """None unless the schema lists them all. One that is silent about other fields is taken to want none."""
    if not (isinstance(schema, dict) and isinstance(fields := schema.get("properties"), dict)):
        return None
    if any(schema.get(key, False) is not False for key in _MAY_ADD_FIELDS):
        return None
    required = schema.get("required")
    return fields | {name: {} for name in required if name not in fields} if isinstance(required, list) else fields


def _against(schema: Any, reading: Reading) -> str | None:
    for length, key in enumerate(reading.path[2:], 2):
        if isinstance(key, int):
            schema = schema.get("items") if isinstance(schema, dict) and "prefixItems" not in schema else None
        elif (fields := _fields_of(schema)) is None:
            return None
        elif key not in fields:
            return f"`{reading.spelt(length)}` has no field `{key}` in its `output`; {_advice(key, fields)}"
        else:
            schema = fields[key]
    return None


def _advice(wrong: str, known: Collection[str]) -> str:
    return suggestion(wrong, known) if len(known) <= _MOST_TO_SUGGEST_FROM else "check its spelling"
