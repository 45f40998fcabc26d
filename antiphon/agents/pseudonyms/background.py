"""What a session has said of people, so that a value stays hidden after the words that gave it away are cut."""

from collections.abc import Sequence
from typing import Any

from antiphon.agents.events import UserSaid
from antiphon.agents.flow.standing import Standing
from antiphon.agents.models.protocol import Json, ModelRequest


def request_in(standing: Standing, messages: Sequence[Json], **fields: Any) -> ModelRequest:
    """Every request that a session makes is made here, or it could give away what the others hide."""
    return ModelRequest(messages=messages, _user=standing.user, _background=_background_of(standing), **fields)


def _background_of(standing: Standing) -> list[tuple[str, str]]:
    if not standing.app.pseudonymise:
        return []
    said = [("user" if isinstance(each, UserSaid) else "assistant", each.text) for each in standing.dialogue]
    # A step's result may be large, and reaches a model only by way of a template.
    calls = (call for batch in standing.batches if not batch.request.step for call in batch.calls)
    results = [("tool", call.outcome.result) for call in calls if call.outcome]
    return [*results, *said]
