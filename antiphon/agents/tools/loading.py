"""Which groups of tools are in an agent's prompt: those last fetched, used or spoken of, as the log has it."""

import functools
from collections.abc import Iterator, Mapping, Sequence

from antiphon.agents.app.groups import WORD
from antiphon.agents.events import UserSaid
from antiphon.agents.flow.calls import Call
from antiphon.agents.flow.standing import Standing
from antiphon.agents.stems import folded, stem
from antiphon.agents.tools.builtin import FETCH_TOOLSET
from antiphon.agents.tools.protocol import Tool

# Messages, and rounds of calls. It keeps the cost of a turn flat in a long session.
_LOOKING_BACK = 50


def loaded_groups(standing: Standing, groups: Mapping[str, Sequence[Tool]], parent: Call | None, most: int) -> set[str]:
    if not groups:
        return set()
    wanted = sorted([*_called(standing, groups), *_spoken_of(standing, groups, parent)], key=lambda each: -each[0])
    return set(list(dict.fromkeys(name for _, name in wanted))[:most])


def _called(standing: Standing, groups: Mapping[str, Sequence[Tool]]) -> Iterator[tuple[float, str]]:
    homes = {(tool.source, tool.target): name for name, tools in reversed(list(groups.items())) for tool in tools}
    for batch in standing.batches[-_LOOKING_BACK:]:
        for request in () if batch.request.step else batch.request.calls:
            fetched = request.name == FETCH_TOOLSET and request.kind == "settled"
            if (name := request.target if fetched else homes.get((request.source, request.target))) in groups:
                yield batch.request.seq, str(name)


def _spoken_of(standing: Standing, groups: Mapping[str, object], parent: Call | None) -> Iterator[tuple[float, str]]:
    """Within a message, the group with the most keywords in it comes first."""
    app = standing.app
    texts = [(said.seq, said.text) for said in standing.dialogue[-_LOOKING_BACK:] if isinstance(said, UserSaid)]
    texts += [(parent.started or 0, parent.request.arguments["task"])] if parent else []
    keywords = tuple((name, tuple(app.tool_groups[name].keywords)) for name in groups)
    for seq, text in texts:
        yield from ((seq, name) for name in _matched(text, keywords, app.language_code))


@functools.lru_cache(4096)
def _matched(text: str, keywords: tuple[tuple[str, tuple[str, ...]], ...], language: str) -> list[str]:
    stems = _stems(text, language)
    counts = {name: sum(_keyword(each, language) in stems for each in words) for name, words in keywords}
    return sorted(filter(counts.__getitem__, counts), key=lambda name: -counts[name])


def _stems(text: str, language: str) -> str:
    """With a space on each side of each, except in the languages that are written without."""
    words = WORD.findall(folded(text))
    if language in ("zh", "ja", "th"):
        return "".join(words)
    return f" {' '.join(stem(word, language) for word in words)} "


_keyword = functools.lru_cache(4096)(_stems)
