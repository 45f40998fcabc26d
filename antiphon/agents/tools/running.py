"""Runs a tool, or its `prepare` function, within its limits of time and size."""

import asyncio
import contextlib
import copy
import functools
import logging
from collections.abc import Sequence
from typing import Any

from antiphon.agents.app.settings import suggestion
from antiphon.agents.cast import Cast
from antiphon.agents.delivery import Speaker
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Attachment, ToolChanged
from antiphon.agents.files.file import File
from antiphon.agents.flow.calls import Call
from antiphon.agents.json_text import read_json
from antiphon.agents.log import Log
from antiphon.agents.meter import Called
from antiphon.agents.templates import as_text
from antiphon.agents.tools.concealment import concealed, keep_out_of_logs, secrets_of
from antiphon.agents.tools.function import as_json
from antiphon.agents.tools.protocol import Backstage, OutcomeUnknownError, Run, Tool, ToolContext, ToolError, backstage

logger = logging.getLogger(__name__)

GONE = "Error: this tool is not available now"
MAX_VALUE_CHARACTERS = 1_000_000


async def tool_for(cast: Cast, call: Call) -> Tool | None:
    await cast.toolbox.ready([call.request.source])
    return cast.toolbox.find(call.request.source, call.request.target)


def may_run(tool: Tool, call: Call, log: Log) -> bool:
    """The mode and the app may have changed since the call was made."""
    request = call.request
    guarded = not tool.confirm or request.confirm_by in (tool.confirm.by, "operator")
    offered = tool.fits_mode(log.standing.vars) and bool(tool.settings.for_agents or call.batch.request.step)
    return offered and guarded and tool.bind.keys() <= request.bound.keys()


def charge(tool: Tool, call: Call, log: Log) -> None:
    """For a call that has started, whatever comes of it."""
    if tool.settings.cost is not None:
        name = f"{tool.source}.{tool.target}" if tool.settings.mcp else tool.source
        log.tab.add(Called(call.request.retry_of or call.request.id, name, tool.settings.cost))


def lost(call: Call, cause: str) -> ToolChanged:
    if not call.request.writes:
        return call.became("failed", f"Error: {cause}")
    advice = "It may or may not have taken effect. Tell the user so, and do not repeat it unless they ask."
    return call.became("unknown", f"Outcome unknown: {cause}. {advice}")


async def run_tool(
    cast: Cast, tool: Tool, call: Call, log: Log, *, in_doubt: bool, speaker: Speaker | None = None
) -> ToolChanged:
    """`in_doubt` says that it may have run already, so that a failure now proves nothing."""
    tries = 2 if tool.repeatable else 1
    while True:
        before, context = log.standing.vars, _context(cast, tool, call, log, speaker)
        try:
            value = await _invoke(cast, tool, tool.run, call, context)
        except ToolError as error:
            cause = _capped(tool, str(error))
            return lost(call, cause) if in_doubt else call.became("failed", f"Error: {cause}")
        except OutcomeUnknownError as error:
            if not ((tries := tries - 1) and may_run(tool, call, log)):
                return lost(call, _capped(tool, str(error)))
            in_doubt = True
        else:
            after = as_json(context.vars)
            changed = {name: after.get(name) for name in before | after if after.get(name) != before.get(name)}
            changed = concealed(changed, secrets_of(cast.app, tool.settings))
            sent, notes = await _send(context._for_user, log)
            if call.batch.request.step:
                done = _for_step(cast, tool, call, value, context._max_characters)
            else:
                done = call.became("done", "\n".join([_capped(tool, as_text(value)) or "Done.", *notes]))
            shown = {"cards": tuple(backstage(context).cards), "sources": tuple(backstage(context).sources)}
            return done.model_copy(update={"vars": changed, "files": sent} | shown)


