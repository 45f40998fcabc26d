"""Makes an app ready to run from a definition that the console has made or changed."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from antiphon.agents.app.definition import App
from antiphon.agents.app.environment import resolve
from antiphon.agents.app.settings import Outgoing, refuse
from antiphon.agents.models.protocol import Json
from antiphon.agents.versions import EDITED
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
    """For a file's app that the console has not changed, its whole environment."""
    editors_variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Those that an editor can read anyway."""
    edited: bool = False

    def stored(self) -> Json:
        """What a session remembers of the version with which it began."""
        return self.written.model_dump(mode="json", exclude_unset=True) | ({EDITED: True} if self.edited else {})

    def variables_for(self, stored: Json) -> Mapping[str, str]:
        """For an earlier version. What the console wrote does not gain the environment when the file's is restored."""
        return self.editors_variables if stored.get(EDITED) else self.variables


def unedited(file: Prepared, company_variables: Mapping[str, str], allowed: Allowed) -> Prepared:
    """The file's app, able to go on with sessions that began with a version from the console."""
    shown = authorship(file.written, file.written, file.running).shown.values()
    own = {name: file.variables[name] for names in shown for name in names if name in file.variables}
    return replace(file, editors_variables={**own, **_for_console(file.variables, company_variables, allowed)})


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
    variables = _for_console(environment, company_variables, allowed)
    plain = filled(written, authors, environment, variables)
    refuse(Checks(plain, file.written if file else None, authors.kept, allowed).mistakes())

    if file:
        written._folder = file.written._folder
        variables = unedited(file, company_variables, allowed).editors_variables
    running = resolve(escaped(plain), written._folder, {})
    running._folder, running._edited, fence = written._folder, True, allowed.fence
    for place, group in everything_in(running):
        if isinstance(group, Outgoing) and place not in authors.kept:
            group._fence = fence
    return Prepared(written, running, variables, variables, edited=True)


def _for_console(environment: Mapping[str, str], company: Mapping[str, str], allowed: Allowed) -> Mapping[str, str]:
    return {name: environment[name] for name in allowed.variables if name in environment} | {**company}
