"""The palette's declarations agree with the settings that they describe."""

from antiphon.agents.app.definition import App
from antiphon.agents.app.fixed_steps import KINDS, Say
from antiphon.agents.app.steps import Step
from antiphon.server.api.palette import palette_of


def test_each_kind_of_step_is_declared_under_the_key_that_names_it():
    steps = [kind for kind in palette_of(App).kinds if kind.section == "steps"]

    assert {kind.key: kind.settings for kind in steps} == {key: kind.__name__ for key, kind in KINDS.items()}
    assert all(kind.description and kind.key in kind.start for kind in steps)


def test_declarations_name_only_settings_that_exist():
    for group in palette_of(App).app_schema["$defs"].values():
        named = [key for hint in ("x-first", "x-hidden", "x-summary") for key in group.get(hint, ())]
        named += [key for kind in group.get("x-kinds", ()) for key in (*kind["keys"], *kind["start"])]
        assert set(named) <= set(group.get("properties", ()))


def test_a_step_with_no_declaration_is_offered_by_its_name_and_docstring():
    class Nap(Step):
        """Rests."""

        nap: str

    class Rested(App):
        steps: dict[str, Nap | Say] = {}

    nap = palette_of(Rested).kinds[1]

    assert (nap.key, nap.title, nap.description, nap.start) == ("nap", "Nap", "Rests.", {"nap": ""})
