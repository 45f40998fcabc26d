"""What follows from a failure: another try, the step's `on_error`, or the end of the reply or the run."""

from antiphon.agents.app.fixed_steps import Say
from antiphon.agents.app.steps import Agent
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Ended, Event, Failed, StepFinished, StepRetried
from antiphon.agents.flow.calls import Call
from antiphon.agents.flow.standing import Standing

NO_STEPS_FAULT = ("storage_failed", "session_conflict", "spending_limit")
"""The flow stays where it is, and can go on from there."""
_PASSING = ("step_failed", "model_failed", "model_timeout", "model_unavailable", "empty_reply", "bad_output")
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.5, 30


def recovery(standing: Standing, error: AntiphonError) -> StepRetried | StepFinished | None:
    """What the present step has provided for it."""
    name, step = standing.place.step, standing.app.step(standing.place.step)
    if not (name and step) or error.code in NO_STEPS_FAULT:
        return None
    if error.code in _PASSING and len(standing.place.tries) < step.retries:
        return StepRetried(step=name, error=error.message)
    return _failed_step(standing, error, step.on_error) if step.on_error else None


def pause_before_retry(standing: Standing) -> float:
    return float(min(_FIRST_PAUSE_S * 2 ** (len(standing.place.tries) - 1), _LONGEST_PAUSE_S))


def giving_up(standing: Standing, error: AntiphonError, *, in_step: bool) -> tuple[Failed, list[Event]]:
    """The failure as the user is shown it, and all that is to be stored."""
    app, name = standing.app, standing.place.step
    step, in_step = app.step(name), in_step and error.code not in NO_STEPS_FAULT
    if standing.is_run:
        failure = Failed(
            code=error.code, message=f"The step `{name}` failed: {error.message}" if in_step else error.message
        )
        return failure, [*([_failed_step(standing, error, None)] if in_step else []), failure, Ended(reason="failed")]
    if in_step and not isinstance(step, Agent | Say):
        # The flow stops, or each later message would take this step again. A tool's own words are not for a user.
        shown = app.phrase("declined" if error.code in ("declined", "expired") else "step_failed")
        failure = Failed(code=error.code, message=shown, cause=f"The step `{name}` failed: {error.message}")
        return failure, [_failed_step(standing, error, None), failure]
    own = app.phrases.get("limit_exceeded") if error.code == "limit_exceeded" else None
    own = app.phrase("spending_limit") if error.code == "spending_limit" else own
    failure = Failed(code=error.code, message=own or error.message, cause=own and error.message)
    agent = app.agent(standing.place.agent)
    moves_on = error.code == "model_timeout" and not agent.dialogue and not standing.open
    return failure, [failure, *[StepFinished(step=standing.place.agent, output=None, next=agent.next)] * moves_on]


def _failed_step(standing: Standing, error: AntiphonError, following: str | None) -> StepFinished:
    place = standing.place
    return StepFinished(
        step=place.step or "",
        status="failed",
        input=place.begun.request.arguments if isinstance(place.begun, Call) else None,
        output={"error": error.message, "code": error.code},
        next=following,
    )