def _for_step(cast: Cast, tool: Tool, call: Call, value: Any, most: int) -> ToolChanged:
    """Data is of no use in part, so one that is too long has only a `result`, which says so."""
    if len(as_text(value)) > most:
        return call.became("done", f"It ran, but its result has over {most:,} characters.")
    if isinstance(value, str) and (tool.settings.http or tool.settings.mcp):
        with contextlib.suppress(ValueError):
            value = concealed(as_json(read_json(value)), secrets_of(cast.app, tool.settings))
    return call.became("done").model_copy(update={"value": value})


async def prepare(cast: Cast, tool: Tool, call: Call, log: Log) -> Any:
    """Raises `ToolError` if the call is refused. Cancelling is safe."""
    try:
        return await _invoke(cast, tool, tool.prepare, call, _context(cast, tool, call, log)) if tool.prepare else None
    except (ToolError, OutcomeUnknownError) as error:
        raise ToolError(_capped(tool, str(error))) from None


async def _invoke(cast: Cast, tool: Tool, run: Run, call: Call, context: ToolContext) -> Any:
    keep_out_of_logs(secrets := secrets_of(cast.app, tool.settings))
    try:
        async with asyncio.timeout(tool.settings.timeout_s):
            result = await run(copy.deepcopy(call.request.arguments | call.request.bound), context)
            return concealed(as_json(result, context._for_user), secrets)
    except ToolError as error:
        raise ToolError(concealed(str(error), secrets)) from None
    except OutcomeUnknownError as error:
        raise OutcomeUnknownError(concealed(str(error), secrets)) from None
    except TimeoutError:
        raise OutcomeUnknownError(f"there was no answer in {tool.settings.timeout_s:g} s") from None
    except (Exception, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        logger.exception("The tool `%s` failed", tool.name)
        raise OutcomeUnknownError(f"it raised {type(error).__name__}") from None


def _context(cast: Cast, tool: Tool, call: Call, log: Log, speaker: Speaker | None = None) -> ToolContext:
    standing, prepared = log.standing, call.asked.prepared if call.asked else None
    user, variables, prepared = copy.deepcopy((standing.user, standing.vars, prepared))
    # The default suits a prompt, and a step's result goes into none.
    is_data = call.batch.request.step and "max_result_characters" not in tool.settings.model_fields_set
    return ToolContext(
        session=log.session,
        call=call.request.retry_of or call.request.id,
        user=user,
        vars=variables,
        prepared=prepared,
        secrets=dict(cast.app.secrets),
        approval=cast.notary.record_of(cast.app.name, log.session, call.request, call.asked, call.decided),
        _max_characters=MAX_VALUE_CHARACTERS if is_data else tool.settings.max_result_characters,
        _scope=standing.scope,
        _transfer=speaker.transfer if speaker else None,
        _read_file=functools.partial(_read_file, log),
        _backstage=Backstage(cast, log, call.batch.request.agent, tool.settings),
    )


async def _read_file(log: Log, name: str) -> bytes:
    if not (file := log.standing.files.get(name)):
        raise ToolError(f"the conversation has no file `{name}`; {suggestion(name, log.standing.files)}")
    try:
        return await log.folder.read(file)
    except AntiphonError as error:
        raise ToolError(error.message) from None


async def _send(files: Sequence[File], log: Log) -> tuple[tuple[Attachment, ...], list[str]]:
    """Those that were stored, and what to tell the model. The tool has run, so a failure here is not the tool's."""
    sent, notes = [], []
    for file in dict.fromkeys(() if log.erased else files):
        try:
            sent.append(stored := await log.folder.add(str(file.name), file.content, for_model=False))
            notes.append(f"[The user has been sent the file `{stored.name}`.]")
        except AntiphonError as error:
            notes.append(f"[The file `{file.name}` could not be sent. {error}]")
    return tuple(sent), notes


def _capped(tool: Tool, text: str) -> str:
    most = tool.settings.max_result_characters
    return text if len(text) <= most else f"{text[:most]}\n[Cut after {most:,} characters.]"
