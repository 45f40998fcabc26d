"""Reads a YAML 1.2 or JSON file into plain values, and remembers the line of each."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer, MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from antiphon.agents.app.settings import Place
from antiphon.agents.errors import AntiphonError
from antiphon.agents.json_text import paired

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 40
MAX_VALUES = 50_000

_TAG = "tag:yaml.org,2002:"
# Each is a part of the parser's complaint, and what usually lies behind it.
_ADVICE = {
    "'\\t'": "indent with spaces, not tabs",
    "character '`'": "remove Markdown's ``` lines, and put quotes round text that starts with a backtick",
    "mapping values are not allowed": "put quotes round text that holds `: `, and line up keys of the same level",
    "but got '{'": 'inside { } or [ ], put quotes round text that holds {{ … }} or "${NAME}"',
    "but got '?'": "inside { } or [ ], put quotes round text that holds `?`",
    "while parsing a flow": "close the bracket, and put quotes round text that holds `,`, `:` or brackets",
    "while scanning an alias": 'put quotes round text that starts with `*`, as in "*"',
    "undefined alias": 'put quotes round text that starts with `*`, as in "*"',
    "unknown escape": "use single quotes round text that holds a backslash",
    "quoted scalar": "close the quote",
    "could not find expected ':'": "write `key: value`, with a space after the colon",
    "cannot start any token": "put quotes round text that starts with that character",
    "expected <block end>": "line up keys of the same level; text that starts with a quote must end with it",
    "single document": "keep one document to a file",
}


class _CountingComposer(Composer):
    """Reads nothing past the last value that is allowed. A full megabyte of them would take ten times as long."""

    _count = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._count += index is not None  # A key has none.
        if self._count >= MAX_VALUES:
            where = self.parser.peek_event().start_mark
            raise MarkedYAMLError(problem=f"there are more than {MAX_VALUES} values", problem_mark=where)
        return super().compose_node(parent, index)


@dataclass
class Document:
    path: Path
    values: Any = None
    nodes: dict[Place, Node] = field(default_factory=dict)
    _lines: dict[Place, int] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Document":
        try:
            with path.open("rb") as file:
                return cls.parse(path, file.read(MAX_BYTES + 1))
        except OSError as error:
            raise AntiphonError("bad_settings", f"{path}: {error.strerror}") from None

    @classmethod
    def parse(cls, path: Path, content: bytes) -> "Document":
        document, yaml = cls(path), YAML(typ="safe", pure=True)
        yaml.max_depth, yaml.Composer = MAX_DEPTH, _CountingComposer
        try:
            if len(content) > MAX_BYTES:
                document._fail(1, f"the file is larger than {MAX_BYTES // 1024} KiB")
            root = document._compose(yaml, content)
            document.values = None if root is None else document._build(yaml, root, (), root.start_mark.line + 1)
        except MaxDepthExceededError as error:
            document._fail(error.problem_mark.line + 1, f"values are nested more than {MAX_DEPTH} deep")
        except ReaderError as error:
            line = content[: error.position].count(b"\n") + 1
            document._fail(line, f"this is not plain text in UTF-8 ({error.reason}); save the file as UTF-8")
        except MarkedYAMLError as error:
            complaint = f"{error.context or ''} {error.problem}".strip()
            advice = next((f"; {advice}" for sign, advice in _ADVICE.items() if sign in complaint), "")
            begun = error.context_mark and "while scanning" in complaint
            line = (error.context_mark if begun else error.problem_mark).line + 1
            if "\N{NO-BREAK SPACE}".encode() in b"".join(content.splitlines()[max(line - 2, 0) : line]):
                advice += "; there is a no-break space here or on the line above, which YAML does not take for a space"
            document._fail(line, complaint + advice)
        return document

    def line_of(self, place: Place) -> int:
        """The line of the value at that place, or of the nearest one that holds it."""
        while place and place not in self._lines:
            place = place[:-1]
        return self._lines.get(place, 1)

    def _compose(self, yaml: YAML, content: bytes) -> Any:
        try:
            return yaml.compose(content)
        except (AssertionError, OverflowError, ValueError):  # The parser's own checks miss these.
            self._fail(1, "the file has a `%YAML` version or a `\\U` escape that does not exist")

    def _build(self, yaml: YAML, node: Node, place: Place, line: int) -> Any:
        # The parser's own limit does not see how far aliases multiply and nest.
        if len(self.nodes) >= MAX_VALUES or len(place) > MAX_DEPTH:
            self._fail(line, f"there are more than {MAX_VALUES} values, or they nest more than {MAX_DEPTH} deep")
        self.nodes[place], self._lines[place] = node, line
        if not str(node.tag).startswith(_TAG):
            self._fail(line, f"`{node.tag}` is read as a YAML tag; put quotes round text that starts with `!`")
        if isinstance(node, SequenceNode):
            return [
                self._build(yaml, item, (*place, index), item.start_mark.line + 1)
                for index, item in enumerate(node.value)
            ]
        if isinstance(node, MappingNode):
            return {
                paired(name): self._build(yaml, value, (*place, name), key.start_mark.line + 1)
                for name, (key, value) in self._entries(node, {}, 0).items()
            }
        if str(node.tag).removeprefix(_TAG) not in ("null", "bool", "int", "float"):
            return paired(node.value)
        try:
            str(value := yaml.constructor.construct_object(node))  # A long number in hex could not be written again.
            return value
        except (ValueError, KeyError, IndexError):
            return node.value

    def _entries(self, node: Node, merged: dict[int, Any], depth: int) -> dict[str, tuple[Node, Node]]:
        """A mapping's keys and values, with those of `<<` merged in. `merged` keeps each mapping to one visit."""
        if not isinstance(node, MappingNode) or depth > MAX_DEPTH:
            self._fail(node.start_mark.line + 1, "`<<` takes the alias of another mapping")
        if id(node) not in merged:
            inherited: dict[str, tuple[Node, Node]] = {}
            own: dict[str, tuple[Node, Node]] = {}
            for key, value in node.value:
                line = key.start_mark.line + 1
                if not isinstance(key, ScalarNode):
                    self._fail(line, "a key should be a name; put quotes round text that starts with `{` or `[`")
                elif key.tag == f"{_TAG}merge":
                    for base in dict.fromkeys(value.value) if isinstance(value, SequenceNode) else [value]:
                        inherited = self._entries(base, merged, depth + 1) | inherited
                elif key.value in own:
                    self._fail(
                        line, f"`{key.value}` is already on line {own[key.value][0].start_mark.line + 1}; keep one"
                    )
                else:
                    own[key.value] = key, value
            merged[id(node)] = inherited | own
        entries: dict[str, tuple[Node, Node]] = merged[id(node)]
        return entries

    def _fail(self, line: int, text: str) -> NoReturn:
        raise AntiphonError("bad_settings", f"{self.path}:{line}: {text}") from None
