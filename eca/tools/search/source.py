"""A parsed source file, and the queries that the search tools run on it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from tree_sitter import Node, QueryCursor

from eca.tools.search.finder import Line
from eca.tools.search.languages import Language

DEFINITIONS = ("def", "class", "scope")

# The grammars name their nodes alike, so these rules find the name in `*a::b<T>(int)`, `self.b[0]` and `(a, b)`.
_NAME = re.compile(r"identifier(_pattern)?$|^(operator_name|destructor_name|primitive_type)$")
_SEVERAL_NAMES = re.compile(r"(_list|_pattern|_specifier)$")
_BARE_WRAPPER = re.compile(r"declarator|type|unary|non_null")
_FIELDS_LEADING_TO_NAME = (
    *("name", "declarator", "attribute", "property", "field", "function"),
    *("value", "type", "operand", "object", "array", "argument"),
)
_TYPE_ARGUMENTS = re.compile(r"<[^<>]*>|\[[^][]*\]")
_QUALIFIERS = re.compile(r"(?<![\w$])(?:[\w$]+(?:\??\.|::|->))+$")


class Item(NamedTuple):
    """A piece of code. The bytes from `start` to `end` are its subject: its name, or else the text to match."""

    kind: str
    node: Node
    start: int
    end: int
    owner: Node | None = None


class SourceFile:
    """One source file, which is parsed when it is first queried."""

    def __init__(self, file: str, data: bytes, language: Language) -> None:
        self.file = file
        self.data = data
        self._language = language
        self._items: dict[str, list[Item]] = {}

    @cached_property
    def root(self) -> Node:
        return self._language.parse(self.data)

    def items(self, *kinds: str) -> list[Item]:
        """Return the items of these kinds in source order. Items at the same position follow the order of `kinds`."""
        for kind in kinds:
            if kind not in self._items:
                self._items[kind] = list(self._find(kind))
        return sorted((item for kind in kinds for item in self._items[kind]), key=lambda item: item.start)

    def uses(self, name: str) -> Iterator[Item]:
        """Yield each use of an identifier, outside comments and strings."""
        for word in re.finditer(rb"(?<![\w$])%s(?![\w$])" % re.escape(name.encode()), self.data):
            node = self.root.named_descendant_for_byte_range(*word.span())
            is_name = node and node.byte_range == word.span() and _NAME.search(node.type)
            if node and (is_name or node.type == "preproc_arg"):  # a C macro's body is not parsed
                yield Item("reference", node, *word.span())

    def around(self, item: Item) -> list[Item]:
        """Return the definitions that contain an item's subject, outermost first.

        A definition contains its own name.
        """
        return [each for each in self._definitions if each.node.start_byte <= item.start < each.node.end_byte]

    def owners(self, item: Item) -> list[str]:
        """The names of the definitions that an item is in."""
        outer = (each for each in self.around(item) if each.start != item.start)
        names = [name for each in outer for name in (*self.qualifiers(each), self.subject(each))]
        return list(dict.fromkeys(names))  # `typedef struct T {} T` is one definition

    def qualifiers(self, item: Item) -> list[str]:
        """Return the names written before an item's name, as in `a.b.name`, `A<T>::name` or a Go method's receiver."""
        if item.owner:
            return re.findall(r"\w+", _TYPE_ARGUMENTS.sub("", self.text(*item.owner.byte_range)))
        before = self.text(max(0, item.start - 120), item.start).rpartition("\n")[2]
        written = _QUALIFIERS.search(_TYPE_ARGUMENTS.sub("", before))
        return re.findall(r"[\w$]+", written[0]) if written else []

    def is_on_self(self, item: Item) -> bool:
        return self.qualifiers(item) in (["self"], ["this"])

    def is_local(self, item: Item) -> bool:
        """Whether an item is a variable of one function, and not of an object, a class or a module."""
        if item.kind in ("def", "class") or self.is_on_self(item):
            return False
        if outer := [each for each in self.around(item) if each.start != item.start and each.kind != "scope"]:
            return outer[-1].kind == "def"
        return any(each.start <= item.start < each.end for each in self.items("closure"))

    def subject(self, item: Item) -> str:
        return self.text(item.start, item.end)

    def text(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace")

    def line_number(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line(self, number: int, offset: int) -> Line:
        """Return a line by its number. Its column is that of the byte `offset` if the line contains it, or else 0."""
        start, end = self._line_starts[number - 1 : number + 1]
        return Line.of(self.file, number, self.data[start : end - 1], offset - start if start <= offset < end else 0)

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.data.split(b"\n")), initial=0))

    @cached_property
    def _definitions(self) -> list[Item]:
        found = self.items(*DEFINITIONS)
        return sorted(found, key=lambda item: (item.node.start_byte, -item.node.end_byte))

    def _find(self, kind: str) -> Iterator[Item]:
        if not self._language.patterns(kind):
            return
        for _, captures in QueryCursor(self._language.query(kind)).matches(self.root):
            parts = {part: nodes[0] for part, nodes in captures.items()}
            node = parts["node"]
            if "name" in parts:
                yield from (Item(kind, node, *name.byte_range, parts.get("owner")) for name in _names(parts["name"]))
            else:
                yield Item(kind, node, node.start_byte, parts["body"].start_byte if "body" in parts else node.end_byte)


def _names(target: Node) -> Iterator[Node]:
    """Yield the identifiers that a captured node names, looking through wrappers such as `*a`, `a.b` and `(a, b)`."""
    pending = [target]
    while pending:
        node = pending.pop()
        if _NAME.search(node.type) and (not node.named_child_count or node.type.endswith("_name")):
            yield node
        elif _SEVERAL_NAMES.search(node.type):
            others = [node.child_by_field_name(field) for field in ("type", "key", "right")]
            pending += (child for child in node.named_children if child not in others)
        elif inner := next(filter(None, map(node.child_by_field_name, _FIELDS_LEADING_TO_NAME)), None):
            pending.append(inner)
        elif _BARE_WRAPPER.search(node.type):
            pending += [child for child in node.named_children if child.type != "type_arguments"][-1:]
