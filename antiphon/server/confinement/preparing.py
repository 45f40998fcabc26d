"""Makes an app ready to run from a definition that the console has made or changed."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from antiphon.agents.app.definition import App
from antiphon.agents.app.environment import resolve
from antiphon.agents.app.settings import Outgoing, refuse
from antiphon.agents.models.protocol import Json
from antiphon.server.confinement.allowed import Allowed
from antiphon.server.confinement.authorship import Authorship, authorship, everything_in
from antiphon.server.confinement.checks import Checks
from antiphon.server.confinement.restoring import LOST_SECRET, restored
from antiphon.server.confinement.variables import escaped, filled


@dataclass(frozen=True)
class Prepared:
    written: App
    running: App
    variables: Mapping[str, str] = field(repr=False)
    """For the agents and steps of its earlier versions. From `prepare`, only those that an editor may see."""


def prepare(
    definition: Json, file: Prepared | None, company_variables: Mapping[str, str], allowed: Allowed
) -> Prepared:
    """What is still as `file` has it is trusted, and the rest is confined.

    This blocks. Raises pydantic's `ValidationError`, with each mistake at its place.
    """
    written, secrets = restored(definition, file.written if file else None)
    authors = authorship(written, file.written, file.running) if file else Authorship()
    refuse((place, LOST_SECRET) for place in sorted(secrets - authors.kept, key=str))

    environment = file.variables if file else os.environ
    variables = {name: environment[name] for name in allowed.variables if name in environment} | {**company_variables}
    plain = filled(written, authors, environment, variables)
    refuse(Checks(plain, file.written if file else None, authors.kept, allowed).mistakes())

    if file:
        written._folder = file.written._folder
        shown = authorship(file.written, file.written, file.running).shown.values()
        variables = {name: environment[name] for names in shown for name in names} | variables
    running = resolve(escaped(plain), written._folder, {})
    running._folder, fence = written._folder, allowed.fence
    for place, group in everything_in(running):
        if isinstance(group, Outgoing) and place not in authors.kept:
            group._fence = fence
    return Prepared(written, running, variables)
