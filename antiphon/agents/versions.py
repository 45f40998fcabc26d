"""Brings back the version of an app with which a session began."""

import dataclasses
from collections.abc import Mapping

from antiphon.agents.app.definition import App
from antiphon.agents.app.environment import resolve
from antiphon.agents.app.fixed_steps import fixed_step
from antiphon.agents.app.settings import refuse
from antiphon.agents.cast import Cast
from antiphon.agents.models.protocol import Json

EDITED = "edited"
"""Set in a stored version that the console made or changed."""

# A session keeps its agents and steps when the app changes. These follow the running app, so that a key can be
# replaced, and a tool that is taken away or given a confirmation is so for everyone.
_FOR_TOOLS = ("secrets", "tool_groups", "modes", "knowledge")
_FOLLOWED = ("channels", "phone", "recording", "webhook", "operator_webhook", "expires_s", "pseudonymise", *_FOR_TOOLS)
_CONNECTIONS = ("models", "tools", "speech", "triggers", *_FOLLOWED)


def earlier_cast(current: Cast, stored: Json, variables: Mapping[str, str]) -> Cast:
    """Raises pydantic's `ValidationError` if it cannot run, as when a variable that it needs is gone."""
    running, agents, steps = current.app, stored.get("agents", {}), stored.get("steps", {})
    spare = current.models.get(running.agent(running.first_agent).model)
    if agents and not spare:
        refuse([((), "it has agents, and the app now has no model")])
    models = {name: current.models.get(name, spare) for name in stored.get("models") or ["default"] if spare}
    definition = {key: value for key, value in stored.items() if key not in (*_CONNECTIONS, EDITED)}
    definition["models"] = models
    # Tools, channels and voices are the running app's, so what names them is put back once the rest is resolved.
    definition["agents"] = {
        name: agent | {"tools": [], "knowledge": [], "speech": None} for name, agent in agents.items()
    }
    definition["steps"] = {name: {"end": True} for name in steps}
    app = resolve(App.model_validate(definition), running._folder, variables)
    restored = {
        "agents": {
            name: agent.model_copy(update={key: agents[name].get(key, []) for key in ("tools", "knowledge")})
            for name, agent in app.agents.items()
        },
        "steps": {name: resolve(fixed_step(step), running._folder, variables) for name, step in steps.items()},
    }
    app = app.model_copy(update=restored | {key: getattr(running, key) for key in _FOLLOWED})
    app._edited = running._edited or bool(stored.get(EDITED))
    return dataclasses.replace(current, app=app, models=models)
