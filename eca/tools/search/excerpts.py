"""Showing a piece of code: as one line, or with the definition around it."""

from collections.abc import Iterable, Iterator

from eca.tools.search.report import clip
from eca.tools.search.scope import Scope
from eca.tools.search.source import DEFINITIONS, Item, SourceFile

_MOST_LINES = 150
_MOST_HEADING_LINES = 30

Excerpts = Iterator[tuple[Item, str]]


def as_lines(scope: Scope, source: SourceFile, items: Iterable[Item]) -> Excerpts:
    """As `cart.py:12-20 in Cart: def total(self):`. A definition names all its lines, ready for `read`."""
    shown: set[int] = set()
    for item in items:
        if (number := source.line_number(item.start)) not in shown:
            shown.add(number)
            lines = _span(source, item) if item.kind in DEFINITIONS else range(number, number + 1)
            yield item, f"{_place(scope, source, item, lines)} {_heading(source, number, item)}"


def as_definitions(scope: Scope, source: SourceFile, items: Iterable[Item]) -> Excerpts:
    """The definition around each item that is not yet shown. Of a long one, the part around the item."""
    shown: set[int] = set()
    for item in items:
        if source.line_number(item.start) not in shown:
            definition = _enclosing(source, item)
            lines = _span(source, definition)
            window = _window(source, item, lines, room=scope.context.limits.output_chars * 2 // 3)
            shown.update(window)
            rows = [_place(scope, source, definition, lines), *window.values()]
            if len(window) < len(lines):
                rows.append(f"[These are lines {min(window)}-{max(window)}; `read` has the rest.]")
            yield item, "\n".join(rows)


def _heading(source: SourceFile, number: int, item: Item) -> str:
    """An item's line, and for a function the further lines that its parameters take."""
    holder = (item.node.child_by_field_name("declarator") or item.node) if item.kind == "def" else None
    parameters = holder and holder.child_by_field_name("parameters")
    last = max(number, source.line_number(parameters.end_byte - 1)) if parameters else number
    rows = [_text(source, each, item).strip() for each in range(number, last + 1)]
    return " ".join(rows[:_MOST_HEADING_LINES] + ["..."] * (len(rows) > _MOST_HEADING_LINES))


def _enclosing(source: SourceFile, item: Item) -> Item:
    """The innermost function or class, or else the innermost scope, or else the item itself."""
    around = source.around(item)
    return [item, *around, *(each for each in around if each.kind != "scope")][-1]


def _window(source: SourceFile, item: Item, lines: range, room: int) -> dict[int, str]:
    length = min(_MOST_LINES, len(lines))
    while True:
        start = max(lines.start, min(source.line_number(item.start) - length // 3, lines.stop - length))
        rows = {number: f"{number}\t{_text(source, number, item)}" for number in range(start, start + length)}
        if length == 1 or len("\n".join(rows.values())) <= room:
            return rows
        length = length * 2 // 3


def _span(source: SourceFile, item: Item) -> range:
    """The lines of an item, with its decorators or its template header."""
    node = item.node
    if node.parent and node.parent.type in ("decorated_definition", "template_declaration"):
        node = node.parent
    last = source.line_number(max(node.start_byte, node.end_byte - 1))
    while (before := node.prev_named_sibling) and before.type in ("attribute_item", "decorator"):
        node = before
    return range(source.line_number(node.start_byte), last + 1)


def _place(scope: Scope, source: SourceFile, item: Item, lines: range) -> str:
    owners = ".".join(source.owners(item))
    numbers = f"{lines[0]}-{lines[-1]}" if len(lines) > 1 else lines[0]
    return f"{scope.name(source.file)}:{numbers}{' in ' * bool(owners)}{clip(owners)}:"


def _text(source: SourceFile, number: int, item: Item) -> str:
    line = source.line(number, item.start)
    return clip(line.text, line.column)
