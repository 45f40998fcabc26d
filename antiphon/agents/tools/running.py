"""Runs a tool, or its `prepare` function, within its limits of time and size."""

import asyncio
import copy
import logging
from typing import Any

from pydantic_core import from_json, to_json

from antiphon.agents.cast import Cast
from antiphon.agents.events import ToolChanged
from antiphon.agents.flow.calls import Call
from antiphon.agents.log import Log
from antiphon.agents.templates import as_text
from antiphon.agents.tools.protocol import OutcomeUnknownError, Run, Tool, ToolContext, ToolError

logger = logging.getLogger(__name__)

GONE = "Error: this tool is not available now"


async def tool_for(cast: Cast, call: Call) -> Tool | None:
    await cast.toolbox.ready([call.request.source])
    return cast.toolbox.find(call.request.source, call.request.target)


def lost(call: Call, cause: str) -> ToolChanged:
    if not call.request.writes:
        return call.became("failed", f"Error: {cause}")
    advice = "It may or may not have taken effect. Tell the user so, and do not repeat it unless they ask."
    return call.became("unknown", f"Outcome unknown: {cause}. {advice}")


async def run_tool(tool: Tool, call: Call, log: Log, *, in_doubt: bool) -> ToolChanged:
    """`in_doubt` says that it may have run already, so that a failure now proves nothing."""
    tries = 2 if tool.repeatable else 1
    while True:
        before, context = log.standing.vars, _context(call, log)
        try:
            result = as_text(await _invoke(tool, tool.run, call, context))
        except ToolError as error:
            cause = _capped(tool, str(error))
            return lost(call, cause) if in_doubt else call.became("failed", f"Error: {cause}")
        except OutcomeUnknownError as error:
            if not (tries := tries - 1):
                return lost(call, _capped(tool, str(error)))
            in_doubt = True
        else:
            after = _as_json(context.vars)
            changed = {name: after.get(name) for name in before | after if after.get(name) != before.get(name)}
            return call.became("done", _capped(tool, result) or "Done.").model_copy(update={"vars": changed})


async def prepare(tool: Tool, call: Call, log: Log) -> Any:
    """Raises `ToolError` if the call is refused. Cancelling is safe."""
    try:
        return await _invoke(tool, tool.prepare, call, _context(call, log)) if tool.prepare else None
    except (ToolError, OutcomeUnknownError) as error:
        raise ToolError(_capped(tool, str(error))) from None


async def _invoke(tool: Tool, run: Run, call: Call, context: ToolContext) -> Any:
    try:
        async with asyncio.timeout(tool.settings.timeout_s):
            return _as_json(await run(copy.deepcopy(call.request.arguments | call.request.bound), context))
    except (ToolError, OutcomeUnknownError):
        raise
    except TimeoutError:
        raise OutcomeUnknownError(f"there was no answer in {tool.settings.timeout_s:g} s") from None
    except (Exception, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        logger.exception("The tool `%s` failed", tool.name)
        raise OutcomeUnknownError(f"it raised {type(error).__name__}") from None


def _context(call: Call, log: Log) -> ToolContext:
    standing, prepared = log.standing, call.asked.prepared if call.asked else None
    user, variables, prepared = copy.deepcopy((standing.user, standing.vars, prepared))
    return ToolContext(
        session=log.session, call=call.request.id, user=user, vars=variables, prepared=prepared, _scope=standing.scope
    )


def _as_json(value: Any) -> Any:
    """A tool has run by now, so a value that JSON cannot hold becomes text and not an error."""
    try:
        return from_json(to_json(value, fallback=str, inf_nan_mode="strings"))
    except ValueError:
        return (
            {str(key): _as_json(ascii(each)) for key, each in value.items()}
            if isinstance(value, dict)
            else ascii(value)
        )


def _capped(tool: Tool, text: str) -> str:
    most = tool.settings.max_result_characters
    return text if len(text) <= most else f"{text[:most]}\n[Cut after {most:,} characters.]"
