"""Apps as the console would send them, and what becomes of them."""

import copy

import pytest
from pydantic import ValidationError

from antiphon.agents.app.environment import resolve
from antiphon.server.confinement.allowed import Allowed
from antiphon.server.confinement.preparing import Prepared, prepare


def definition(**settings):
    return {"name": "shop", "agents": {"clerk": {"goal": "Help", "dialogue": True}}} | settings


def made(settings, company=None, **allowed):
    return prepare(definition(**settings), None, company or {}, Allowed(**allowed))


def from_file(app, **environment):
    return Prepared(app, resolve(app, app._folder, environment), environment)


def edited(file, changes, variables=None, **allowed):
    """`changes` has a value, or None to remove it, for each dotted path."""
    dump = file.written.model_dump(mode="json", exclude_unset=True)
    for path, value in copy.deepcopy(changes).items():
        *outer, last = path.split(".")
        holder = dump
        for key in outer:
            holder = holder.setdefault(key, {})
        holder.pop(last) if value is None else holder.update({last: value})
    return prepare(dump, file, variables or {}, Allowed(**allowed))


def mistakes(attempt, *arguments, **options):
    with pytest.raises(ValidationError) as refusal:
        attempt(*arguments, **options)
    return {".".join(map(str, error["loc"])): error["msg"] for error in refusal.value.errors()}
