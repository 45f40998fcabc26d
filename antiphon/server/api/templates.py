"""The API's operations on the templates from which an app can be made."""

import asyncio
from typing import Annotated, Any, get_args

from aiohttp import web
from pydantic import Field

from antiphon.agents.app.settings import suggestion
from antiphon.agents.errors import AntiphonError
from antiphon.server.api.apps import AppsApi, WholeApp
from antiphon.server.api.bodies import Answer, Given, Mistake
from antiphon.server.api.operations import Operation
from antiphon.server.apps.definitions import MistakesError
from antiphon.server.apps.publishing import Apps
from antiphon.server.catalogue.definition import Constant, Group, Kind, Language, Template
from antiphon.server.catalogue.offers import Made, make, offers
from antiphon.server.database.apps import Variable


class TemplateSearch(Given):
    language: Language = "en"


class TemplateAnswers(Given):
    name: Annotated[str, Field(max_length=200, pattern=r"^[ -~\u00a0-\ufffd]*$")]
    """Of the new app."""
    language: Language = "en"
    answers: Annotated[dict[str, str], Field(max_length=100)] = {}
    """By constant, each as it would be typed. One that is left out or blank has its default."""


class ShownConstant(Answer):
    name: str
    group: Group
    question: str
    type: Kind
    default: str | None
    """Without one, an answer is required."""
    choices: dict[str, str]
    """What each means."""
    within: tuple[int, int] | None
    """The least and the most of a number."""
    example: str | None
    secret: bool
    only_if: dict[str, str]
    """The choices, of earlier constants, with which it is asked."""


class ShownTemplate(Answer):
    name: str
    title: str
    description: str
    constants: list[ShownConstant]


class TemplateList(Answer):
    templates: list[ShownTemplate]
    languages: list[Language]


class AnswerFindings(Answer):
    mistakes: list[Mistake]
    """Each path is `["name"]`, `["answers", CONSTANT]`, or empty."""


class TemplatesApi:
    def __init__(self, apps: Apps, shown: AppsApi) -> None:
        self._apps, self._shown = apps, shown

    def operations(self) -> list[Operation]:
        one, answered = "/templates/{template}", dict[str, Any](body=TemplateAnswers, needs="build")
        return [
            Operation("GET", "/templates", self.list_templates, TemplateList, query=TemplateSearch, needs="review"),
            Operation("POST", f"{one}/check", self.check_answers, AnswerFindings, **answered),
            Operation("POST", f"{one}/apps", self.create_app_from_template, WholeApp, 201, **answered),
        ]

    async def list_templates(self, _: web.Request, query: TemplateSearch) -> TemplateList:
        """List the templates with their constants, in one language.

        Choices that need the host, such as a SIP line, are left out.
        """
        templates = [_shown(each, query.language) for each in (await asyncio.to_thread(offers)).values()]
        return TemplateList(templates=templates, languages=list(get_args(Language)))

    async def check_answers(self, request: web.Request, body: TemplateAnswers) -> AnswerFindings:
        """Find what is wrong in the answers to a template's questions. Nothing is made."""
        taken = body.name in [app.name for app in await self._apps.stored()]
        mistakes = [Mistake(path=["name"], message="There is already an app of that name.")] if taken else []
        try:
            await self._checked(request, body)
        except MistakesError as error:
            mistakes += [Mistake(path=list(place), message=text) for place, text in error.mistakes]
        return AnswerFindings(mistakes=mistakes)

    async def create_app_from_template(self, request: web.Request, body: TemplateAnswers) -> WholeApp:
        """Make an app from a template. It runs at once.

        Its secrets become new variables, and its sample documents are uploaded to its knowledge base.
        """
        made, note = await self._checked(request, body), f"From the template {request.match_info['template']}"
        app = await self._shown.publish(request, made.definition, is_new=True, note=note, variables=_variables(made))
        for (base, name), text in made.documents.items():
            await self._apps.library(app.name).bases[base].upload(name, text.encode())
        return app

    async def _checked(self, request: web.Request, body: TemplateAnswers) -> Made:
        templates, name = await asyncio.to_thread(offers), request.match_info["template"]
        if name not in templates:
            raise AntiphonError("not_found", f"There is no such template; {suggestion(name, templates)}")
        taken = {each.name for each in await self._apps.variables.stored()}
        made = await asyncio.to_thread(make, templates[name], body.name, body.language, body.answers, taken)
        try:
            await self._apps.prepare(made.definition, _variables(made))
        except MistakesError as error:
            raise MistakesError(map(made.traced, error.mistakes)) from None
        return made


def _variables(made: Made) -> list[Variable]:
    return [Variable(name, value, secret=True) for name, value in made.secrets.items()]


def _shown(template: Template, language: Language) -> ShownTemplate:
    return ShownTemplate(
        name=template.name,
        title=template.title[language],
        description=template.description[language],
        constants=[_shown_constant(name, constant, language) for name, constant in template.constants.items()],
    )


def _shown_constant(name: str, constant: Constant, language: Language) -> ShownConstant:
    return ShownConstant(
        name=name,
        question=constant.question[language],
        default=constant.default_in(language),
        choices={choice: words[language] for choice, words in constant.choices.items()},
        within=constant.within if constant.type == "number" else None,
        **constant.model_dump(include={"group", "type", "example", "secret", "only_if"}),
    )
