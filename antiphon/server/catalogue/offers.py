"""The templates as the console offers them, for apps that have no folder and cannot use the host."""

import functools
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from antiphon.agents.app.document import Document
from antiphon.agents.app.settings import REFERENCE, Mistake, suggestion
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.server.apps.definitions import MistakesError, variable_names
from antiphon.server.catalogue.answers import read_answer
from antiphon.server.catalogue.definition import Constant, Language, Template, holds, load_template, template_names
from antiphon.server.catalogue.filling import fill
from antiphon.server.confinement.restoring import at


@dataclass(frozen=True)
class Made:
    definition: Json
    secrets: Mapping[str, str] = field(repr=False)
    """The new variables that the definition reads."""
    documents: Mapping[tuple[str, str], str]
    """Samples, by their knowledge base and their name."""
    answers: Mapping[str, Any] = field(repr=False)

    def traced(self, mistake: Mistake) -> Mistake:
        """A mistake in the definition, moved to the answer that it comes from, if there is one."""
        place, message = mistake
        if place == ("name",):
            return mistake
        written = str(functools.reduce(at, place, self.definition))
        text = REFERENCE.sub(lambda reference: self.secrets.get(reference[1], "${"), written)
        names = (name for name, answer in self.answers.items() if text and str(answer).startswith(text))
        if name := next(names, None):
            return ("answers", name), message[:1].upper() + message[1:] + "."
        return (), f"{'.'.join(map(str, place))}: {message}"


@functools.cache
def offers() -> dict[str, Template]:
    """This blocks the first time."""
    return {name: _offered(load_template(name)) for name in template_names()}


def make(template: Template, name: str, language: Language, typed: Mapping[str, str], taken: Collection[str]) -> Made:
    """`taken` are the names of the company's variables. This blocks, and raises `MistakesError`."""
    answers = _read(template, language, typed)
    try:
        filled = fill(template, name, language, answers, in_console=True)
    except AntiphonError as error:
        named = [("answers", each) for each in re.findall(r"`(\w+)`", error.message) if each in answers]
        raise MistakesError([(named[0] if named else (), error.message)]) from None
    own = {variable: _free_name(f"{name}_{variable}", taken) for variable in filled.secrets}
    text = REFERENCE.sub(
        lambda found: f"${{{own[found[1]]}}}" if found[1] in own else found[0], filled.files["app.yaml"]
    )
    definition = Document.parse(Path("app.yaml"), text.encode()).values
    files = {path.partition("/")[::2]: content for path, content in filled.files.items()}
    documents = {place: content for place, content in files.items() if place[0] in definition.get("knowledge", ())}
    return Made(definition, {own[variable]: value for variable, value in filled.secrets.items()}, documents, answers)


def _offered(template: Template) -> Template:
    constants = dict[str, Constant]()
    for name, constant in template.constants.items():
        if all(other in constants and choice in constants[other].choices for other, choice in constant.only_if.items()):
            choices = {choice: words for choice, words in (constant.choices | constant.in_console).items() if words}
            constants[name] = constant.model_copy(update={"choices": choices})
    return template.model_copy(update={"constants": constants})


def _read(template: Template, language: Language, typed: Mapping[str, str]) -> dict[str, Any]:
    constants, answers = template.constants, dict[str, Any]()
    wrong = {name: f"There is no such constant; {suggestion(name, constants)}" for name in typed.keys() - constants}
    for name, constant in constants.items():
        if holds(constant.only_if, answers):
            try:
                answers[name] = read_answer(constant, typed.get(name, ""), language)
            except ValueError as error:
                wrong[name] = f"This {error}."
        elif name in typed:
            wrong[name] = f"This is used only if {constant.condition}."
    if wrong:
        raise MistakesError((("answers", name), message) for name, message in wrong.items())
    return answers


def _free_name(words: str, taken: Collection[str]) -> str:
    """Variables are the whole company's, and another app may read the one that is there."""
    return next(each for each in variable_names(words) if each not in taken)
