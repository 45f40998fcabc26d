"""The API's operations on a company's variables."""

import re
from collections.abc import Mapping
from datetime import datetime

from aiohttp import web
from pydantic import Field, StrictBool

from antiphon.agents.errors import AntiphonError
from antiphon.server.api.bodies import Answer, Given
from antiphon.server.api.operations import Operation
from antiphon.server.apps.publishing import Apps
from antiphon.server.database.apps import Variable

_NAME = re.compile("[A-Za-z_][A-Za-z0-9_]{0,119}")


class NewVariable(Given):
    value: str = Field(max_length=32_000, pattern=r"^[^\x00]*$")
    secret: StrictBool = True
    """A secret is encrypted, and cannot be read back."""


class ShownVariable(Answer):
    name: str
    secret: bool
    value: str | None
    updated_at: datetime
    used_by: list[str]
    """The apps that read it."""


class VariableList(Answer):
    variables: list[ShownVariable]


class VariablesApi:
    def __init__(self, apps: Apps) -> None:
        self._apps = apps

    def operations(self) -> list[Operation]:
        return [
            Operation("GET", "/variables", self.list_variables, VariableList, needs="review"),
            Operation("PUT", "/variables/{name}", self.set_variable, ShownVariable, body=NewVariable, needs="build"),
            Operation("DELETE", "/variables/{name}", self.delete_variable, status=204, needs="build"),
        ]

    async def list_variables(self, _: web.Request) -> VariableList:
        """List the variables that the company's apps can read as `${NAME}`."""
        read = await self._read()
        return VariableList(variables=[_shown(each, read) for each in await self._apps.variables.stored()])

    async def set_variable(self, request: web.Request, body: NewVariable) -> ShownVariable:
        """Add or change a variable.

        The apps that read it take it up at once. If one of them could not run with it, nothing is changed.
        """
        await self._apps.set_variable(variable := Variable(_name(request), body.value, body.secret))
        return _shown(variable, await self._read())

    async def delete_variable(self, request: web.Request) -> web.Response:
        """Delete a variable that no app reads."""
        await self._apps.delete_variable(_name(request))
        return web.Response(status=204)

    async def _read(self) -> dict[str, set[str]]:
        return {app.name: self._apps.company_variables_in(app) for app in await self._apps.stored()}


def _name(request: web.Request) -> str:
    if not _NAME.fullmatch(name := request.match_info["name"]):
        raise AntiphonError("bad_frame", "A variable's name holds Latin letters, digits and `_`, and no digit first.")
    return name


def _shown(variable: Variable, read: Mapping[str, set[str]]) -> ShownVariable:
    value, used_by = None if variable.secret else variable.value, [app for app in read if variable.name in read[app]]
    return ShownVariable.model_validate(vars(variable) | {"value": value, "used_by": used_by})
