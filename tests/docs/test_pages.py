"""The manual's links lead somewhere, the files that it names are there, and its lists are whole."""

import re
import typing

from antiphon.agents.errors import Code
from antiphon.agents.phrases import Phrase
from scripts import settings_reference
from tests.docs.manual import PAGES, ROOT, inline, quoted, tokens


def links(page):
    targets = [each.attrs.get("href") or each.attrs["src"] for each in inline(page, "link_open", "image")]
    return [target for target in targets if "://" not in target]


def anchors(page):
    """As GitHub makes them."""
    titles = [tokens(page)[at + 1].content for at, token in enumerate(tokens(page)) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def listed(page, heading):
    section = (ROOT / "docs" / page).read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return sorted(re.findall(r"\w+", " ".join(re.findall(r"^\| (`.*?) \|", section, re.M))))


def test_every_link_leads_to_a_file_and_a_heading():
    def resolves(page, link):
        name, _, anchor = link.partition("#")
        target = (page.parent / name).resolve() if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [(page.name, link) for page in PAGES for link in links(page) if not resolves(page, link)] == []


def test_the_readme_leads_to_every_page():
    readme, *pages = PAGES

    assert {f"docs/{page.name}" for page in pages} - set(links(readme)) == set()


def test_every_source_file_that_is_named_is_there():
    named = {each for each in quoted() if re.fullmatch(r"\w+(/\w+)+\.(py|tsx?)", each[1])}
    folders = [ROOT, ROOT / "antiphon", *ROOT.glob("antiphon/*/")]

    assert {(page, path) for page, path in named if not any((each / path).exists() for each in folders)} == set()


def test_the_settings_reference_is_current_and_describes_every_key():
    is_current = (ROOT / "docs/settings.md").read_text() == settings_reference.page()

    assert is_current, "Run `make docs`."


def test_every_error_code_and_every_phrase_is_listed():
    assert listed("protocol.md", "Errors") == sorted(typing.get_args(Code))
    assert listed("app.md", "Phrases") == sorted(typing.get_args(Phrase))
