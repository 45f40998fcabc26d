"""Turns the calls in a model's answer into events: checked, bound and frozen. Nothing runs here."""

from collections.abc import Sequence
from typing import Any

from antiphon.agents import schemas
from antiphon.agents.cast import Cast
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import (
    Ended,
    Event,
    HandedOff,
    Requested,
    StepFinished,
    TakenOver,
    ToolChanged,
    ToolsRequested,
)
from antiphon.agents.flow.calls import Call
from antiphon.agents.flow.standing import Standing
from antiphon.agents.json_text import read_json
from antiphon.agents.models.protocol import Completion, Json, ToolCall
from antiphon.agents.tools.builtin import FINISH, valid_name
from antiphon.agents.tools.freezing import freeze, new_call_id
from antiphon.agents.tools.offers import Offers
from antiphon.agents.tools.protocol import Offer, Tool, ToolError

MAX_CALLS = 100
MAX_ARGUMENT_CHARACTERS = 100_000


class Requests:
    def __init__(self, cast: Cast, standing: Standing, agent: str, seen: int, parent: Call | None = None) -> None:
        """`seen` is the last event that the model knew of."""
        self._standing, self._name, self._seen, self._parent = standing, agent, seen, parent
        self._agent, self._toolbox = cast.app.agents[agent], cast.toolbox
        offers = Offers(cast.toolbox, standing, agent, parent)
        self._offers, self._groups = offers.callable, offers.groups
        self._accepted: list[Requested] = []
        self._moves: list[Event] = []

    def over_limit(self, calls: Sequence[ToolCall]) -> AntiphonError | None:
        names, limits = {call.name for call in calls}, self._agent.limits
        rounds = len(self._parent.batches) if self._parent else self._standing.place.rounds
        if rounds >= limits.steps and not (names == {FINISH} and self._can_finish(calls)):
            return AntiphonError("limit_exceeded", "Sequential tool calls limit exceeded")
        if len(names) > limits.tools_per_step:
            return AntiphonError("limit_exceeded", "Unique tool calls limit exceeded")
        if len(calls) > MAX_CALLS:
            return AntiphonError("limit_exceeded", f"The model made more than {MAX_CALLS} tool calls at once.")
        return None

    def events(self, completion: Completion, text: str = "") -> list[Event]:
        """`text` is what the agent said with them."""
        requests, refusals = [], []
        for call in completion.calls:
            # A provider refuses a history that holds a name which it would not take for a tool.
            name = valid_name(call.name) or "unnamed"
            request = Requested(id=new_call_id(), model_id=call.id, name=name, extra=call.extra)
            try:
                request = request.model_copy(update={"arguments": _parse(call.arguments)})
                request = request.model_copy(update=self._check(request, completion.calls, text))
                self._accepted.append(request)
            except ToolError as fault:
                refusals.append(
                    ToolChanged(call=request.id, name=request.name, status="failed", result=f"Error: {fault}")
                )
            requests.append(request)
        parent = self._parent.request.id if self._parent else None
        made = ToolsRequested(
            agent=self._name, calls=tuple(requests), seen=self._seen, parent=parent, extra=completion.extra
        )
        return [made, *refusals, *self._moves]

    def _check(self, request: Requested, calls: Sequence[ToolCall], text: str) -> dict[str, Any]:
        if not (offer := self._offers.get(request.name)):
            raise ToolError(f"there is no tool `{request.name}`")
        if isinstance(offer, Tool):
            # The caller would be gone before they could be asked, or told, about the others.
            if self._toolbox.is_transfer(offer.source) and (len(calls) > 1 or self._standing.open):
                raise ToolError(f"call `{offer.name}` alone, and only when no other call is running or awaits approval")
            return self._check_tool(offer, request.arguments)
        if offer.kind == "handoff":
            return {"kind": "settled", "result": self._hand_off(offer)}
        if offer.kind == "end":
            self._moves += [Ended(reason="end_call")] * (len(calls) == 1)
            return {"kind": "settled", "result": "Ended." if len(calls) == 1 else "Error: call `end_call` alone"}
        if offer.kind == "finish":
            if not self._can_finish(calls):
                return {
                    "kind": "settled",
                    "result": "Error: call `finish` alone, and only when no other call is running or awaits approval",
                }
            output = request.arguments.get("result") or text
            self._moves.append(StepFinished(step=self._name, output=output, next=self._agent.next))
            return {"kind": "settled", "result": "Finished."}
        if fault := schemas.fault_in(request.arguments, offer.parameters):
            raise ToolError(fault)
        if not all(request.arguments[name].strip() for name in offer.parameters["required"]):
            raise ToolError("the text is blank")
        if offer.kind == "fetch":
            names = ", ".join(dict.fromkeys(tool.name for tool in self._groups[request.arguments["name"]]))
            return {"kind": "settled", "target": request.arguments["name"], "result": f"Loaded: {names}."}
        if offer.kind == "takeover":
            self._moves.append(TakenOver(reason=request.arguments["reason"]))
            return {"kind": "settled", "result": "A person has been asked to take over."}
        return {"kind": offer.kind, "target": offer.target}

    def _can_finish(self, calls: Sequence[ToolCall]) -> bool:
        standing = self._standing
        return FINISH in self._offers and len(calls) == 1 and not standing.open and not standing.has_news(self._seen)

    def _hand_off(self, offer: Offer) -> str:
        if self._moves:
            return "Error: the conversation has already been passed on"
        if offer.target in self._standing.place.turn.handed_to:
            return f"Error: `{offer.target}` has already had this message; answer it yourself"
        self._moves.append(HandedOff(agent=offer.target))
        return f"You are now `{offer.target}`. Answer the user's last message."

    def _check_tool(self, tool: Tool, written: Json) -> Json:
        frozen = freeze(tool, written, self._standing, self._seen, self._accepted)
        for refused in self._standing.refused:
            # An answer that was more than a plain no may have asked for other arguments.
            plain = refused.decided and refused.decided.via != "judged"
            same_tool = (refused.request.source, refused.request.target) == (tool.source, tool.target)
            if same_tool and (plain or refused.request.digest == frozen["digest"]):
                raise ToolError("this was not approved. Do not call it again unless the user asks")
        return frozen


def _parse(arguments: str) -> Json:
    if len(arguments) > MAX_ARGUMENT_CHARACTERS:
        raise ToolError(f"the arguments are longer than {MAX_ARGUMENT_CHARACTERS:,} characters")
    try:
        parsed = read_json(arguments)
    except ValueError as error:
        raise ToolError(f"the arguments are not valid JSON ({error})") from None
    if not isinstance(parsed, dict):
        raise ToolError("the arguments should be a JSON object")
    return parsed
