"""What a template declares, and where the bundled ones are."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from antiphon.agents.app.document import Document
from antiphon.agents.app.settings import Settings, Text, suggestion
from antiphon.agents.errors import AntiphonError

Language = Literal["en", "ru"]
Group = Literal["app", "delivery", "model"]
Kind = Literal["text", "number", "choice", "url", "phone", "timezone", "time", "hours", "weekdays"]
TEMPLATES, SHARED = Path(__file__).with_name("templates"), Path(__file__).with_name("shared")


class Worded(Settings):
    en: Text
    ru: Text

    def __getitem__(self, language: Language) -> str:
        return self.ru if language == "ru" else self.en


class Constant(Settings):
    question: Worded
    group: Group = "app"
    """The template's own, or the shared file that it comes from."""
    type: Kind = "text"
    default: Worded | str | None = None
    """As it would be typed. Without one, an answer is required."""
    choices: dict[str, Worded] = {}
    in_console: dict[str, Worded | None] = {}
    """The choices that mean something else in the console, or with null are not offered there."""
    within: tuple[int, int] = (1, 1000)
    """The least and the most of a number."""
    pattern: str | None = None
    """A regular expression for the whole of a text, which `example` fits."""
    example: str | None = None
    secret: bool = False
    only_if: dict[str, str] = {}
    """The choices, of earlier constants, with which it is asked."""

    @property
    def condition(self) -> str:
        """`only_if` in words."""
        return " and ".join(f"`{other}` is `{choice}`" for other, choice in self.only_if.items())

    def default_in(self, language: Language) -> str | None:
        return self.default[language] if isinstance(self.default, Worded) else self.default


class Template(Settings):
    name: str
    title: Worded
    description: Worded
    constants: dict[str, Constant]
    """In the order in which they are asked."""
    only_if: dict[str, dict[str, str]] = {}
    """Files and folders that are written only with those choices."""


def holds(condition: Mapping[str, str], values: Mapping[str, object]) -> bool:
    return all(values.get(name) == choice for name, choice in condition.items())


def template_names() -> list[str]:
    return sorted(path.parent.name for path in TEMPLATES.glob("*/template.yaml"))


def load_template(name: str) -> Template:
    """Raises `AntiphonError` if there is none of that name."""
    if name not in template_names():
        raise AntiphonError("bad_settings", f"There is no template `{name}`; {suggestion(name, template_names())}")
    declared = Document.read(TEMPLATES / name / "template.yaml").values
    for group in declared.pop("shared"):
        shared = Document.read(SHARED / f"{group}.yaml").values
        declared["constants"] |= {key: constant | {"group": group} for key, constant in shared.items()}
    return Template.model_validate(declared | {"name": name})
